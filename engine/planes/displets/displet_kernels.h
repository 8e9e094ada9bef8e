// The inner loops of hull fitting, as a table of functions for one instruction set. Every table produces bit-identical
// results; see planes/partial_sums.h.
#pragma once

#include <span>

#include "engine/core/simd.h"
#include "engine/planes/displets/geometry.h"
#include "engine/planes/displets/sample_grid.h"
#include "stereobp/objects.h"

namespace stereobp::displets {

struct RegionCostModel;

struct DispletKernels {
  // Writes grid.cell_count() values to `disparities`: the disparity of the hull's nearest front-facing surface, or 0 if
  // the hull does not cover the cell. The hull may extend behind the camera.
  void (*rasterize_hull)(const Shape& shape, const ShapeTransform& transform, const PinholeCamera& camera,
                         const SampleGrid& grid, std::span<float> disparities);

  // Returns the cost of a hull that was rasterized on model.grid, divided by model.region_cell_count.
  float (*compute_region_cost)(const RegionCostModel& model, const GridBuffer& hull_disparities);
};

const DispletKernels& GetDispletKernels(SimdTarget target);

}  // namespace stereobp::displets
