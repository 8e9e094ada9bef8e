// The inputs of the refinement network: 16 channels per node. None depends on the absolute disparity or brightness, so
// the network transfers between cameras. Reads outside the image or the grid replicate its border.
#pragma once

#include <array>

#include "engine/core/evidence.h"
#include "engine/core/pixel_arithmetic.h"
#include "engine/networks/refinement/architecture.h"
#include "engine/networks/refinement/logarithm.h"

namespace stereobp::refinement {

static_assert(kNodeSide == kCorrelationBlockSide);

// Sums and extremes over some pixels of a node. Int may have 16 bits for at most one column. Intensities are the high
// bytes of the left view's gray values.
template <class Int>
struct PixelStatistics {
  Int value_sum;
  Int min_value;
  Int max_value;
  Int reliable_count;
  Int margin_sum;
  Int best_sum;
  Int intensity_sum;
  Int contrast_x_sum;  // Of the absolute differences from the right neighbor.
  Int contrast_y_sum;  // From the lower neighbor.

  // The arguments `gray`, `right_gray` and `lower_gray` are 16-bit gray values.
  static constexpr PixelStatistics MakeForPixel(Int cell, Int best, Int margin, Int gray, Int right_gray,
                                                Int lower_gray) {
    const Int value = cell & kValueMask;
    const Int intensity = gray >> 8;
    const auto get_contrast = [intensity](Int other_gray) -> Int {
      const Int other = other_gray >> 8;
      return intensity < other ? other - intensity : intensity - other;
    };
    return {value,
            value,
            value,
            IsReliable(cell),
            margin,
            best,
            intensity,
            get_contrast(right_gray),
            get_contrast(lower_gray)};
  }

  constexpr void Merge(const PixelStatistics& other) {
    value_sum += other.value_sum;
    min_value = other.min_value < min_value ? other.min_value : min_value;
    max_value = other.max_value > max_value ? other.max_value : max_value;
    reliable_count += other.reliable_count;
    margin_sum += other.margin_sum;
    best_sum += other.best_sum;
    intensity_sum += other.intensity_sum;
    contrast_x_sum += other.contrast_x_sum;
    contrast_y_sum += other.contrast_y_sum;
  }
};

using NodeStatistics = PixelStatistics<int>;

// A node's mean cell value in the low half of a word, and the sum of its 16 intensities in the high half.
constexpr int32_t MakeNodeMeans(const NodeStatistics& node) {
  return (node.value_sum + 8) >> 4 | node.intensity_sum << 16;
}
constexpr int GetMeanValue(int32_t means) { return means & 0xFFFF; }
constexpr int GetIntensitySum(int32_t means) { return means >> 16; }

// Quads 0 and 1, which describe the node itself.
constexpr std::array<int32_t, 2> ComputeLocalFeatures(const NodeStatistics& node, CorrelationSums sums) {
  const float correlation = static_cast<float>(2 * 63 * sums.product) / static_cast<float>(sums.energy + 1);
  return {MakeQuad(7 * node.reliable_count, 2 * ComputeLog(node.margin_sum + 16) - 64, node.best_sum >> 5,
                   2 * ComputeLog(node.max_value - node.min_value + 4) - 32),
          MakeQuad(2 * ComputeLog(node.contrast_x_sum + 4) - 32, 2 * ComputeLog(node.contrast_y_sum + 4) - 32,
                   64 + static_cast<int>(correlation), ComputeLog(sums.energy + 64) - 48)};
}

// The farthest neighbor that ComputeNeighborFeatures reads.
inline constexpr int kNeighborRadius = 3;

// Quads 2 and 3. get_means(dx, dy) returns MakeNodeMeans of a neighbor of the node in column `node_x`.
template <class GetMeans>
constexpr std::array<int32_t, 2> ComputeNeighborFeatures(const GetMeans& get_means, int node_x, int min_disparity) {
  const int value = GetMeanValue(get_means(0, 0));
  const auto subtract_value = [&](int dx, int dy) { return value - GetMeanValue(get_means(dx, dy)); };
  const auto subtract_intensity = [&](int dx, int dy) {
    return (GetIntensitySum(get_means(0, 0)) - GetIntensitySum(get_means(dx, dy))) >> 2;
  };
  constexpr int kFar = kNeighborRadius;
  const int wide_curvature =
      subtract_value(-kFar, 0) + subtract_value(kFar, 0) + subtract_value(0, -kFar) + subtract_value(0, kFar);
  const int right_view_x = node_x * kNodeSide - min_disparity - (value >> kFractionBits);
  return {MakeQuad(CompressSigned(subtract_value(-1, 0)), CompressSigned(subtract_value(0, -1)),
                   CompressSigned(subtract_value(-1, 0) + subtract_value(1, 0)),
                   CompressSigned(subtract_value(0, -1) + subtract_value(0, 1))),
          MakeQuad(CompressSigned(subtract_intensity(-1, 0)), CompressSigned(subtract_intensity(0, -1)),
                   CompressSigned(wide_curvature >> 2), 32 - 2 * right_view_x)};
}

}  // namespace stereobp::refinement
