#include "engine/planes/displets/detector.h"

#include <algorithm>
#include <numbers>

namespace stereobp::displets {
namespace {

constexpr int kSuperpixelSidePx = 12;
constexpr int kMaxRoundCount = 12;
constexpr float kSearchRadiusM = 3.5;  // Around a cluster's center, in the top view.

// A plane with less support or more tilt may be a table or a slope, on which hulls fit by chance.
bool IsReliableRoad(const Road& road) {
  constexpr float kMinSupport = 0.18;
  constexpr float kMinTiltCosine = 0.9;
  return road.camera_height_m && road.support >= kMinSupport && road.down.y >= kMinTiltCosine;
}

// The larger shapes also fit walls.
bool IsCarOrVan(const Hypothesis& hypothesis) { return hypothesis.shape->size_m[1] <= kMaxObstacleHeightM; }

// Returns the bounding box in the left view of the cylinder in which a vehicle around `center` is searched.
Region ProjectSearchVolume(const Observations& observations, const Road& road, Vector3 center) {
  constexpr int kDirectionCount = 8;
  constexpr float kMinDepthM = 1;
  const PinholeCamera& camera = observations.camera;
  const Vector3 right = Normalize(Cross(road.down, {0, 0, 1}));
  const Vector3 forward = Cross(right, road.down);
  Region box = {.left = observations.width, .top = observations.height};
  for (int direction = 0; direction < kDirectionCount; ++direction) {
    const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(direction) / kDirectionCount;
    for (const float height_m : {0.0F, kMaxObstacleHeightM}) {
      const Vector3 point = center + kSearchRadiusM * (std::cos(angle) * right + std::sin(angle) * forward) +
                            (road.GetHeight(center) - height_m) * road.down;
      const float depth_m = Max(point.z, kMinDepthM);
      const int x = std::clamp<float>(camera.cx + camera.focal_x * point.x / depth_m, 0, observations.width - 1);
      const int y = std::clamp<float>(camera.cy + camera.focal_y * point.y / depth_m, 0, observations.height - 1);
      box = {.left = Min(box.left, x),
             .top = Min(box.top, y),
             .right = Max(box.right, x + 1),
             .bottom = Max(box.bottom, y + 1)};
    }
  }
  return box;
}

}  // namespace

size_t VehicleDetector::EstimateMemoryBytes(ImageSize size) {
  const int superpixel_count = planes::SuperpixelGrid(size.width, size.height, kSuperpixelSidePx).GetCellCount();
  // A superpixel and a pixel each have a label, and a pixel also has a superpixel index.
  return superpixel_count * (sizeof(planes::Superpixel) + 1) + size.pixel_count() * (sizeof(uint16_t) + 1) +
         planes::BoundaryGraph::EstimateMemoryBytes(superpixel_count) +
         ObstacleMap::EstimateMemoryBytes(superpixel_count) + VehicleCrf::EstimateMemoryBytes(superpixel_count);
}

// Without a mask, the model's region is every unlabeled obstacle point in the search volume. It may contain several
// objects, so a point costs less if it is uncovered than if it is an outlier, and the hull covers only what it fits.
void VehicleDetector::InitializeCostModel(const Observations& observations, const Road& road, Vector3 center) {
  // In sigmas, like the residuals.
  constexpr float kUncoveredPointCost = 2;
  constexpr float kInFrontTruncation = 3;
  // The costs of covering other cells are low where a window or a reflection may explain them.
  constexpr float kHoleOverflowCost = 0.3;
  constexpr float kBelowRoadOverflowCost = 0.2;
  constexpr float kNearRoadOverflowCost = 0.5;
  constexpr float kFarRoadOverflowCost = 1.5;
  constexpr float kBackgroundOverflowCost = 1;

  RegionCostModel& model = search_.cost_model;
  model.Reset(observations, MakeSampleGrid(ProjectSearchVolume(observations, road, center)));
  model.in_front_truncation = kInFrontTruncation;
  model.grid.ForEachCell([&](int cell, int x, int y) {
    const size_t index = observations.GetIndex(x, y);
    if (observations.confidence[index] == 0 || model.disparity[cell] < 1) {
      model.overflow_cost[cell] = kHoleOverflowCost;
      return;
    }
    const Vector3 point = observations.camera.BackprojectPixel(x, y, model.disparity[cell]);
    const float height_m = road.GetHeight(point);
    const bool is_near = road.IsWithinRadius(point, center, kSearchRadiusM);
    if (height_m < -kMinObstacleHeightM) {
      model.overflow_cost[cell] = kBelowRoadOverflowCost;
    } else if (height_m < kMinObstacleHeightM) {
      model.overflow_cost[cell] = is_near ? kNearRoadOverflowCost : kFarRoadOverflowCost;
    } else if (height_m > kMaxObstacleHeightM || !is_near || superpixel_labels_[superpixels_.labels[index]] != 0) {
      model.overflow_cost[cell] = kBackgroundOverflowCost;
    } else {
      model.AddRegionCell(cell, observations.confidence[index]);
      model.uncovered_cost[cell] = kUncoveredPointCost * model.weight[cell];
      if (road.IsWithinRadius(point, center, ObstacleMap::kClusterRadiusM))
        model.point_storage[model.point_count++] = point;
    }
  });
  model.SortPoints();
}

// Writes superpixel_labels_.
void VehicleDetector::LabelObstacles(const Observations& observations, const Road& road, int seed,
                                     const HostContext& context) {
  obstacles_.Build(observations, road, superpixels_.items);
  const VehicleCrf::Problem problem = {observations, road, superpixels_, boundary_graph_.boundaries(),
                                       superpixel_labels_};
  for (int round = 0; round < kMaxRoundCount; ++round) {
    const std::optional<Vector3> center = obstacles_.PopLargestCluster();
    if (!center) return;
    InitializeCostModel(observations, road, *center);
    const SampleGrid& grid = search_.cost_model.grid;
    search_.rank = round;
    search_.pixel_count = search_.cost_model.region_cell_count * grid.step * grid.step;
    RunHullSearches({&search_, 1}, observations.camera, road, {}, seed, context);
    if (search_.GetResults().empty() || !IsCarOrVan(search_.GetResults().front())) continue;
    const std::span<const int> is_vehicle =
        crf_.LabelSuperpixels(GetDispletKernels(context.simd_target), problem, search_.GetResults().front(), grid);
    for (size_t i = 0; i < is_vehicle.size(); ++i) {
      if (is_vehicle[i] != 0) superpixel_labels_[i] = round + 1;
    }
    obstacles_.RemoveSuperpixels(superpixel_labels_);
  }
}

ImageView VehicleDetector::DetectVehicles(const planes::PixelData& pixels, Observations observations, int seed,
                                          const HostContext& context) {
  if (const size_t required_bytes = EstimateMemoryBytes({pixels.width, pixels.height});
      required_bytes > allocated_bytes_) {
    *this = {};
    allocated_bytes_ = required_bytes;
  }
  pixel_labels_.assign(pixels.pixel_count(), 0);
  observations.region_indices = {};
  if (const Road road = EstimateRoad(observations); IsReliableRoad(road)) {
    planes::ComputeSuperpixels(pixels, kSuperpixelSidePx, context, superpixels_);
    boundary_graph_.Build(pixels, superpixels_);
    superpixel_labels_.assign(superpixels_.items.size(), 0);
    LabelObstacles(observations, road, seed, context);
    std::ranges::transform(superpixels_.labels, pixel_labels_.begin(),
                           [&](uint16_t index) { return superpixel_labels_[index]; });
  }
  return {pixel_labels_.data(), pixels.width, pixels.height};
}

bool IsPlausibleDetection(const DispletKernels& kernels, const Observations& observations, const Road& road,
                          const Region& region, const Proposal& proposal) {
  constexpr int kMinDetectedPixelCount = 1500;
  constexpr float kMaxEnergy = 135;
  constexpr float kMaxElevationM = 0.15;
  constexpr float kMaxElevationPerDepth = 0.005;
  constexpr float kMinSilhouetteFraction = 0.5;
  const Vector3 origin = proposal.transform.origin;
  if (!IsReliableRoad(road) || !IsCarOrVan(proposal.hypothesis) || region.pixel_count < kMinDetectedPixelCount ||
      proposal.hypothesis.energy > kMaxEnergy ||
      std::abs(road.GetHeight(origin)) > kMaxElevationM + kMaxElevationPerDepth * origin.z) {
    return false;
  }
  const SampleGrid grid = MakeSampleGrid({.right = observations.width, .bottom = observations.height});
  alignas(64) GridBuffer hull_disparities;
  kernels.rasterize_hull(*proposal.hypothesis.shape, proposal.transform, observations.camera, grid, hull_disparities);
  int silhouette_pixel_count = 0;
  grid.ForEachCell([&](int cell, int /*x*/, int /*y*/) {
    silhouette_pixel_count += hull_disparities[cell] > 0 ? grid.step * grid.step : 0;
  });
  return static_cast<float>(region.pixel_count) >= kMinSilhouetteFraction * static_cast<float>(silhouette_pixel_count);
}

}  // namespace stereobp::displets
