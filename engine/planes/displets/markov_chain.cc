#include "engine/planes/displets/markov_chain.h"

#include <algorithm>
#include <numbers>

namespace stereobp::displets {
namespace {

// The errors of neighboring pixels are correlated, so a region of any size counts as this many independent samples.
constexpr float kEffectiveSampleCount = 100;

// The standard deviations of the prior.
constexpr float kLogSizeStddev = 0.06;
constexpr float kTiltStddevRad = 0.025;
constexpr float kElevationStddevM = 0.12;
constexpr float kElevationStddevPerDepth = 0.01;

float Square(float value) { return value * value; }

// Returns the negative log prior: a vehicle has about its shape's size, and stands upright on the road.
float ComputePriorEnergy(const Hypothesis& hypothesis, const Road& road) {
  float sum_of_squares = Square(hypothesis.pitch / kTiltStddevRad) + Square(hypothesis.roll / kTiltStddevRad);
  for (int i = 0; i < 3; ++i) {
    sum_of_squares += Square(std::log(hypothesis.size_m[i] / hypothesis.shape->size_m[i]) / kLogSizeStddev);
  }
  if (!road.camera_height_m) return sum_of_squares / 2;
  // The elevation has a heavy-tailed distribution, because roads are not flat and a vehicle may be on another road.
  const float elevation_m = *road.camera_height_m - Dot(road.down, hypothesis.origin);
  const float stddev_m = kElevationStddevM + kElevationStddevPerDepth * std::abs(hypothesis.origin.z);
  return sum_of_squares / 2 + 3 * std::log1p(Square(elevation_m / stddev_m) / 4);
}

// Rotates the orthonormal vectors `a` and `b` by `angle`, in the direction from `a` to `b`.
void RotateAxes(Vector3& a, Vector3& b, float angle) {
  const float cosine = std::cos(angle);
  const float sine = std::sin(angle);
  const Vector3 rotated_a = cosine * a + sine * b;
  b = cosine * b - sine * a;
  a = rotated_a;
}

}  // namespace

ShapeTransform Hypothesis::ComputeTransform(const Road& road) const {
  Vector3 down = road.down;
  Vector3 forward = Normalize(Cross(down, {0, 0, 1}));
  Vector3 side = Cross(forward, down);
  RotateAxes(side, forward, yaw);
  RotateAxes(forward, down, pitch);
  RotateAxes(down, side, roll);
  return {origin, {forward, down, side}, size_m};
}

const Shape* MarkovChain::DrawShape() {
  const std::span<const Shape> shapes =
      extra_shapes_.empty() || random_.DrawIndex(2) == 0 ? BuiltInShapes() : extra_shapes_;
  return &shapes[random_.DrawIndex(shapes.size())];
}

float MarkovChain::ComputeEnergy(const Hypothesis& hypothesis) {
  kernels_.rasterize_hull(*hypothesis.shape, hypothesis.ComputeTransform(road_), camera_, cost_model_.grid,
                          hull_disparities_);
  return kEffectiveSampleCount * kernels_.compute_region_cost(cost_model_, hull_disparities_) +
         ComputePriorEnergy(hypothesis, road_);
}

Hypothesis MarkovChain::DrawInitialHypothesis(float yaw, int draw_count) {
  // Uses the nearest two thirds of the points, because the farthest ones are the most likely outliers.
  const std::span<const Vector3> points = cost_model_.points();
  const int candidate_count = (2 * static_cast<int>(points.size()) + 2) / 3;
  Hypothesis best;
  for (int draw = 0; draw < draw_count; ++draw) {
    Hypothesis hypothesis{.shape = DrawShape(), .yaw = yaw + 0.3F * random_.DrawUniform()};
    hypothesis.size_m = hypothesis.shape->size_m;
    const auto [forward, down, side] = hypothesis.ComputeTransform(road_).axes;
    const Vector3 point = points[random_.DrawIndex(candidate_count)];
    // Positions the hull so that the point is on an end face or a side face that is visible from the camera. The
    // offsets from the point to the origin are fractions of half the length and half the width.
    const bool is_on_end_face = random_.DrawIndex(2) == 0;
    const float forward_offset = is_on_end_face ? std::copysign(0.92F, Dot(forward, point)) : random_.DrawUniform();
    const float side_offset = is_on_end_face ? random_.DrawUniform() : std::copysign(0.95F, Dot(side, point));
    const bool is_on_road = road_.camera_height_m && draw % 4 != 0;
    const float point_height_m = is_on_road ? *road_.camera_height_m - Dot(down, point)
                                            : hypothesis.size_m[1] * (0.5F + 0.4F * random_.DrawUniform());
    hypothesis.origin = point + forward_offset * hypothesis.size_m[0] / 2 * forward +
                        side_offset * hypothesis.size_m[2] / 2 * side + point_height_m * down;
    hypothesis.energy = ComputeEnergy(hypothesis);
    if (draw == 0 || hypothesis.energy < best.energy) best = hypothesis;
  }
  return best;
}

// Each type of move preserves a property that the data constrain tightly, such as a visible face or the silhouette,
// which keeps the acceptance rate high.
Hypothesis MarkovChain::PerturbHypothesis(Hypothesis hypothesis) {
  const std::array<Vector3, 3> axes = hypothesis.ComputeTransform(road_).axes;
  const float scale = std::exp2(1.5F * random_.DrawUniform());
  const float step = scale * random_.DrawNormal();
  Vector3& origin = hypothesis.origin;
  // Keeps one face fixed: the top or the bottom, or along another axis usually the face nearer to the camera.
  const auto resize_axis = [&](int axis, float size_m) {
    const float growth_m = size_m - hypothesis.size_m[axis];
    hypothesis.size_m[axis] = size_m;
    if (axis == 1) {
      if (random_.DrawIndex(2) == 0) origin = origin + growth_m * axes[1];
    } else {
      const float shift_factor = std::copysign(0.5F, Dot(axes[axis], origin));
      origin = origin + (random_.DrawIndex(4) == 0 ? -shift_factor : shift_factor) * growth_m * axes[axis];
    }
  };
  switch (random_.DrawIndex(12)) {
    case 0:
    case 1:  // Translates horizontally.
      origin = origin + 0.1F * step * axes[0] + 0.05F * scale * random_.DrawNormal() * axes[2];
      break;
    case 2:  // Translates along the viewing ray.
      origin = origin + 0.1F * step * Normalize(origin);
      break;
    case 3:  // Translates vertically.
      origin = origin + 0.03F * step * axes[1];
      break;
    case 4: {  // Scales the distance and the size together, which preserves the silhouette.
      const float factor = std::exp(0.012F * step);
      origin = factor * origin;
      for (float& size_m : hypothesis.size_m) size_m *= factor;
      break;
    }
    case 5:
    case 6: {  // Changes the yaw around one of the nearer observed points.
      const Vector3 pivot = cost_model_.points()[random_.DrawIndex((cost_model_.points().size() + 1) / 2)];
      const Vector3 offset = origin - pivot;
      hypothesis.yaw += 0.05F * step;
      const std::array<Vector3, 3> rotated_axes = hypothesis.ComputeTransform(road_).axes;
      origin = pivot;
      for (int i = 0; i < 3; ++i) origin = origin + Dot(offset, axes[i]) * rotated_axes[i];
      break;
    }
    case 7:
    case 8: {  // Resizes one axis.
      const int axis = random_.DrawIndex(3);
      resize_axis(axis, hypothesis.size_m[axis] * std::exp(0.035F * step));
      break;
    }
    case 9:  // Changes the tilt.
      (random_.DrawIndex(2) == 0 ? hypothesis.pitch : hypothesis.roll) += 0.012F * step;
      break;
    default:  // Replaces the shape, and may reverse the heading.
      hypothesis.shape = DrawShape();
      if (random_.DrawIndex(2) == 0) resize_axis(0, hypothesis.shape->size_m[0]);
      if (random_.DrawIndex(4) == 0) hypothesis.yaw += std::numbers::pi_v<float>;
  }
  return hypothesis;
}

Hypothesis MarkovChain::RunAnnealing(const Hypothesis& initial, int step_count, float temperature) {
  const float cooling_factor = std::pow(0.1F, 1 / static_cast<float>(step_count));
  Hypothesis current = initial;
  Hypothesis best = initial;
  for (int step = 0; step < step_count; ++step, temperature *= cooling_factor) {
    Hypothesis candidate = PerturbHypothesis(current);
    const float acceptance_threshold = current.energy - temperature * std::log((random_.DrawUniform() + 1) / 2);
    // The data term is non-negative, so the prior alone can reject a candidate without rasterizing it.
    if (ComputePriorEnergy(candidate, road_) >= acceptance_threshold) continue;
    candidate.energy = ComputeEnergy(candidate);
    if (candidate.energy < acceptance_threshold) current = candidate;
    if (candidate.energy < best.energy) best = candidate;
  }
  return best;
}

}  // namespace stereobp::displets
