#include "engine/planes/displets/hull_disparity_map.h"

#include <algorithm>

namespace stereobp::displets {
namespace {

constexpr float kDilationM = 0.3;  // Added to each dimension of a hull, so that it includes mirrors and roof rails.
// The hull is not used below this height: tires match reliably, and are recessed from the hull.
constexpr float kWheelHeightM = 0.35;
constexpr float kMaxSurfaceStepPx = 1;  // The disparity difference up to which neighbors are on the same surface.

}  // namespace

void HullDisparityMap::Reset(const Observations& observations, std::span<const Region> regions) {
  disparities_.assign(observations.region_indices.size(), 0);
  queue_storage_.resize(observations.region_indices.size());
  for (size_t i = 1; i < regions.size(); ++i) queue_offsets_[i] = queue_offsets_[i - 1] + regions[i - 1].pixel_count;
}

void HullDisparityMap::RenderProposal(const DispletKernels& kernels, const Observations& observations,
                                      const Region& region, const Proposal& proposal) {
  constexpr int kTileWidth = 64;
  constexpr int kTileHeight = SampleGrid::kMaxCellCount / kTileWidth;
  const Shape& shape = *proposal.hypothesis.shape;
  const Vector3 down = proposal.transform.axes[1];
  const ShapeTransform dilated_transform = proposal.transform.Dilate(kDilationM);
  alignas(64) GridBuffer hull;
  alignas(64) GridBuffer dilated_hull;
  for (int top = region.top; top < region.bottom; top += kTileHeight) {
    for (int left = region.left; left < region.right; left += kTileWidth) {
      const SampleGrid tile{left, top, 1, Min(kTileWidth, region.right - left), Min(kTileHeight, region.bottom - top)};
      kernels.rasterize_hull(shape, proposal.transform, observations.camera, tile, hull);
      kernels.rasterize_hull(shape, dilated_transform, observations.camera, tile, dilated_hull);
      for (int row = 0; row < tile.row_count; ++row) {
        for (int column = 0; column < tile.column_count; ++column) {
          const size_t index = observations.GetIndex(left + column, top + row);
          const int cell = row * tile.pitch() + column;
          if (observations.region_indices[index] != proposal.region_index) continue;
          const float disparity = hull[cell] > 0 ? hull[cell] : dilated_hull[cell];
          const Vector3 point = observations.camera.BackprojectPixel(left + column, top + row, disparity);
          const bool is_above_wheels = disparity > 0 && Dot(down, proposal.transform.origin - point) > kWheelHeightM;
          disparities_[index] = is_above_wheels ? disparity : 0;
        }
      }
    }
  }
}

// A flood fill from the pixels outside the region.
float HullDisparityMap::InvalidateBackground(const Observations& observations, const Region& region, int region_index) {
  const std::span<int32_t> queue = std::span(queue_storage_).subspan(queue_offsets_[region_index], region.pixel_count);
  size_t queue_size = 0;
  const auto visit_pixel = [&](size_t source_index, size_t index) {
    const float hull_disparity = disparities_[index];
    if (std::abs(observations.disparity_map[index] - observations.disparity_map[source_index]) > kMaxSurfaceStepPx)
      return;
    const float residual_px = observations.GetDisparity(index) - hull_disparity;
    if (hull_disparity == 0 || std::abs(residual_px) <= kInlierSigmas * observations.ComputeSigma(hull_disparity))
      return;
    disparities_[index] = 0;
    queue[queue_size++] = index;
  };
  const auto visit_neighbors = [&](int x, int y) {
    for (const auto [dx, dy] : kNeighborOffsets) {
      if (!observations.ContainsPixel(x + dx, y + dy)) continue;
      const size_t index = observations.GetIndex(x + dx, y + dy);
      if (observations.region_indices[index] == region_index) visit_pixel(observations.GetIndex(x, y), index);
    }
  };
  for (int y = Max(region.top - 1, 0); y < Min(region.bottom + 1, observations.height); ++y) {
    for (int x = Max(region.left - 1, 0); x < Min(region.right + 1, observations.width); ++x) {
      if (observations.region_indices[observations.GetIndex(x, y)] != region_index) visit_neighbors(x, y);
    }
  }
  for (size_t i = 0; i < queue_size; ++i) visit_neighbors(queue[i] % observations.width, queue[i] / observations.width);
  const auto matched_count =
      std::ranges::count_if(queue.first(queue_size), [&](int32_t index) { return observations.confidence[index] > 0; });
  return static_cast<float>(matched_count) / static_cast<float>(region.pixel_count);
}

}  // namespace stereobp::displets
