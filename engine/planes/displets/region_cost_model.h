// The data term of hull fitting: how well a rasterized hull explains one region of the mask and its surroundings.
// DispletKernels::compute_region_cost evaluates it.
//
// Inside the region, a covered cell costs its truncated residual from the disparity map, and an uncovered cell has a
// constant cost. Windows and reflections match at too large a depth, so a match behind the hull costs less than one in
// front of it. Outside the region, a covered cell has a constant cost unless a nearer surface occludes the hull there.
// Parts of the hull outside the image cost nothing.
#pragma once

#include <array>
#include <span>

#include "engine/planes/displets/observations.h"
#include "engine/planes/displets/regions.h"
#include "engine/planes/displets/sample_grid.h"

namespace stereobp::displets {

struct FitMetrics {
  // Relative to the region's area.
  float coverage = 0;  // The part of the region that the hull covers.
  float overflow = 0;  // The area outside the region where the hull is in front of the observed surface.
  // Relative to the total weight of the region's matches.
  float inlier_fraction = 0;
  float in_front_fraction = 0;  // The outliers in front of the hull.
};

// Returns the densest grid over the bounding box of `region` that fits a GridBuffer.
SampleGrid MakeSampleGrid(const Region& region);

struct RegionCostModel {
  // Builds the model of a mask's region.
  void Initialize(const Observations& observations, const Region& region, int region_index);

  // The steps for building another model. Reset samples the disparity map, and leaves no points and all costs 0.
  void Reset(const Observations& observations, const SampleGrid& sample_grid);
  void AddRegionCell(int cell, float confidence);  // Sets `weight`.
  void SortPoints();

  // `hull_disparities` is rasterized on `grid`.
  [[nodiscard]] FitMetrics ComputeMetrics(const GridBuffer& hull_disparities) const;

  // The 3D points of the region's matched cells, in order of increasing depth.
  [[nodiscard]] std::span<const Vector3> points() const { return std::span(point_storage).first(point_count); }

  SampleGrid grid;  // Covers the region's bounding box and a margin.
  int region_cell_count = 0;
  float in_front_truncation = 5;  // The maximum cost of a match in front of the hull, in sigmas.
  GridBuffer disparity;
  GridBuffer inverse_sigma;   // 1 / Observations::ComputeSigma.
  GridBuffer weight;          // 0 outside the region.
  GridBuffer uncovered_cost;  // 0 outside the region.
  GridBuffer overflow_cost;   // 0 inside the region.
  std::array<Vector3, SampleGrid::kMaxCellCount> point_storage;
  int point_count = 0;
};

}  // namespace stereobp::displets
