// Tests the emulated runtime API: limits, streams, graphs and injected failures.
#include <set>

#include "tests/support/cuda_emulation/emulation_fixture.h"

namespace cuda_emulation {
namespace {

TEST_F(EmulationTest, DeviceCountIsUnchangedWithoutDriver) {
  ResetEmulator({.device_count = 0});
  int count = 7;
  EXPECT_EQ(cudaGetDeviceCount(&count), cudaErrorInsufficientDriver);
  EXPECT_EQ(count, 7);
}

TEST_F(EmulationTest, EnforcesLaunchLimits) {
  const auto empty_kernel = [] {};
  EXPECT_EQ(Launch({1, {32, 32}, 48 * 1024, stream_}, empty_kernel), cudaSuccess);
  EXPECT_EQ(Launch({1, {33, 32}, 0, stream_}, empty_kernel), cudaErrorInvalidConfiguration);
  EXPECT_EQ(Launch({1, {1, 1, 65}, 0, stream_}, empty_kernel), cudaErrorInvalidConfiguration);
  EXPECT_EQ(Launch({0, 1, 0, stream_}, empty_kernel), cudaErrorInvalidConfiguration);
  EXPECT_EQ(Launch({{1, 65536}, 1, 0, stream_}, empty_kernel), cudaErrorInvalidConfiguration);
  EXPECT_EQ(Launch({1, 1, 0, nullptr}, empty_kernel), cudaErrorInvalidResourceHandle);
  EXPECT_THAT(RunKernel(
                  1, 1, [] { GetStaticSharedMemory<int>(); }, 48 * 1024),
              testing::HasSubstr("exceed the kernel's limit"));
}

TEST_F(EmulationTest, LargeSharedMemoryRequiresOptIn) {
  ResetMachine({.compute_capability = 75});
  void (*kernel)() = [] {};
  const cudaLaunchConfig_t config{1, 1, 64 * 1024, stream_};
  EXPECT_EQ(cudaLaunchKernelEx(&config, kernel), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 65 * 1024),
            cudaErrorInvalidValue);
  EXPECT_EQ(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 * 1024), cudaSuccess);
  EXPECT_EQ(cudaLaunchKernelEx(&config, kernel), cudaSuccess);
}

TEST_F(EmulationTest, RejectsStreamOfOtherDevice) {
  ResetMachine({.device_count = 2});
  EXPECT_EQ(cudaSetDevice(2), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaSetDevice(1), cudaSuccess);
  EXPECT_EQ(Launch({1, 1, 0, stream_}, [] {}), cudaErrorInvalidResourceHandle);
}

TEST_F(EmulationTest, PinnedCopiesAreDeferredUntilSynchronization) {
  const auto host = AllocatePinned(2);
  int* device = AllocateDevice(1);
  host[0] = 1;
  host[1] = 0;
  EXPECT_EQ(cudaMemcpyAsync(device, &host[0], 4, cudaMemcpyHostToDevice, stream_), cudaSuccess);
  EXPECT_EQ(cudaMemcpyAsync(&host[1], device, 4, cudaMemcpyDeviceToHost, stream_), cudaSuccess);
  host[0] = 2;
  EXPECT_EQ(host[1], 0);
  EXPECT_EQ(cudaStreamSynchronize(stream_), cudaSuccess);
  EXPECT_EQ(host[1], 2);
  EXPECT_EQ(GetRuntimeCounters().host_sync_count, 1);
}

TEST_F(EmulationTest, PageableCopiesAreSynchronous) {
  int* device = AllocateDevice(1);
  int value = 0;
  EXPECT_EQ(cudaMemsetAsync(device, 1, 4, stream_), cudaSuccess);
  EXPECT_EQ(cudaMemcpyAsync(&value, device, 4, cudaMemcpyDeviceToHost, stream_), cudaSuccess);
  EXPECT_EQ(value, 0x01010101);
  EXPECT_EQ(GetRuntimeCounters().host_sync_count, 1);
}

TEST_F(EmulationTest, RejectsInvalidCopiesAndFrees) {
  int* host = AllocatePinned(2).data();
  int* device = AllocateDevice(3);
  EXPECT_EQ(cudaMemcpyAsync(device, host, 12, cudaMemcpyHostToDevice, stream_), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpyAsync(device + 2, host, 8, cudaMemcpyHostToDevice, stream_), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpyAsync(device, host, 4, cudaMemcpyDeviceToHost, stream_), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemsetAsync(device, 0, 13, stream_), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(host), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(device), cudaSuccess);
  EXPECT_EQ(cudaFree(device), cudaErrorInvalidValue);
}

TEST_F(EmulationTest, ElapsedTimeRequiresCompletedEvents) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  for (cudaEvent_t* event : {&start, &end}) {
    EXPECT_EQ(cudaEventCreateWithFlags(event, cudaEventDefault), cudaSuccess);
    EXPECT_EQ(cudaEventRecord(*event, stream_), cudaSuccess);
  }
  float ms = -1;
  EXPECT_EQ(cudaEventElapsedTime(&ms, start, end), cudaErrorNotReady);
  EXPECT_EQ(cudaEventSynchronize(end), cudaSuccess);
  EXPECT_EQ(cudaEventElapsedTime(&ms, start, end), cudaSuccess);
  EXPECT_GE(ms, 0);
}

TEST_F(EmulationTest, GraphEnforcesOnlyCapturedDependencies) {
  int* digits = AllocatePinned(1).data();
  const auto append_digit = [=](cudaStream_t stream, int digit) {
    EXPECT_EQ(Launch({1, 1, 0, stream}, [=] { *digits = *digits * 10 + digit; }), cudaSuccess);
  };
  cudaStream_t side_stream = nullptr;
  cudaEvent_t event = nullptr;
  EXPECT_EQ(cudaStreamCreateWithFlags(&side_stream, cudaStreamNonBlocking), cudaSuccess);
  EXPECT_EQ(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), cudaSuccess);
  const auto capture_graph = [&](bool join, cudaGraph_t* graph) {
    cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal);
    append_digit(stream_, 1);
    cudaEventRecord(event, stream_);
    cudaStreamWaitEvent(side_stream, event);
    append_digit(stream_, 2);
    append_digit(side_stream, 3);
    cudaEventRecord(event, side_stream);
    if (join) cudaStreamWaitEvent(stream_, event);
    append_digit(stream_, 4);
    return cudaStreamEndCapture(stream_, graph);
  };
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  EXPECT_EQ(capture_graph(false, &graph), cudaErrorStreamCaptureUnjoined);
  ASSERT_EQ(capture_graph(true, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  std::set<int> orders;
  for (int run = 0; run < 20; ++run) {
    *digits = 0;
    EXPECT_EQ(cudaGraphLaunch(executable, stream_), cudaSuccess);
    EXPECT_EQ(cudaStreamSynchronize(stream_), cudaSuccess);
    orders.insert(*digits);
  }
  EXPECT_THAT(orders, testing::ElementsAre(1234, 1324));
}

TEST_F(EmulationTest, SynchronizationOrAllocationInvalidatesCapture) {
  cudaGraph_t graph = nullptr;
  void* memory = nullptr;
  for (bool wait : {true, false}) {
    EXPECT_EQ(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), cudaSuccess);
    EXPECT_EQ(wait ? cudaStreamSynchronize(stream_) : cudaMalloc(&memory, 4), cudaErrorStreamCaptureUnsupported);
    EXPECT_EQ(cudaStreamEndCapture(stream_, &graph), cudaErrorStreamCaptureInvalidated);
  }
}

TEST_F(EmulationTest, GraphReferencingFreedMemoryFaults) {
  int* device = AllocateDevice(1);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal);
  cudaMemsetAsync(device, 0, 4, stream_);
  cudaStreamEndCapture(stream_, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaFree(device);
  EXPECT_EQ(cudaGraphLaunch(executable, stream_), cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(stream_), cudaErrorIllegalAddress);
}

TEST_F(EmulationTest, OutOfMemoryErrorIsNotSticky) {
  ResetMachine({.device_bytes = 1000});
  void* memory = nullptr;
  FailAllocationAfter(1);
  EXPECT_EQ(cudaMalloc(&memory, 600), cudaSuccess);
  EXPECT_EQ(cudaMallocHost(&memory, 1), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaMalloc(&memory, 600), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaMalloc(&memory, 400), cudaSuccess);
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(GetRuntimeCounters().live_device_bytes, 1000);
}

TEST_F(EmulationTest, KernelFailureIsSticky) {
  FailKernelAfter(1);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(Launch({1, 1, 0, stream_}, [] {}), cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(stream_), cudaErrorLaunchFailure);
  EXPECT_EQ(GetRuntimeCounters().kernel_run_count, 2);
  void* memory = nullptr;
  EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchFailure);
  EXPECT_EQ(cudaMalloc(&memory, 4), cudaErrorLaunchFailure);
}

}  // namespace
}  // namespace cuda_emulation
