// The cost-volume solvers that run on the host with either back end: TRW-S, sum-product and mean field.
//
// Each takes a data cost for every pixel and label, plus the smoothness model of a VolumePlan, and returns a label and
// a confidence for every pixel. Min-sum is not here, because each back end implements it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/core/grayscale.h"
#include "engine/core/host_context.h"
#include "engine/core/pixel_arithmetic.h"
#include "engine/plan/iteration_log.h"
#include "engine/plan/volume_plan.h"

namespace stereobp::inference {

struct Problem {
  const VolumePlan& plan;
  // Data costs in [y][x][label] order. Each pixel has label_pitch elements, padded with kPaddingCost after its last
  // label. label_pitch must be a multiple of 8.
  const uint16_t* costs;
  int label_pitch;
  GrayView guide;  // The left view before any edge filter. Its contrast selects the penalties between neighbors.

  [[nodiscard]] const uint16_t* GetCosts(int x, int y) const {
    return costs + (static_cast<size_t>(y) * plan.width + x) * label_pitch;
  }

  // Returns the edge class of two neighboring pixels, which indexes the tables of plan.penalty.
  [[nodiscard]] int ClassifyEdge(int x, int y, int neighbor_x, int neighbor_y) const {
    if (!plan.penalty.depends_on_contrast) return 0;
    return GetEdgeClass(guide.Row(y)[x] >> 8, guide.Row(neighbor_y)[neighbor_x] >> 8);
  }
};

struct Solution {
  BasicImageView<uint16_t> labels;     // In units of 1 / kDisparityScale; integer labels unless plan.subpixel is set.
  BasicImageView<uint8_t> confidence;  // Higher is more reliable. Refinement uses half of it as the uniqueness margin.
};

// The size of the HostContext::scratch that Solve requires on any SIMD target. Thread-safe.
size_t ComputeScratchBytes(const VolumePlan& plan, int label_pitch, int thread_count);

// Runs problem.plan.inference. Calls iteration_log.FinishIteration after each full-resolution iteration, and stops if
// it reports convergence.
void Solve(const Problem& problem, const Solution& solution, IterationLog& iteration_log, const HostContext& context);

}  // namespace stereobp::inference
