#include "engine/planes/plane_fit.h"

#include <utility>

namespace stereobp::planes {

Plane SolveLeastSquares(const FitMoments& moments) {
  const Plane& initial = moments.initial_plane;
  const auto [sum_w, sum_x, sum_y, sum_xx, sum_xy, sum_yy, sum_r, sum_xr, sum_yr] = moments.sums;
  if (!(sum_w > 0)) return initial;
  constexpr float kRegularization = 4;
  // The central moments.
  const float xx = sum_xx - sum_x * sum_x / sum_w + kRegularization;
  const float xy = sum_xy - sum_x * sum_y / sum_w;
  const float yy = sum_yy - sum_y * sum_y / sum_w + kRegularization;
  const float xr = sum_xr - sum_x * sum_r / sum_w;
  const float yr = sum_yr - sum_y * sum_r / sum_w;
  const float determinant = xx * yy - xy * xy;
  const float mean_x = moments.origin_x + sum_x / sum_w;
  const float mean_y = moments.origin_y + sum_y / sum_w;
  const Plane fitted = Plane::MakeThroughPoint(mean_x, mean_y, initial.GetDisparity(mean_x, mean_y) + sum_r / sum_w,
                                               initial.slope_x + (xr * yy - yr * xy) / determinant,
                                               initial.slope_y + (yr * xx - xr * xy) / determinant);
  return fitted.IsTooSteep() ? initial : fitted;
}

std::optional<Plane> DrawPlane(const Samples& samples, Random& random) {
  constexpr int kMinReliableCount = 6;
  const int candidate_count = samples.reliable_count >= kMinReliableCount ? samples.reliable_count : samples.count;
  if (candidate_count < 3) return std::nullopt;
  const int a = random.DrawIndex(candidate_count);
  const int b = random.DrawIndex(candidate_count);
  const int c = random.DrawIndex(candidate_count);
  const auto get_edges = [=](const float* values) { return std::pair{values[b] - values[a], values[c] - values[a]}; };
  const auto [x1, x2] = get_edges(samples.x);
  const auto [y1, y2] = get_edges(samples.y);
  const auto [d1, d2] = get_edges(samples.disparity);
  const float determinant = x1 * y2 - x2 * y1;
  if (determinant == 0) return std::nullopt;
  const Plane plane = Plane::MakeThroughPoint(samples.x[a], samples.y[a], samples.disparity[a],
                                              (d1 * y2 - d2 * y1) / determinant, (d2 * x1 - d1 * x2) / determinant);
  return plane.IsTooSteep() ? std::nullopt : std::optional(plane);
}

Plane FitPlaneRobustly(const Kernels& kernels, const Samples& samples, const Plane& initial_plane, float origin_x,
                       float origin_y, Random& random) {
  constexpr int kTrialCount = 12;
  constexpr float kTolerancePx = 1.5;
  Plane best_plane = initial_plane;
  float min_cost = kernels.sum_truncated_residuals(samples, best_plane, kTolerancePx);
  for (int trial = 0; trial < kTrialCount; ++trial) {
    const std::optional<Plane> plane = DrawPlane(samples, random);
    const float cost = plane ? kernels.sum_truncated_residuals(samples, *plane, kTolerancePx) : min_cost;
    if (cost >= min_cost) continue;
    best_plane = *plane;
    min_cost = cost;
  }
  FitMoments moments{best_plane, origin_x, origin_y};
  kernels.accumulate_moments(samples, kTolerancePx, moments);
  return SolveLeastSquares(moments);
}

}  // namespace stereobp::planes
