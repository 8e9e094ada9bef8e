// Tests of the CUDA back end that require the emulator: injected failures, and the runtime calls that a frame makes.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "engine/backends/cpu/cpu_backend.h"
#include "tests/engine/backends/cuda/cuda_fixture.h"
#include "tests/support/counting_monitor.h"

namespace stereobp::cuda {
namespace {

using cuda_emulation::GetRuntimeCounters;
using cuda_emulation::ResetEmulator;
using cuda_emulation::RuntimeCounters;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST_F(CudaTest, ResultIsIndependentOfThreadOrder) {
  const TestFrame frame(135, 70, 70);
  const std::vector<int16_t> expected = frame.MatchOnCpu();
  for (uint64_t seed = 2; seed < 6; ++seed) {
    ResetEmulator({.compute_capability = 75, .seed = seed});
    BackendMatcher matcher = MakeUncheckedMatcher();
    EXPECT_EQ(frame.MatchOn(matcher), expected);
  }
}

TEST_F(CudaTest, CachedFrameIsOneGraphLaunchAndOneSynchronization) {
  BackendMatcher matcher = MakeUncheckedMatcher();
  const TestFrame large(70, 40, 24);
  const TestFrame small(40, 20, 8);
  large.MatchOn(matcher);
  small.MatchOn(matcher);
  const RuntimeCounters before = GetRuntimeCounters();
  large.MatchOn(matcher);
  small.MatchOn(matcher);
  const RuntimeCounters after = GetRuntimeCounters();
  EXPECT_EQ(after.graph_launch_count - before.graph_launch_count, 2);
  EXPECT_EQ(after.host_sync_count - before.host_sync_count, 2);
  EXPECT_EQ(after.graph_instantiation_count, before.graph_instantiation_count);
  EXPECT_EQ(after.allocation_count, before.allocation_count);
}

TEST_F(CudaTest, DefaultRangeIsOneGraphLaunchAndOneSynchronization) {
  BackendMatcher matcher = MakeUncheckedMatcher();
  TestFrame frame(70, 40, 24);
  frame.params.num_disparities.reset();
  frame.MatchOn(matcher);
  const RuntimeCounters before = GetRuntimeCounters();
  frame.MatchOn(matcher);
  EXPECT_EQ(GetRuntimeCounters().graph_launch_count - before.graph_launch_count, 1);
  EXPECT_EQ(GetRuntimeCounters().host_sync_count - before.host_sync_count, 1);
}

TEST_F(CudaTest, CachedGraphUsesCurrentGrayMapping) {
  BackendMatcher matcher = MakeUncheckedMatcher();
  const TestFrame frame(40, 20, 8);
  struct Encoding {
    int offset;
    int gain;
    int bit_depth;
  };
  for (const Encoding encoding : {Encoding{0, 1, 0}, {30000, 4, 0}, {7, 200, 0}, {0, 20, 12}}) {
    std::array<std::vector<uint16_t>, 2> views;
    for (const uint8_t gray : frame.scene.left) views[0].push_back(encoding.offset + gray * encoding.gain);
    for (const uint8_t gray : frame.scene.right) views[1].push_back(encoding.offset + gray * encoding.gain);
    const StereoPair pair{{views[0].data(), 40, 20, 0, PixelFormat::kMono16},
                          {views[1].data(), 40, 20, 0, PixelFormat::kMono16},
                          encoding.bit_depth};
    const auto compute_disparity = [&](Matcher& frame_matcher) {
      std::vector<int16_t> disparity(views[0].size());
      frame_matcher.Match(pair, frame.params, {{disparity.data(), 40, 20, 0, PixelFormat::kFixed16}});
      return disparity;
    };
    EXPECT_EQ(compute_disparity(matcher), compute_disparity(*MakeCpuMatcher(1))) << encoding.gain;
  }
  EXPECT_EQ(GetRuntimeCounters().graph_instantiation_count, 1);
}

// Waits until every other thread of the process sleeps, and returns the number of times that they have blocked.
int64_t CountWorkerContextSwitches() {
  int64_t switch_count = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == std::to_string(gettid())) continue;
    const auto read_field = [&](const std::string& name) {
      std::ifstream status(task.path() / "status");
      std::string token;
      while (status >> token && token != name) continue;
      return status >> token ? token : "0";
    };
    while (read_field("State:") == "R" || read_field("State:") == "D") std::this_thread::yield();
    switch_count += std::stoll(read_field("voluntary_ctxt_switches:"));
  }
  return switch_count;
}

TEST_F(CudaTest, HostStagesRespectMaxThreads) {
  BackendMatcher matcher(std::make_unique<CudaBackend>(0, cpu::MakeBackend(2, SelectSimdTarget())));
  const TestFrame frame(45, 37, 20);
  const Params host_filter_params{.num_disparities = 20, .edge_filter = EdgeFilter::kCanny};
  const Params host_solver_params{.num_disparities = 20, .schedule = Schedule::kSweeps, .inference = Inference::kTrws};
  for (const Params& params : {host_filter_params, host_solver_params}) {
    const auto count_wakeups = [&](int max_threads) {
      std::vector<int16_t> disparity(frame.scene.left.size());
      const int64_t count_before = CountWorkerContextSwitches();
      matcher.Match(frame.scene.Pair(), params, {{disparity.data(), 45, 37, 0, PixelFormat::kFixed16}},
                    {.max_threads = max_threads});
      return CountWorkerContextSwitches() - count_before;
    };
    if (count_wakeups(2) == 0) GTEST_SKIP() << "/proc does not count voluntary context switches";
    EXPECT_EQ(count_wakeups(1), 0);
  }
}

TEST_F(CudaTest, RunAfterPlaneStageUsesGraph) {
  BackendMatcher matcher = MakeUncheckedMatcher();
  TestFrame frame(40, 20, 8);
  frame.params.align_rows = true;
  frame.params.plane_iterations = 1;
  frame.MatchOn(matcher);
  const RuntimeCounters before = GetRuntimeCounters();
  frame.MatchOn(matcher);
  EXPECT_EQ(GetRuntimeCounters().graph_launch_count - before.graph_launch_count, 1);
}

TEST_F(CudaTest, GraphCacheIsBoundedAndDoesNotLeak) {
  {
    BackendMatcher matcher = MakeUncheckedMatcher();
    const TestFrame constant_frame(8, 4, 4);
    TestFrame varying_frame = constant_frame;
    constexpr int kVariantCount = CudaBackend::kMaxCachedGraphs + 5;
    for (int i = 1; i <= kVariantCount; ++i) {
      varying_frame.params.speckle_area_px = 100 + i;
      varying_frame.MatchOn(matcher);
      constant_frame.MatchOn(matcher);
    }
    EXPECT_EQ(GetRuntimeCounters().graph_instantiation_count, kVariantCount + 1);
    EXPECT_EQ(GetRuntimeCounters().live_handle_count, CudaBackend::kMaxCachedGraphs + 2);  // A stream and an event.
  }
  const RuntimeCounters final_counters = GetRuntimeCounters();
  EXPECT_EQ(final_counters.live_handle_count, 0);
  EXPECT_EQ(final_counters.live_device_bytes + final_counters.live_pinned_bytes, 0);
}

TEST_F(CudaTest, OutOfMemoryFailsOnlyOneFrame) {
  const TestFrame small(40, 20, 8);
  const TestFrame large(70, 40, 24);
  for (const int success_count : {0, 1}) {
    BackendMatcher matcher = MakeUncheckedMatcher();
    small.MatchOn(matcher);
    cuda_emulation::FailAllocationAfter(success_count);
    EXPECT_THAT([&] { large.MatchOn(matcher); }, ThrowsMessage<DeviceOutOfMemory>(HasSubstr("bytes: out of memory")));
    EXPECT_EQ(small.MatchOn(matcher), small.MatchOnCpu());
    EXPECT_EQ(large.MatchOn(matcher), large.MatchOnCpu());
  }
}

TEST_F(CudaTest, InvalidatedCaptureFallsBackToDirectLaunches) {
  BackendMatcher matcher = MakeUncheckedMatcher();
  const TestFrame frame(40, 20, 8);
  cuda_emulation::InvalidateNextCapture();
  for (const int expected_launch_count : {0, 1}) {
    EXPECT_EQ(frame.MatchOn(matcher), frame.MatchOnCpu());
    EXPECT_EQ(GetRuntimeCounters().graph_launch_count, expected_launch_count);
  }
}

TEST_F(CudaTest, MeasureStepsRepeatsInvalidatedCapture) {
  CudaBackend backend(0, MakeCudaHostBackend());
  const TestFrame frame(40, 20, 8);
  const std::array steps{Step{Stage::kGrayscale}};
  cuda_emulation::InvalidateNextCapture();
  EXPECT_GE(backend.MeasureStepsMs(PlanFrame(40, 20, frame.params, {0, 8}), frame.scene.Pair(), steps, 3), 0);
  EXPECT_EQ(GetRuntimeCounters().graph_launch_count, 4);  // Including the warm-up.
}

TEST_F(CudaTest, KernelFailureThrowsDeviceError) {
  BackendMatcher matcher = MakeUncheckedMatcher();
  const TestFrame frame(40, 20, 8);
  cuda_emulation::FailKernelAfter(3);
  EXPECT_THAT([&] { frame.MatchOn(matcher); }, ThrowsMessage<DeviceError>(HasSubstr("an injected failure")));
  EXPECT_THROW(frame.MatchOn(matcher), DeviceError);
}

TEST_F(CudaTest, EachMatcherUsesItsOwnDevice) {
  ResetEmulator({.device_count = 2});
  EXPECT_EQ(FindCudaDevices().names.size(), 2);
  BackendMatcher first = MakeUncheckedMatcher();
  BackendMatcher second = MakeUncheckedMatcher(1);
  EXPECT_EQ(second.Description(), "GPU 1, emulated GPU");
  const TestFrame frame(40, 20, 8);
  for (Matcher* matcher : {&first, &second, &first}) EXPECT_EQ(frame.MatchOn(*matcher), frame.MatchOnCpu());
}

TEST_F(CudaTest, ReportsWhyNoDeviceIsUsable) {
  ResetEmulator({.device_count = 0});
  EXPECT_THAT(FindCudaDevices(), testing::FieldsAre(testing::IsEmpty(), HasSubstr("no NVIDIA driver")));
  EXPECT_THROW(MakeCudaMatcher(0), DeviceError);
  ResetEmulator({.device_bytes = 1000});
  EXPECT_THAT([] { MakeCudaMatcher(0); }, ThrowsMessage<DeviceError>(HasSubstr("out of memory")));
}

TEST_F(CudaTest, LongFrameIsCancelledBetweenBatchesOfLaunches) {
  BackendMatcher matcher = MakeUncheckedMatcher();
  TestFrame frame(8, 2, 4);
  frame.params.schedule = Schedule::kCheckerboard;
  frame.params.iterations = 10'000;
  {
    test::CountingMonitor monitor(/*max_count=*/1);
    const ProgressScope scope(&monitor);
    const RuntimeCounters before = GetRuntimeCounters();
    EXPECT_THROW(frame.MatchOn(matcher), Cancelled);
    EXPECT_EQ(GetRuntimeCounters().host_sync_count - before.host_sync_count, 1);
  }
  frame.params.iterations = 257;
  EXPECT_EQ(frame.MatchOn(matcher), frame.MatchOnCpu());
}

}  // namespace
}  // namespace stereobp::cuda
