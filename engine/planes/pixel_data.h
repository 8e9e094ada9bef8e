// The per-pixel inputs of the plane stage: the result of the first grid solve, and features of the two views.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/core/host_context.h"
#include "engine/plan/backend.h"

namespace stereobp::planes {

// Every array is in row-major order, without padding. In an array of two, index 0 is the left view.
struct PixelData {
  static constexpr size_t kBytesPerPixel = 3 + 2 + 8 + 4 + 1;  // From `color` to `confidence`.

  // Resizes the arrays, and returns views of those that the grid solver writes.
  RunOutputs Allocate(ImageSize size);
  // Computes `color` and `census`, after the grid solver has written its outputs.
  void ComputeFeatures(const StereoPair& pair, const HostContext& context);

  [[nodiscard]] size_t GetIndex(int x, int y) const { return static_cast<size_t>(y) * width + x; }
  [[nodiscard]] size_t pixel_count() const { return GetIndex(0, height); }

  int width = 0;
  int height = 0;
  // The left view's RGB channels, or copies of its grayscale image if the input is grayscale or needs rectification.
  std::array<std::vector<uint8_t>, 3> color;
  std::array<std::vector<uint8_t>, 2> grayscale;
  std::array<std::vector<uint32_t>, 2> census;  // 24 bits for a 5x5 window. One extra entry pads the interpolation.
  std::vector<float> disparity;                 // From the grid solver, with holes filled.
  std::vector<uint8_t> confidence;              // 0 in the filled holes.
  std::span<const uint8_t> segments;            // Optional segment labels. Superpixels do not cross their borders.
};

}  // namespace stereobp::planes
