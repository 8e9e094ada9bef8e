// Measures the kernels' global memory traffic in the emulator, to detect uncoalesced accesses.
#include <print>

#include "tests/engine/backends/cuda/cuda_fixture.h"

namespace stereobp::cuda {
namespace {

// Prints the global memory traffic of each kernel of one frame, and returns the total.
cuda_emulation::MemoryTraffic MeasureTraffic(int width, int height, int disparity_count, const Params& params = {}) {
  cuda_emulation::ResetEmulator({.count_traffic = true});
  const TestFrame frame(width, height, disparity_count);
  const FrameSpec spec{.plan = PlanFrame(width, height, params, {0, disparity_count}), .writes_confidence = false};
  const Stream stream = MakeStream();
  Buffer<MemoryKind::kDevice> device_memory;
  Buffer<MemoryKind::kPinnedHost> pinned_memory;
  device_memory.Reserve(DeviceFrame(spec).required_memory().device_bytes);
  pinned_memory.Reserve(DeviceFrame(spec).required_memory().host_bytes);
  const DeviceFrame device_frame(spec, device_memory.data(), pinned_memory.data());
  device_frame.StageInput(frame.scene.Pair());
  device_frame.EnqueueUpload(stream.get());

  const auto print_traffic = [](const std::string& name, const cuda_emulation::MemoryTraffic& traffic) {
    std::println("{:<22} {:7.2f} MB accessed, {:7.2f} MB requested, {:5.2f} times the minimum sector count", name,
                 traffic.distinct_sector_count * 32e-6, traffic.sector_count * 32e-6,
                 1.0 * traffic.sector_count / traffic.min_sector_count);
  };
  cuda_emulation::MemoryTraffic total;
  size_t kernel_count = 0;
  IterationLog iteration_log;
  ForEachStep(spec.plan, [&](Step step) {
    device_frame.EnqueueStep({stream.get(), {}}, step, iteration_log);
    ThrowIfError(cudaStreamSynchronize(stream.get()), "run a step");
    for (const auto counters = cuda_emulation::GetRuntimeCounters(); kernel_count < counters.traffic.size();
         ++kernel_count) {
      const cuda_emulation::MemoryTraffic& traffic = counters.traffic[kernel_count];
      print_traffic(GetStepName(step), traffic);
      total.sector_count += traffic.sector_count;
      total.min_sector_count += traffic.min_sector_count;
      total.distinct_sector_count += traffic.distinct_sector_count;
    }
  });
  print_traffic(std::to_string(kernel_count) + " kernels", total);
  return total;
}

TEST_F(CudaTest, AccessesAreCoalesced) {
  const cuda_emulation::MemoryTraffic traffic = MeasureTraffic(256, 64, 128);
  EXPECT_LT(traffic.sector_count, traffic.min_sector_count * 14 / 10);
  EXPECT_LT(traffic.distinct_sector_count * 32, 232 * 256 * 64);
}

TEST_F(CudaTest, CostVolumeAccessesAreCoalesced) {
  const cuda_emulation::MemoryTraffic traffic = MeasureTraffic(64, 16, 64, PresetParams("classic"));
  EXPECT_LT(traffic.sector_count, traffic.min_sector_count * 11 / 10);
}

// Prints the figures of docs/gpu.md. Disabled because it is slow.
TEST_F(CudaTest, DISABLED_PrintsKittiFrameTraffic) {
  const cuda_emulation::MemoryTraffic traffic = MeasureTraffic(1242, 375, 128);
  EXPECT_LT(traffic.sector_count, traffic.min_sector_count * 14 / 10);
}

}  // namespace
}  // namespace stereobp::cuda
