// Compares the CUDA back end with the reference and CPU back ends. The tests run both in the emulator and on a device.
#include <future>

#include "tests/engine/backends/cuda/cuda_fixture.h"
#include "tests/support/backend_comparison.h"

namespace stereobp::cuda {
namespace {

#ifdef STEREOBP_CUDA_EMULATION
constexpr uint32_t kRandomCaseCount = 30;
#else
constexpr uint32_t kRandomCaseCount = 300;
#endif

TEST_F(CudaTest, EqualsReferenceOnEdgeCases) {
  for (const test::MatchCase& match_case : test::MakeEdgeCases()) {
    CudaBackend backend(0, MakeCudaHostBackend());
    test::ExpectSameAsReference({&backend}, match_case);
  }
}

// One back end runs all cases, so each frame starts with the memory contents that earlier frames left.
TEST_F(CudaTest, EqualsReferenceOnRandomCases) {
  CudaBackend backend(0, MakeCudaHostBackend());
  for (uint32_t seed = 1; seed <= kRandomCaseCount; ++seed) {
    test::ExpectSameAsReference({&backend}, test::MakeRandomCase(seed, 150, 90));
  }
}

TEST_F(CudaTest, LearnedCostEqualsReference) {
  CudaBackend backend(0, MakeCudaHostBackend());
  for (const test::MatchCase& match_case : test::MakeLearnedEdgeCases()) {
    test::ExpectSameAsReference({&backend}, match_case);
  }
}

TEST_F(CudaTest, EveryPresetEqualsCpu) {
  BackendMatcher matcher = MakeUncheckedMatcher();
  TestFrame frame(90, 41, 24);
  for (const Preset& preset : Presets()) {
    frame.params = preset.params;
    frame.params.num_disparities = 24;
    EXPECT_TRUE(frame.MatchOn(matcher) == frame.MatchOnCpu()) << preset.name;
  }
}

// In the first frame, growing the memory for the prior discards the resident views. The second frame reuses its views.
TEST_F(CudaTest, RunAfterPlaneStageReusesViewsOfSameFrame) {
  Params filtered = PresetParams("night");
  filtered.plane_iterations = 1;
  Params learned = PresetParams("accurate");
  learned.band_labels = 8;
  for (const Params& params : {learned, filtered}) {
    BackendMatcher matcher = MakeUncheckedMatcher();
    for (uint32_t seed = 1; seed <= 2; ++seed) {
      TestFrame frame(66, 33, 12, seed);
      frame.params = params;
      frame.params.num_disparities = 12;
      const auto compute_outputs = [&](Matcher& frame_matcher) {
        std::vector<uint8_t> bytes(4 * frame.scene.left.size());
        const auto make_view = [&](int index, PixelFormat format) {
          return MutableImageView{&bytes[index * frame.scene.left.size()], 66, 33, 0, format};
        };
        frame_matcher.Match(
            frame.scene.Pair(), frame.params,
            {.disparity = make_view(0, PixelFormat::kFixed16),
             .greys = std::array{make_view(2, PixelFormat::kMono8), make_view(3, PixelFormat::kMono8)}});
        EXPECT_TRUE(std::ranges::equal(std::span(bytes).last(frame.scene.right.size()), frame.scene.right));
        return bytes;
      };
      EXPECT_TRUE(compute_outputs(matcher) == compute_outputs(*MakeCpuMatcher(1))) << seed;
    }
  }
}

TEST_F(CudaTest, CostVolumeEqualsReferenceOnEdgeCases) {
  for (const test::MatchCase& match_case : test::MakeVolumeEdgeCases()) {
    CudaBackend backend(0, MakeCudaHostBackend());
    test::ExpectSameAsReference({&backend}, match_case);
  }
}

TEST_F(CudaTest, CostVolumeEqualsReferenceOnRandomCases) {
  CudaBackend backend(0, MakeCudaHostBackend());
  for (uint32_t seed = 1; seed <= 2 * kRandomCaseCount; ++seed) {
    test::ExpectSameAsReference({&backend}, test::MakeRandomVolumeCase(seed, 70, 16));
  }
}

TEST_F(CudaTest, HostStagesEqualCpu) {
  const auto expect_equal_to_cpu = [](const Params& params) {
    TestFrame frame(45, 37, 20);
    frame.params = params;
    frame.params.num_disparities = 20;
    BackendMatcher matcher = MakeUncheckedMatcher();
    const MemoryUse required = matcher.MemoryNeeded(frame.scene.Pair(), frame.params);
    EXPECT_EQ(frame.MatchOn(matcher), frame.MatchOnCpu());
    EXPECT_THAT(matcher.MemoryHeld(), testing::FieldsAre(required.host_bytes, required.device_bytes));
    matcher.ReleaseMemory();
    EXPECT_THAT(matcher.MemoryHeld(), testing::FieldsAre(0, 0));
  };
  expect_equal_to_cpu({.compensate_brightness = true, .blur_sigma_px = 1, .edge_filter = EdgeFilter::kCanny});
  expect_equal_to_cpu({.edge_filter = EdgeFilter::kPhaseCongruency, .schedule = Schedule::kSweeps});
  expect_equal_to_cpu({.schedule = Schedule::kSweeps, .inference = Inference::kTrws});
}

TEST_F(CudaTest, EqualsReferenceAtMaxImageSide) {
  CudaBackend backend(0, MakeCudaHostBackend());
  const Params params{.min_disparity = -20, .num_disparities = 32};
  test::ExpectSameAsReference({&backend}, {kMaxImageSide, 1, params});
  test::ExpectSameAsReference({&backend}, {3, kMaxImageSide, {.num_disparities = 3}, PixelFormat::kMono16});
}

// The frame spans several thread blocks of the seed search and of both validation tests, in both directions.
TEST_F(CudaTest, SeedsAndValidationEqualReferenceAcrossBlocks) {
  CudaBackend backend(0, MakeCudaHostBackend());
  const Params params{.min_disparity = -9, .num_disparities = 100, .band_labels = 8, .min_confidence = 15};
  test::ExpectSameAsReference({&backend},
                              {531, 77, params, PixelFormat::kMono8, PixelFormat::kFixed16, test::Content::kHazards});
}

TEST_F(CudaTest, ResultIsIndependentOfLaunchConfig) {
  for (size_t value_index = 0; value_index < kLaunchParameters[0].values.size(); ++value_index) {
    LaunchConfig launch_config;
    for (const LaunchParameter& parameter : kLaunchParameters) {
      launch_config.*parameter.field = parameter.values[value_index];
    }
    CudaBackend backend(0, MakeCudaHostBackend(), launch_config);
    test::ExpectSameAsReference({&backend}, {141, 67, {.num_disparities = 90}, PixelFormat::kRgb8});
    test::ExpectSameAsReference({&backend}, {67, 45, {.num_disparities = 40, .band_labels = 8}, PixelFormat::kMono16});
    test::ExpectSameAsReference(
        {&backend},
        {45, 9, {.num_disparities = 40, .schedule = Schedule::kCheckerboard, .levels = 2, .report_iterations = true}});
  }
}

TEST_F(CudaTest, DefaultAndEstimatedRangesEqualCpu) {
  TestFrame frame(190, 50, 40);
  frame.params.num_disparities.reset();
  const auto matcher = MakeCudaMatcher(0);
  EXPECT_EQ(frame.MatchOn(*matcher), frame.MatchOnCpu());
  frame.params.schedule = Schedule::kSweeps;
  frame.params.levels = frame.params.iterations = 1;
  EXPECT_EQ(frame.MatchOn(*matcher), frame.MatchOnCpu());
}

TEST_F(CudaTest, CachedGraphUsesCurrentPixelsAndParams) {
  BackendMatcher matcher = MakeUncheckedMatcher();
  for (uint32_t seed = 1; seed <= 4; ++seed) {
    TestFrame frame(70, 40, 24, seed);
    frame.params.fill_holes = seed == 3;
    EXPECT_EQ(frame.MatchOn(matcher), frame.MatchOnCpu());
  }
}

TEST_F(CudaTest, MatchersRunConcurrently) {
  std::vector<std::future<void>> workers;
  workers.reserve(3);
  for (int worker = 0; worker < 3; ++worker) {
    workers.push_back(std::async(std::launch::async, [worker] {
      BackendMatcher matcher = MakeUncheckedMatcher();
      for (int width = 30; width < 90; width += 20) {  // Each frame reallocates and captures a new graph.
        const TestFrame frame(width + worker, 30, 20);
        EXPECT_EQ(frame.MatchOn(matcher), frame.MatchOnCpu());
      }
    }));
  }
  for (std::future<void>& worker : workers) worker.get();
}

TEST_F(CudaTest, AllocatedMemoryEqualsEstimate) {
  BackendMatcher matcher = MakeUncheckedMatcher();
  const TestFrame frame(70, 40, 24);
  const MemoryUse required = matcher.MemoryNeeded(frame.scene.Pair(), frame.params);
  frame.MatchOn(matcher);
  EXPECT_THAT(matcher.MemoryHeld(), testing::FieldsAre(required.host_bytes, required.device_bytes));
  matcher.ReleaseMemory();
  EXPECT_THAT(matcher.MemoryHeld(), testing::FieldsAre(0, 0));
  EXPECT_EQ(frame.MatchOn(matcher), frame.MatchOnCpu());
}

TEST_F(CudaTest, LargeFramesFitMemoryBudget) {
  const BackendMatcher matcher = MakeUncheckedMatcher();
  const auto estimate_megabytes = [&](int width, int height, int disparity_count) {
    const ImageView image_view{&matcher, width, height, 0, PixelFormat::kBgr8};
    const MemoryUse required = matcher.MemoryNeeded({image_view, image_view}, {.num_disparities = disparity_count});
    return (required.host_bytes + required.device_bytes) / 1000000;
  };
  EXPECT_LT(estimate_megabytes(1920, 1080, 256), 150);
  EXPECT_LT(estimate_megabytes(3840, 2160, 512), 600);
}

TEST_F(CudaTest, SharesStreamHistoryWithCpu) {
  BackendMatcher gpu = MakeUncheckedMatcher();
  const auto cpu = MakeCpuMatcher(1);
  const Params params{.num_disparities = 20, .band_labels = 8, .temporal = true};
  std::array<StreamHistory, 2> histories;
  for (int frame = 0; frame < 4; ++frame) {
    const SyntheticScene scene =
        RenderSyntheticScene({.width = 70, .height = 37, .range = {0, 20}, .frame = frame, .noise_stddev = 3});
    const auto match = [&](Matcher& matcher, StreamHistory& history) {
      std::vector<int16_t> disparity(scene.left.size());
      const MatchSummary summary = matcher.Match(
          scene.Pair(), params, {{disparity.data(), 70, 37, 0, PixelFormat::kFixed16}}, {.history = &history});
      EXPECT_EQ(summary.history_kept > 0.2, frame > 0);
      return disparity;
    };
    EXPECT_EQ(match(frame == 2 ? *cpu : gpu, histories[0]), match(*cpu, histories[1])) << frame;
  }
  const ImageView image_view{&gpu, 70, 37};
  EXPECT_LE(gpu.MemoryHeld().device_bytes, gpu.MemoryNeeded({image_view, image_view}, params).device_bytes);
  EXPECT_LE(gpu.MemoryHeld().host_bytes, gpu.MemoryNeeded({image_view, image_view}, params).host_bytes);
}

TEST_F(CudaTest, RejectsOutOfRangeDeviceIndex) {
  EXPECT_THROW(MakeCudaMatcher(static_cast<int>(FindCudaDevices().names.size())), DeviceError);
}

}  // namespace
}  // namespace stereobp::cuda
