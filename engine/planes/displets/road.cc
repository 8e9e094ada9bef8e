#include "engine/planes/displets/road.h"

#include <algorithm>

#include "engine/planes/displets/regions.h"
#include "engine/planes/random.h"

namespace stereobp::displets {

bool Road::ContainsPixel(const Observations& observations, int x, int y) const {
  const size_t index = observations.GetIndex(x, y);
  const float disparity = observations.GetDisparity(index);
  if (!camera_height_m || observations.confidence[index] == 0 || disparity <= 0) return false;
  const Vector3 point = observations.camera.BackprojectPixel(x, y, disparity);
  return std::abs(Dot(down, point) - *camera_height_m) < kInlierDistanceM;
}

Road EstimateRoad(const Observations& observations) {
  constexpr int kMaxDrawCount = 4000;
  constexpr int kMaxPointCount = 1000;
  constexpr int kTrialCount = 400;
  constexpr float kMinDisparity = 4;
  constexpr float kMinScoreFraction = 0.08;  // Of the highest possible score.

  planes::Random random(0, 0, 0);
  std::array<Vector3, kMaxPointCount> points;
  int point_count = 0;
  for (int draw = 0; draw < kMaxDrawCount && point_count < kMaxPointCount; ++draw) {
    const int x = random.DrawIndex(observations.width);
    const int y = observations.height - 1 - random.DrawIndex((observations.height + 1) / 2);
    const size_t index = observations.GetIndex(x, y);
    const bool is_vehicle =
        !observations.region_indices.empty() && observations.region_indices[index] != RegionMap::kBackground;
    if (observations.confidence[index] == 0 || is_vehicle) continue;
    const float disparity = observations.GetDisparity(index);
    if (disparity >= kMinDisparity) points[point_count++] = observations.camera.BackprojectPixel(x, y, disparity);
  }

  Road best_road;
  float best_score = kMinScoreFraction * kMaxPointCount * Road::kInlierDistanceM;
  for (int trial = 0; trial < kTrialCount && point_count > 0; ++trial) {
    const Vector3 a = points[random.DrawIndex(point_count)];
    const Vector3 b = points[random.DrawIndex(point_count)];
    const Vector3 c = points[random.DrawIndex(point_count)];
    Vector3 down = Normalize(Cross(b - a, c - a));
    if (down.y < 0) down = -1 * down;
    const float height_m = Dot(down, a);
    if (!(down.y > 0.7F && height_m > 0)) continue;
    float score = 0;
    for (const Vector3& point : std::span(points).first(point_count)) {
      score += std::max(Road::kInlierDistanceM - std::abs(Dot(down, point) - height_m), 0.0F);
    }
    if (score <= best_score) continue;
    best_score = score;
    best_road = {down, height_m, score / (static_cast<float>(point_count) * Road::kInlierDistanceM)};
  }
  return best_road;
}

}  // namespace stereobp::displets
