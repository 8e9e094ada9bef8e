// The per-pixel data to which hulls are fitted, and its noise model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/planes/displets/geometry.h"

namespace stereobp::displets {

struct PixelOffset {
  int x;
  int y;
};
inline constexpr PixelOffset kNeighborOffsets[] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};

// A matched pixel is an inlier of a hull if its residual is at most this multiple of Observations::ComputeSigma.
inline constexpr float kInlierSigmas = 2;

// The spans are in row-major order, without padding.
struct Observations {
  int width = 0;
  int height = 0;
  PinholeCamera camera;
  float disparity_offset = 0;
  std::span<const float> disparity_map;     // From the grid solver, with holes filled. Excludes disparity_offset.
  std::span<const uint8_t> confidence;      // 0 in the filled holes. The other pixels are called matched.
  std::span<const uint8_t> region_indices;  // RegionMap::region_indices().
  std::span<const uint8_t> grayscale;       // The left view.

  [[nodiscard]] bool ContainsPixel(int x, int y) const { return x >= 0 && x < width && y >= 0 && y < height; }
  [[nodiscard]] size_t GetIndex(int x, int y) const { return static_cast<size_t>(y) * width + x; }
  // Includes disparity_offset.
  [[nodiscard]] float GetDisparity(size_t index) const { return disparity_map[index] + disparity_offset; }

  // Returns the expected residual, in pixels, between a correct match and a well-fitted hull at `disparity`: the
  // matching noise plus the hull's shape error.
  [[nodiscard]] float ComputeSigma(float disparity) const {
    constexpr float kNoisePx = 0.4;
    constexpr float kShapeErrorM = 0.08;
    return kNoisePx + kShapeErrorM * disparity * disparity / camera.disparity_at_1m;
  }
};

}  // namespace stereobp::displets
