#include "engine/planes/displets/region_cost_model.h"

#include <algorithm>

namespace stereobp::displets {
namespace {

// Costs per cell, in the unit of a residual: Observations::ComputeSigma.
constexpr float kUncoveredCost = 4;
constexpr float kOverflowCost = 2.5;
// Lower, because the other vehicle may be an occluder whose windows match at the background's depth.
constexpr float kOverflowCostOnOtherVehicle = 1;

}  // namespace

SampleGrid MakeSampleGrid(const Region& region) {
  SampleGrid grid{.left = region.left, .top = region.top, .step = 0};
  do {
    ++grid.step;
    grid.column_count = CeilDiv(region.right - region.left, grid.step);
    grid.row_count = CeilDiv(region.bottom - region.top, grid.step);
  } while (grid.cell_count() > SampleGrid::kMaxCellCount);
  return grid;
}

void RegionCostModel::Reset(const Observations& observations, const SampleGrid& sample_grid) {
  grid = sample_grid;
  for (GridBuffer* buffer : {&disparity, &inverse_sigma, &weight, &uncovered_cost, &overflow_cost}) buffer->fill(0);
  region_cell_count = 0;
  point_count = 0;
  grid.ForEachCell([&](int cell, int x, int y) {
    disparity[cell] = observations.GetDisparity(observations.GetIndex(x, y));
    inverse_sigma[cell] = 1 / observations.ComputeSigma(disparity[cell]);
  });
}

void RegionCostModel::AddRegionCell(int cell, float confidence) {
  constexpr float kHoleWeight = 0.1;
  constexpr float kMinWeight = 0.3;
  constexpr float kConfidenceScale = 40;
  ++region_cell_count;
  weight[cell] = confidence > 0 ? Min(kMinWeight + confidence / kConfidenceScale, 1.0F) : kHoleWeight;
}

void RegionCostModel::SortPoints() { std::ranges::sort(std::span(point_storage).first(point_count), {}, &Vector3::z); }

void RegionCostModel::Initialize(const Observations& observations, const Region& region, int region_index) {
  const int margin = Max(Max(region.right - region.left, region.bottom - region.top) / 8, 4);
  Reset(observations, MakeSampleGrid({.left = Max(region.left - margin, 0),
                                      .top = Max(region.top - margin, 0),
                                      .right = Min(region.right + margin, observations.width),
                                      .bottom = Min(region.bottom + margin, observations.height)}));
  grid.ForEachCell([&](int cell, int x, int y) {
    const size_t index = observations.GetIndex(x, y);
    if (const int pixel_region = observations.region_indices[index]; pixel_region != region_index) {
      overflow_cost[cell] = pixel_region == RegionMap::kBackground ? kOverflowCost : kOverflowCostOnOtherVehicle;
      return;
    }
    AddRegionCell(cell, observations.confidence[index]);
    uncovered_cost[cell] = kUncoveredCost;
    if (observations.confidence[index] > 0 && disparity[cell] >= 1) {
      point_storage[point_count++] = observations.camera.BackprojectPixel(x, y, disparity[cell]);
    }
  });
  SortPoints();
}

FitMetrics RegionCostModel::ComputeMetrics(const GridBuffer& hull_disparities) const {
  FitMetrics sums;
  float total_weight = 1e-6F;
  for (size_t i = 0; i < grid.cell_count(); ++i) {
    total_weight += weight[i];
    if (hull_disparities[i] == 0) continue;
    const float residual = (disparity[i] - hull_disparities[i]) * inverse_sigma[i];
    sums.coverage += uncovered_cost[i] > 0 ? 1 : 0;
    sums.overflow += overflow_cost[i] > 0 && residual < -kInlierSigmas ? 1 : 0;
    sums.inlier_fraction += std::abs(residual) <= kInlierSigmas ? weight[i] : 0;
    sums.in_front_fraction += residual > kInlierSigmas ? weight[i] : 0;
  }
  const auto area = static_cast<float>(Max(region_cell_count, 1));
  return {.coverage = sums.coverage / area,
          .overflow = sums.overflow / area,
          .inlier_fraction = sums.inlier_fraction / total_weight,
          .in_front_fraction = sums.in_front_fraction / total_weight};
}

}  // namespace stereobp::displets
