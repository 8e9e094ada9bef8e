// The part of MakeCudaMatcher that is needed to construct a cuda::CudaBackend directly, as benchmarks and tests do.
#pragma once

#include <memory>

#include "engine/plan/backend.h"

namespace stereobp {

// The CPU back end that a CUDA back end uses for its host stages. `max_vector_bits` is as in MakeCudaMatcher.
std::unique_ptr<Backend> MakeCudaHostBackend(int max_vector_bits = 512);

}  // namespace stereobp
