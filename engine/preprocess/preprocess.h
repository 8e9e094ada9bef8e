// The preprocessing steps that run on the host with either back end. The back ends implement the blur and the Sobel
// filter themselves.
#pragma once

#include <cstddef>

#include "engine/core/grayscale.h"
#include "engine/core/host_context.h"
#include "engine/plan/filter_plan.h"

namespace stereobp::preprocess {

// The size of the HostContext::scratch that the functions below require; 0 unless plan.UsesHost(). Thread-safe.
size_t ComputeScratchBytes(const FilterPlan& plan, int width, int height, int thread_count);

// Applies brightness compensation and then row alignment in place, each only if `plan` enables it.
void CompensateCameraDifferences(const FilterPlan& plan, GrayView left, GrayView right, const HostContext& context);

// Writes the edge image of one view to `edges`, without modifying `image`. Requires plan.HasHostEdgeFilter().
void DetectEdges(const FilterPlan& plan, GrayView image, GrayView edges, const HostContext& context);

}  // namespace stereobp::preprocess
