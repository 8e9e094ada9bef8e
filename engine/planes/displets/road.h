// Estimates the road surface, which is a prior for the height and the tilt of the vehicles.
#pragma once

#include <optional>

#include "engine/planes/displets/observations.h"

namespace stereobp::displets {

// The points p in camera coordinates with Dot(down, p) == camera_height_m.
struct Road {
  static constexpr float kInlierDistanceM = 0.08;

  // Returns whether pixel (x, y) is matched and its 3D point is within kInlierDistanceM of the road.
  [[nodiscard]] bool ContainsPixel(const Observations& observations, int x, int y) const;

  // Returns the signed distance of `point` above the road. Requires camera_height_m.
  [[nodiscard]] float GetHeight(Vector3 point) const { return camera_height_m.value_or(0) - Dot(down, point); }

  // Returns whether the projections of `a` and `b` onto the road are at most `radius_m` apart.
  [[nodiscard]] bool IsWithinRadius(Vector3 a, Vector3 b, float radius_m) const {
    const float height_difference_m = Dot(down, a - b);
    return Dot(a - b, a - b) - height_difference_m * height_difference_m <= radius_m * radius_m;
  }

  Vector3 down = {0, 1, 0};                   // The unit normal.
  std::optional<float> camera_height_m = {};  // Unset if no road was found.
  float support = 0;  // From 0 to 1: the fraction of the sampled points on the road, weighted by their closeness to it.
};

// Uses RANSAC on the matched pixels in the lower half of the image that are not vehicles. The road must be below the
// camera and tilted by less than about 45 degrees. observations.region_indices may be empty.
Road EstimateRoad(const Observations& observations);

}  // namespace stereobp::displets
