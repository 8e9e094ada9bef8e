// Fixture for the emulator's own tests: a newly reset machine with one stream.
#pragma once

#include <cuda_runtime.h>
#include <gmock/gmock.h>

#include <span>
#include <string>

#include "cuda_emulation/control.h"

namespace cuda_emulation {

class EmulationTest : public testing::Test {
 protected:
  void SetUp() override { ResetMachine({}); }

  void ResetMachine(const MachineConfig& machine_config) {
    ResetEmulator(machine_config);
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
  }

  static int* AllocateDevice(size_t count) {
    void* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, count * sizeof(int)), cudaSuccess);
    return static_cast<int*>(memory);
  }

  // Both the test and its kernels can access pinned memory.
  static std::span<int> AllocatePinned(size_t count) {
    void* memory = nullptr;
    EXPECT_EQ(cudaMallocHost(&memory, count * sizeof(int)), cudaSuccess);
    return {static_cast<int*>(memory), count};
  }

  template <class Body>
  static cudaError_t Launch(const cudaLaunchConfig_t& config, Body body) {
    return cudaLaunchKernelEx(&config, +[](Body kernel) { kernel(); }, body);
  }

  // Runs `body` in every thread, and returns the error string.
  template <class Body>
  std::string RunKernel(dim3 grid, dim3 block, Body body, size_t shared_bytes = 0) {
    const cudaError_t error = Launch({grid, block, shared_bytes, stream_}, body);
    return cudaGetErrorString(error != cudaSuccess ? error : cudaStreamSynchronize(stream_));
  }

  static constexpr const char* kNoError = "no error";
  cudaStream_t stream_ = nullptr;
};

}  // namespace cuda_emulation
