// An edge-aware plane fit at every node, in time proportional to the number of nodes.
//
// Each node is a sample (x, y, d) with a weight. A recursive filter carries the samples' weighted moments along each
// row in both directions, and then along each column. Every step multiplies them by the affinity of the two nodes,
// which is near 1 within a surface and near 0 across its border. A node's total moments give its least-squares plane.
//
// Coordinates are in nodes and relative to the receiving node, which keeps single precision sufficient. The results are
// identical on every back end only if the compiler does not fuse multiplications and additions.
#pragma once

#include <array>

#include "engine/networks/refinement/node_features.h"
#include "engine/plan/frame_plan.h"

namespace stereobp::refinement {

// `controls` is the first quad of kFilterControls. An affinity links a node with its left or upper neighbor.
constexpr float GetSampleWeight(int32_t controls) { return ComputeExp(2 * (GetChannel(controls, 0) - 127)); }
constexpr float GetAffinity(int32_t controls, int channel) {
  const float odds = ComputeExp(3 * (GetChannel(controls, channel) - 80));
  return odds / (odds + 1);
}
constexpr float GetRowAffinity(int32_t controls) { return GetAffinity(controls, 1); }
constexpr float GetColumnAffinity(int32_t controls) { return GetAffinity(controls, 2); }
// The ridge regularization of the slopes.
constexpr float GetSlopePenalty(int32_t controls) { return ComputeExp(2 * (GetChannel(controls, 3) - 64)); }

// A sample's d is its mean cell value plus this offset, which keeps decaying moments from becoming subnormal.
inline constexpr int kSampleOffset = kDisparityScale;

// The weighted sums of 1, x, x * x, d, x * d and d * d. The first kRowMomentCount have no y.
enum Moment : uint8_t { kW, kX, kXX, kD, kXD, kDD, kY, kXY, kYY, kYD };  // NOLINT(cppcoreguidelines-use-enum-class)
inline constexpr int kRowMomentCount = 6;
inline constexpr int kMomentCount = 10;
using RowMoments = std::array<float, kRowMomentCount>;
using Moments = std::array<float, kMomentCount>;

constexpr RowMoments MakeSampleMoments(int32_t controls, int32_t means) {
  const float weight = GetSampleWeight(controls);
  const auto d = static_cast<float>(GetMeanValue(means) + kSampleOffset);
  return {weight, 0, 0, weight * d, 0, weight * d * d};
}

// `Other` may have fewer elements than `Sum`.
template <class Sum, class Other>
constexpr Sum AddMoments(Sum sum, const Other& other) {
  for (size_t i = 0; i < other.size(); ++i) sum[i] += other[i];
  return sum;
}

// The moments that a node passes to its neighbor. `offset` is the sender's coordinate minus the receiver's: 1 or -1.
constexpr RowMoments PassAlongRow(const RowMoments& m, float affinity, float offset) {
  const float x = m[kX] + offset * m[kW];
  return {affinity * m[kW],
          affinity * x,
          affinity * (m[kXX] + offset * (m[kX] + x)),
          affinity * m[kD],
          affinity * (m[kXD] + offset * m[kD]),
          affinity * m[kDD]};
}

constexpr Moments PassAlongColumn(const Moments& m, float affinity, float offset) {
  const float y = m[kY] + offset * m[kW];
  return {affinity * m[kW],
          affinity * m[kX],
          affinity * m[kXX],
          affinity * m[kD],
          affinity * m[kXD],
          affinity * m[kDD],
          affinity * y,
          affinity * (m[kXY] + offset * m[kX]),
          affinity * (m[kYY] + offset * (m[kY] + y)),
          affinity * (m[kYD] + offset * m[kD])};
}

// Slopes are stored in units of 1 / 64 pixel of disparity per pixel, which equals cell values per node.
inline constexpr int kMaxSlope = 63;

struct PlaneFit {
  int32_t plane;  // The cell value at the node's center in 16 bits, then the x and y slopes in 8 each.
  std::array<int32_t, 2> features;  // The quads of kPlaneFeatures, which describe the quality of the fit.
};

constexpr int GetPlaneValue(int32_t plane) { return plane & 0xFFFF; }
constexpr int GetSlopeX(int32_t plane) { return GetChannel(plane, 2) - kMaxSlope; }
constexpr int GetSlopeY(int32_t plane) { return GetChannel(plane, 3) - kMaxSlope; }

// The cell value of the last label.
constexpr int GetMaxValue(const LevelPlan& level) { return (level.label_count - 1) * kDisparityScale; }

constexpr PlaneFit FitPlane(const Moments& m, int32_t controls, int32_t means, int max_value) {
  const float scale = 1 / m[kW];
  const float x = m[kX] * scale;
  const float y = m[kY] * scale;
  const float d = m[kD] * scale;
  // The covariances. The lower bounds absorb rounding errors.
  const float penalty = GetSlopePenalty(controls);
  const float xx = Max(m[kXX] * scale - x * x, 0.0F) + penalty;
  const float yy = Max(m[kYY] * scale - y * y, 0.0F) + penalty;
  const float xy = m[kXY] * scale - x * y;
  const float xd = m[kXD] * scale - x * d;
  const float yd = m[kYD] * scale - y * d;
  const float inverse_determinant = 1 / Max(xx * yy - xy * xy, penalty * penalty);
  const float slope_x = (yy * xd - xy * yd) * inverse_determinant;
  const float slope_y = (xx * yd - xy * xd) * inverse_determinant;
  const float residual_variance = m[kDD] * scale - d * d - slope_x * xd - slope_y * yd;
  // The squared Mahalanobis distance of the node from its samples. It is large if the plane is extrapolated.
  const float leverage = (x * (yy * x - xy * y) + y * (xx * y - xy * x)) * inverse_determinant;

  const auto round_into_range = [](float value, int max) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): the value is not negative, and lround would not vectorize.
    return static_cast<int>(Min(Max(value, 0.0F), static_cast<float>(max)) + 0.5F);
  };
  const int value = round_into_range(d - slope_x * x - slope_y * y - kSampleOffset, max_value);
  const int change = value - GetMeanValue(means);
  return {value | round_into_range(slope_x + kMaxSlope, 2 * kMaxSlope) << 16 |
              round_into_range(slope_y + kMaxSlope, 2 * kMaxSlope) << 24,
          {MakeQuad((ComputeLog(m[kW]) >> 1) + 72, ComputeLog(Max(residual_variance, 0.0F) + 4) - 16,
                    ComputeLog(Max(leverage, 0.0F) + 0.0625F) + 32, CompressSigned(change)),
           MakeQuad(ComputeLog(xx) + 32, ComputeLog(yy) + 32, 2 * ComputeLog(Distance(change, 0) + 4) - 32,
                    ComputeLog(x * x + y * y + 0.25F) + 16)}};
}

}  // namespace stereobp::refinement
