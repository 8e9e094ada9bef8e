#include "engine/planes/boundaries.h"

#include <algorithm>
#include <cmath>

#include "engine/core/scalar_arithmetic.h"

namespace stereobp::planes {
namespace {

constexpr float kMinBoundaryLength = 3;
constexpr float kDiscontinuityThresholdPx = 2;

// Converts sums of positions relative to the center of `superpixel` into means and covariances.
Boundary NormalizeSums(Boundary boundary, const Superpixel& superpixel) {
  for (float* sum : {&boundary.mean_x, &boundary.mean_y, &boundary.covariance_xx, &boundary.covariance_xy,
                     &boundary.covariance_yy, &boundary.contrast, &boundary.occlusion_fraction}) {
    *sum /= boundary.length;
  }
  boundary.covariance_xx -= boundary.mean_x * boundary.mean_x;
  boundary.covariance_xy -= boundary.mean_x * boundary.mean_y;
  boundary.covariance_yy -= boundary.mean_y * boundary.mean_y;
  boundary.mean_x += superpixel.center_x;
  boundary.mean_y += superpixel.center_y;
  return boundary;
}

}  // namespace

size_t BoundaryGraph::EstimateMemoryBytes(int superpixel_count) {
  return superpixel_count *
         (sizeof(FixedList<Boundary>) + kMaxBoundariesPerSuperpixel * sizeof(Boundary) + sizeof(FixedList<int>));
}

// Adds the adjacent pixels (x, y) and (x + dx, y + dy), which belong to different superpixels, to sums_.
void BoundaryGraph::AccumulatePixelPair(const PixelData& pixels, const Superpixels& superpixels, int x, int y, int dx,
                                        int dy) {
  const int label = superpixels.labels[pixels.GetIndex(x, y)];
  const int neighbor_label = superpixels.labels[pixels.GetIndex(x + dx, y + dy)];
  const int first = Min(label, neighbor_label);
  const int second = Max(label, neighbor_label);
  FixedList<Boundary>& list = sums_[first];
  int i = 0;
  while (i < list.count && list.items[i].second != second) ++i;
  if (i == kMaxNeighborCount) return;
  if (i == list.count) list.items[list.count++] = {.first = first, .second = second};
  Boundary& sums = list.items[i];
  const float relative_x = static_cast<float>(2 * x + dx) / 2 - superpixels.items[first].center_x;
  const float relative_y = static_cast<float>(2 * y + dy) / 2 - superpixels.items[first].center_y;
  sums.length += 1;
  sums.mean_x += relative_x;
  sums.mean_y += relative_y;
  sums.covariance_xx += relative_x * relative_x;
  sums.covariance_xy += relative_x * relative_y;
  sums.covariance_yy += relative_y * relative_y;
  // Edges are blurred, so the color and disparity differences are taken one pixel farther out on each side.
  const size_t before = pixels.GetIndex(Max(x - dx, 0), Max(y - dy, 0));
  const size_t after = pixels.GetIndex(Min(x + 2 * dx, pixels.width - 1), Min(y + 2 * dy, pixels.height - 1));
  for (const auto& channel : pixels.color) {
    sums.contrast += static_cast<float>(Distance(channel[before], channel[after])) / 3;
  }
  sums.occlusion_fraction +=
      std::abs(pixels.disparity[before] - pixels.disparity[after]) > kDiscontinuityThresholdPx ? 1 : 0;
}

void BoundaryGraph::Build(const PixelData& pixels, const Superpixels& superpixels) {
  const size_t superpixel_count = superpixels.items.size();
  const size_t max_boundary_count = superpixel_count * kMaxBoundariesPerSuperpixel;
  sums_.assign(superpixel_count, {});
  neighbors_.assign(superpixel_count, {});
  boundaries_.clear();
  boundaries_.reserve(max_boundary_count);
  for (int y = 0; y < pixels.height; ++y) {
    ReportProgress();
    const uint16_t* const row = &superpixels.labels[pixels.GetIndex(0, y)];
    const uint16_t* const next_row = y + 1 < pixels.height ? row + pixels.width : row;
    for (int x = 0; x < pixels.width; ++x) {
      if (x + 1 < pixels.width && row[x] != row[x + 1]) AccumulatePixelPair(pixels, superpixels, x, y, 1, 0);
      if (row[x] != next_row[x]) AccumulatePixelPair(pixels, superpixels, x, y, 0, 1);
    }
  }
  for (const FixedList<Boundary>& list : sums_) {
    for (const Boundary& sums : std::span(list.items).first(list.count)) {
      FixedList<int>& first_neighbors = neighbors_[sums.first];
      FixedList<int>& second_neighbors = neighbors_[sums.second];
      if (sums.length < kMinBoundaryLength || boundaries_.size() == max_boundary_count ||
          first_neighbors.count == kMaxNeighborCount || second_neighbors.count == kMaxNeighborCount) {
        continue;
      }
      first_neighbors.items[first_neighbors.count++] = sums.second;
      second_neighbors.items[second_neighbors.count++] = sums.first;
      boundaries_.push_back(NormalizeSums(sums, superpixels.items[sums.first]));
    }
  }
}

}  // namespace stereobp::planes
