// Test controls of the CUDA emulator, which runs kernels on machines without a GPU: configure the emulated machine,
// inject failures and read call counters.
//
// Each CUDA thread is a fiber that runs until it reaches a barrier, a warp collective or an atomic. Blocks, warps and
// lanes are scheduled in a seeded random order, and new global, pinned and shared memory is filled with random bytes,
// so a missing barrier or an uninitialized read changes the result.
//
// These faults abort the kernel and set a sticky error on its device, as on a GPU:
//   - a checked access that is out of bounds, misaligned, freed, or not in this device's memory
//   - a write to the canary bytes around an allocation
//   - a barrier or collective that some thread never reaches, even if it returned (stricter than a GPU)
//   - a mask without the calling lane, a shuffle from a lane outside the mask, or an unsupported instruction
// These faults terminate the process: an unchecked access that is misaligned or hits a guard page, an index outside a
// fixed-size array, and a host access to device memory.
//
// All functions are thread-safe; one mutex serializes them.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace cuda_emulation {

struct MachineConfig {
  int device_count = 1;  // 0 emulates a missing driver.
  int compute_capability = 90;
  size_t device_bytes = size_t{4} << 30;  // Memory capacity of each device.
  uint64_t seed = 1;
  bool count_traffic = false;  // Enables RuntimeCounters::traffic, which is slow.
};

// Discards all emulator state, which invalidates every existing allocation and handle.
void ResetEmulator(const MachineConfig& machine_config = {});

// The next `success_count` device or pinned allocations succeed, and the following one fails.
void FailAllocationAfter(int success_count);

// The next `success_count` kernels run. The following one fails with `error`, as does every later call on its device.
void FailKernelAfter(int success_count, cudaError_t error = cudaErrorLaunchFailure);

// Invalidates the next stream capture, as a device-wide synchronization in another thread would.
void InvalidateNextCapture();

// One kernel's checked accesses to global memory. A request is one access instruction of one warp.
struct MemoryTraffic {
  size_t sector_count = 0;           // Sum over requests of the 32-byte sectors accessed.
  size_t min_sector_count = 0;       // The same sum if each request's distinct bytes were contiguous and aligned.
  size_t distinct_sector_count = 0;  // Over the whole kernel: the DRAM traffic with an initially empty cache.
};

// Counters since the last ResetEmulator.
struct RuntimeCounters {
  int kernel_run_count = 0;
  int graph_launch_count = 0;
  int graph_instantiation_count = 0;
  int allocation_count = 0;
  int host_sync_count = 0;  // Synchronizations, frees, and copies to or from pageable memory.
  size_t bytes_copied = 0;
  size_t live_device_bytes = 0;
  size_t live_pinned_bytes = 0;
  int live_handle_count = 0;           // Streams, events and graphs.
  std::vector<MemoryTraffic> traffic;  // One entry per kernel run, if MachineConfig::count_traffic is set.
};

RuntimeCounters GetRuntimeCounters();

}  // namespace cuda_emulation
