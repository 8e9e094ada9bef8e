// Verifies and times the CUDA back end on one synthetic frame.
#pragma once

#include "engine/matcher/backend_check.h"

namespace stereobp::gpu_check {

// Compares each step on GPU `device` with the CPU. If all are equal, prints the time of each step, the throughput and
// the time of each launch configuration, each over `repeat_count` runs. Returns false if any result differs.
bool RunWorkload(const BackendCheckCase& check_case, int device, int repeat_count);

}  // namespace stereobp::gpu_check
