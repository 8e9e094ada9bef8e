// The energy that the plane stage minimizes. kernels.cc evaluates its terms. The unit is the cost of one fully weighted
// pixel with a disparity error of one pixel.
//
// The data term of a superpixel sums two costs over its pixels: the weighted, truncated L1 residual of its plane from
// the initial disparity map, and Params::plane_photo_weight times the truncated census distance between the views.
//
// The smoothness term of a boundary sums the RMS disparity difference of the two planes along it and the L1 difference
// of their slopes. It is truncated, at a lower value where the initial map has a discontinuity, and weighted by the
// boundary's length, with a lower weight at a strong color edge.
#pragma once

#include "stereobp/params.h"

namespace stereobp::planes {

inline constexpr float kMaxDataResidualPx = 3.5F;
inline constexpr int kMaxCensusDistance = 10;  // In bits.

// Returns the upper bound of the data term per pixel.
inline float GetMaxPixelDataCost(const Params& params) {
  return kMaxDataResidualPx + static_cast<float>(params.plane_photo_weight) * kMaxCensusDistance;
}

}  // namespace stereobp::planes
