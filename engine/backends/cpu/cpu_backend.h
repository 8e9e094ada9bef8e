// The CPU back end: SIMD kernels that a thread pool runs on row ranges and blocks.
//
// runner.h partitions each step of a FramePlan into tasks, kernels.h lists the kernels, which are in stages/, and
// workspace.h lays out their memory. volume/ has the same three parts for the filters and the cost-volume solvers.
#pragma once

#include <memory>

#include "engine/core/simd.h"
#include "engine/plan/backend.h"

namespace stereobp::cpu {

// `thread_count` must be at least 1, and the processor must support `target`.
std::unique_ptr<Backend> MakeBackend(int thread_count, SimdTarget target);

}  // namespace stereobp::cpu
