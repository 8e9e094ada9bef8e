// Fits planes to samples that contain outliers, by RANSAC and weighted least squares.
#pragma once

#include <optional>

#include "engine/planes/kernels.h"
#include "engine/planes/plane.h"
#include "engine/planes/random.h"
#include "engine/planes/samples.h"

namespace stereobp::planes {

// The sufficient statistics of a weighted least-squares fit to the samples near `initial_plane`. Call
// Kernels::accumulate_moments for each superpixel of the fit, and then SolveLeastSquares.
struct FitMoments {
  static constexpr int kSumCount = 9;

  Plane initial_plane;
  float origin_x = 0;  // A position near the samples, which keeps the sums well conditioned.
  float origin_y = 0;
  // The weighted sums of 1, x, y, xx, xy, yy, r, xr and yr, where x and y are relative to the origin and r is the
  // residual from initial_plane.
  float sums[kSumCount] = {};
};

// Returns the fitted plane. Its slopes are regularized toward those of the initial plane, so degenerate samples are
// allowed. Returns the initial plane if the total weight is 0 or the fit is too steep.
Plane SolveLeastSquares(const FitMoments& moments);

// Returns the plane through three random samples, which are reliable ones if there are enough. Returns nullopt if the
// samples are collinear or the plane is too steep.
std::optional<Plane> DrawPlane(const Samples& samples, Random& random);

// Selects the best of `initial_plane` and some random planes, and refines it by least squares around the origin.
Plane FitPlaneRobustly(const Kernels& kernels, const Samples& samples, const Plane& initial_plane, float origin_x,
                       float origin_y, Random& random);

}  // namespace stereobp::planes
