#include "engine/planes/displets/outline.h"

#include "engine/core/scalar_arithmetic.h"

namespace stereobp::displets {
namespace {

// Calls visit(x, y, outward) for each pixel of the region and each offset to a neighbor that is outside the region and
// inside the image.
template <class Visitor>
void ForEachOutlineEdge(const Observations& observations, const Region& region, int region_index,
                        const Visitor& visit) {
  for (int y = region.top; y < region.bottom; ++y) {
    for (int x = region.left; x < region.right; ++x) {
      if (observations.region_indices[observations.GetIndex(x, y)] != region_index) continue;
      for (const PixelOffset outward : kNeighborOffsets) {
        if (!observations.ContainsPixel(x + outward.x, y + outward.y)) continue;
        const size_t neighbor_index = observations.GetIndex(x + outward.x, y + outward.y);
        if (observations.region_indices[neighbor_index] != region_index) visit(x, y, outward);
      }
    }
  }
}

}  // namespace

float ComputeOutlineAlignment(const Observations& observations, const Region& region, int region_index) {
  constexpr int kSearchRadius = 12;
  constexpr int kSearchSize = 2 * kSearchRadius + 1;
  constexpr int kMaxAlignedShift = 2;
  constexpr int kMinMisalignedShift = 5;
  constexpr int kMaxContrast = 12;
  int contrast_sums[kSearchSize][kSearchSize] = {};  // Indexed by translation.
  int remaining_edge_count = 20000;                  // Bounds the time for a fragmented mask.
  ForEachOutlineEdge(observations, region, region_index, [&](int x, int y, PixelOffset outward) {
    constexpr int kMargin = kSearchRadius + 2;
    if (--remaining_edge_count < 0) return;
    if (!observations.ContainsPixel(x - kMargin, y - kMargin) ||
        !observations.ContainsPixel(x + kMargin, y + kMargin)) {
      return;
    }
    for (int row = 0; row < kSearchSize; ++row) {
      const uint8_t* const inside =
          &observations.grayscale[observations.GetIndex(x - kSearchRadius, y - kSearchRadius + row)];
      const uint8_t* const outside = inside + outward.y * observations.width + outward.x;
      for (int i = 0; i < kSearchSize; ++i) contrast_sums[row][i] += Min(Distance(inside[i], outside[i]), kMaxContrast);
    }
  });
  int aligned_contrast = 0;
  int misaligned_contrast = 1;
  for (int row = 0; row < kSearchSize; ++row) {
    for (int i = 0; i < kSearchSize; ++i) {
      const int shift = Max(Distance(row, kSearchRadius), Distance(i, kSearchRadius));
      if (shift <= kMaxAlignedShift) aligned_contrast = Max(aligned_contrast, contrast_sums[row][i]);
      if (shift >= kMinMisalignedShift) misaligned_contrast = Max(misaligned_contrast, contrast_sums[row][i]);
    }
  }
  return static_cast<float>(aligned_contrast) / static_cast<float>(misaligned_contrast);
}

float ComputeOutlineContinuity(const Observations& observations, const Region& region, int region_index,
                               std::span<const float> hull_disparities) {
  // The outside surface is sampled at a distance, because foreground fattening extends an object by a few pixels.
  const int distance = 5 + static_cast<int>(std::sqrt(region.pixel_count)) / 30;
  int continuous_count = 0;
  int unoccluded_count = 0;
  ForEachOutlineEdge(observations, region, region_index, [&](int x, int y, PixelOffset outward) {
    const float disparity = hull_disparities[observations.GetIndex(x, y)];
    const bool is_near_road = 4 * (region.bottom - y) < region.bottom - region.top;
    const int outside_x = x + distance * outward.x;
    const int outside_y = y + distance * outward.y;
    if (disparity == 0 || outward.y > 0 || is_near_road || !observations.ContainsPixel(outside_x, outside_y)) return;
    const size_t outside_index = observations.GetIndex(outside_x, outside_y);
    // Positive if the outside surface is behind the hull.
    const float step_sigmas =
        (disparity - observations.GetDisparity(outside_index)) / observations.ComputeSigma(disparity);
    if (observations.region_indices[outside_index] != RegionMap::kBackground || step_sigmas < -kInlierSigmas) return;
    ++unoccluded_count;
    continuous_count += step_sigmas < kInlierSigmas ? 1 : 0;
  });
  return static_cast<float>(continuous_count) / static_cast<float>(Max(unoccluded_count, 1));
}

}  // namespace stereobp::displets
