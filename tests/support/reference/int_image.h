// The image type of the reference back end. Its pixels are ints, so that no intermediate value overflows or saturates.
#pragma once

#include <algorithm>
#include <vector>

namespace stereobp::reference {

struct IntImage {
  IntImage() = default;
  // The pixels are zero.
  IntImage(int image_width, int image_height)
      : width(image_width), height(image_height), values(static_cast<size_t>(width) * height) {}

  // (x, y) must be inside the image.
  int& operator()(int x, int y) { return values[y * width + x]; }
  // Coordinates outside the image are clamped, which replicates the border.
  int operator()(int x, int y) const {
    return values[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
  }
  [[nodiscard]] bool Contains(int x, int y) const { return x >= 0 && y >= 0 && x < width && y < height; }

  int width = 0;
  int height = 0;
  std::vector<int> values;  // In row-major order.
};

}  // namespace stereobp::reference
