// The candidate planes of one superpixel in one iteration of particle belief propagation.
#pragma once

#include "engine/planes/plane.h"

namespace stereobp::planes {

// A structure of arrays, so that a kernel evaluates all particles at once.
struct Particles {
  static constexpr int kCapacity = 16;

  [[nodiscard]] Plane operator[](int i) const { return {slope_x[i], slope_y[i], offset[i]}; }

  // Does nothing if `plane` is a duplicate or too steep, or if the capacity is reached.
  void AddPlane(const Plane& plane) {
    for (int i = 0; i < count; ++i) {
      if ((*this)[i] == plane) return;
    }
    if (count == kCapacity || plane.IsTooSteep()) return;
    slope_x[count] = plane.slope_x;
    slope_y[count] = plane.slope_y;
    offset[count] = plane.offset;
    ++count;
  }

  int count = 0;
  float slope_x[kCapacity] = {};
  float slope_y[kCapacity] = {};
  float offset[kCapacity] = {};
};

}  // namespace stereobp::planes
