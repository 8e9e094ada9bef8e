// A slanted disparity plane: the disparity of a planar surface is an affine function of the left view's coordinates.
#pragma once

#include <cmath>

namespace stereobp::planes {

// disparity = slope_x * x + slope_y * y + offset, in pixels.
struct Plane {
  float slope_x = 0;
  float slope_y = 0;
  float offset = 0;

  static Plane MakeThroughPoint(float x, float y, float disparity, float slope_x, float slope_y) {
    return {slope_x, slope_y, disparity - slope_x * x - slope_y * y};
  }

  [[nodiscard]] float GetDisparity(float x, float y) const { return slope_x * x + slope_y * y + offset; }

  // Whether a slope is NaN, or too large for the surface to be visible in both views and matched with a window.
  [[nodiscard]] bool IsTooSteep() const { return !(std::abs(slope_x) < 0.9F && std::abs(slope_y) < 2); }

  bool operator==(const Plane&) const = default;
};

}  // namespace stereobp::planes
