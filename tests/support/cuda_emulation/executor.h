// Executes one kernel on the host: one block at a time, with one fiber per CUDA thread.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <string>

#include "tests/support/cuda_emulation/memory.h"
#include "tests/support/cuda_emulation/traffic_counter.h"

namespace cuda_emulation {

inline constexpr size_t kMaxBlockThreads = 1024;

struct Kernel {
  cudaLaunchConfig_t config;
  std::function<void()> thread_body;
  int device;
  int compute_capability;
  size_t shared_limit_bytes;  // Limit on static plus dynamic shared memory.
};

struct Fault {
  cudaError_t error = cudaSuccess;
  std::string message;
};

// Not reentrant or thread-safe. `traffic` may be null.
Fault ExecuteKernel(const Kernel& kernel, const Heap& heap, RandomEngine& random, TrafficCounter* traffic);

}  // namespace cuda_emulation
