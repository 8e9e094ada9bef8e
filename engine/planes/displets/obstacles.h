// The superpixels that stand on the road plane at the height of a car or a van, and their clusters in the top view.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/planes/displets/road.h"
#include "engine/planes/superpixels.h"

namespace stereobp::displets {

// The heights above the road between which a point may belong to a vehicle. Lower points may be curbs or grass.
inline constexpr float kMinObstacleHeightM = 0.3;
inline constexpr float kMaxObstacleHeightM = 2.7;

class ObstacleMap {
 public:
  // The horizontal distance from a cluster's center within which a point belongs to the cluster.
  static constexpr float kClusterRadiusM = 1.2;

  static size_t EstimateMemoryBytes(int superpixel_count);

  // `road` must have a camera height.
  void Build(const Observations& observations, const Road& road, std::span<const planes::Superpixel> superpixels);

  // Returns the center of the cluster with the most pixels and removes the cluster, or returns nullopt if no cluster is
  // large enough to be part of a vehicle.
  std::optional<Vector3> PopLargestCluster();

  // Removes the superpixels that have a nonzero label.
  void RemoveSuperpixels(std::span<const uint8_t> labels);

 private:
  struct Obstacle {
    int superpixel_index;
    Vector3 point;
    float pixel_count;              // Of matched pixels.
    float area_m2;                  // Of those pixels, as seen from the camera.
    float cluster_pixel_count = 0;  // The sum over the obstacles within kClusterRadiusM.
    float cluster_area_m2 = 0;
  };

  void AddToClusters(const Obstacle& obstacle, float sign);
  template <class Predicate>
  void RemoveObstacles(const Predicate& predicate);

  Road road_;
  std::vector<Obstacle> obstacles_;
  std::vector<Vector3> high_points_;  // The centers of the superpixels above kMaxObstacleHeightM.
};

}  // namespace stereobp::displets
