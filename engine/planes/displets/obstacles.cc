#include "engine/planes/displets/obstacles.h"

#include <algorithm>

#include "stereobp/progress.h"

namespace stereobp::displets {

size_t ObstacleMap::EstimateMemoryBytes(int superpixel_count) {
  return superpixel_count * (sizeof(Obstacle) + sizeof(Vector3));
}

void ObstacleMap::AddToClusters(const Obstacle& obstacle, float sign) {
  ReportProgress();
  for (Obstacle& center : obstacles_) {
    if (!road_.IsWithinRadius(obstacle.point, center.point, kClusterRadiusM)) continue;
    center.cluster_pixel_count += sign * obstacle.pixel_count;
    center.cluster_area_m2 += sign * obstacle.area_m2;
  }
}

template <class Predicate>
void ObstacleMap::RemoveObstacles(const Predicate& predicate) {
  for (const Obstacle& obstacle : obstacles_) {
    if (predicate(obstacle)) AddToClusters(obstacle, -1);
  }
  std::erase_if(obstacles_, predicate);
}

void ObstacleMap::Build(const Observations& observations, const Road& road,
                        std::span<const planes::Superpixel> superpixels) {
  constexpr float kMinObstacleDisparity = 10;  // Farther points are too noisy for a hull.
  constexpr float kColumnRadiusM = 0.4;
  constexpr float kMaxColumnHeightM = 4;
  road_ = road;
  obstacles_.clear();
  obstacles_.reserve(superpixels.size());
  high_points_.clear();
  high_points_.reserve(superpixels.size());
  const PinholeCamera& camera = observations.camera;
  for (int i = 0; i < std::ssize(superpixels); ++i) {
    const planes::Superpixel& superpixel = superpixels[i];
    const planes::Samples& samples = superpixel.samples;
    const float disparity =
        superpixel.plane.GetDisparity(superpixel.center_x, superpixel.center_y) + observations.disparity_offset;
    if (2 * samples.reliable_count <= samples.count || disparity < kMinObstacleDisparity) continue;
    const Vector3 point = camera.BackprojectPixel(superpixel.center_x, superpixel.center_y, disparity);
    const float height_m = road.GetHeight(point);
    const float pixel_count = static_cast<float>(samples.reliable_count) * samples.pixels_per_sample;
    if (height_m > kMaxObstacleHeightM) {
      if (height_m < kMaxColumnHeightM) high_points_.push_back(point);
    } else if (height_m > kMinObstacleHeightM) {
      obstacles_.push_back(
          {i, point, pixel_count, pixel_count * point.z * point.z / (camera.focal_x * camera.focal_y)});
    }
  }
  // Walls and trees continue upward.
  std::erase_if(obstacles_, [&](const Obstacle& obstacle) {
    return std::ranges::any_of(
        high_points_, [&](Vector3 point) { return road.IsWithinRadius(point, obstacle.point, kColumnRadiusM); });
  });
  for (const Obstacle& obstacle : obstacles_) AddToClusters(obstacle, 1);
}

std::optional<Vector3> ObstacleMap::PopLargestCluster() {
  constexpr float kMinAreaM2 = 0.6;
  constexpr float kMinClusterPixelCount = 800;
  const auto get_size = [&](const Obstacle& obstacle) {
    return obstacle.cluster_area_m2 >= kMinAreaM2 ? obstacle.cluster_pixel_count : 0;
  };
  const auto largest = std::ranges::max_element(obstacles_, {}, get_size);
  if (largest == obstacles_.end() || get_size(*largest) < kMinClusterPixelCount) return std::nullopt;
  const Vector3 center = largest->point;
  RemoveObstacles(
      [&](const Obstacle& obstacle) { return road_.IsWithinRadius(obstacle.point, center, kClusterRadiusM); });
  return center;
}

void ObstacleMap::RemoveSuperpixels(std::span<const uint8_t> labels) {
  RemoveObstacles([&](const Obstacle& obstacle) { return labels[obstacle.superpixel_index] != 0; });
}

}  // namespace stereobp::displets
