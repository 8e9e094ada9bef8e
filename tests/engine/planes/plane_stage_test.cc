#include "engine/planes/plane_stage.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "engine/matcher/backend_matcher.h"
#include "stereobp/synthetic.h"
#include "tests/support/reference/reference.h"

namespace stereobp::planes {
namespace {

struct FitResult {
  std::vector<int16_t> prior_disparity;
  std::vector<double> energies;
};

bool IsHole(int x, int y) { return x % 64 < 20 && y % 64 < 20; }

// Runs the stage on a simulated first solve: the ground truth with up to 1 pixel of noise, and incorrectly filled
// holes.
FitResult FitNoisyGroundTruth(const SyntheticScene& scene, const Params& params, int thread_count,
                              SimdTarget target = SelectSimdTarget()) {
  PlaneStage stage;
  const RunOutputs outputs = stage.Prepare({scene.width, scene.height}, params);
  StereoPair pair = scene.Pair();
  CopyPixels(pair.left, (*outputs.grayscale)[0]);
  CopyPixels(pair.right, (*outputs.grayscale)[1]);
  std::vector<uint8_t> color;
  for (int y = 0, i = 0; y < scene.height; ++y) {
    for (int x = 0; x < scene.width; ++x, ++i) {
      GetRow<float>(outputs.disparity, y)[x] = IsHole(x, y) ? 0 : scene.disparity[i] + Random(0, x, y).DrawUniform();
      GetRow(*outputs.confidence, y)[x] = IsHole(x, y) ? 0 : 100;
      for (int channel = 0; channel < 3; ++channel) color.push_back(scene.left[i] ^ channel);
    }
  }
  pair.left = {color.data(), scene.width, scene.height, 0, PixelFormat::kRgb8};
  ThreadPool pool(thread_count);
  ParallelRegion region(pool, thread_count);
  const Prior prior =
      stage.Fit(pair, params, {0, 64}, {.region = region, .thread_count = thread_count, .simd_target = target});
  return {{prior.disparity, prior.disparity + scene.left.size()}, {stage.energies().begin(), stage.energies().end()}};
}

TEST(PlaneStage, InterpolatesHolesAndNeverIncreasesTheEnergy) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 400, .height = 300});
  const auto [prior_disparity, energies] =
      FitNoisyGroundTruth(scene, {.plane_iterations = 10, .superpixel_side_px = 12}, 2);
  for (size_t i = 1; i < energies.size(); ++i) EXPECT_LE(energies[i], energies[i - 1]);
  EXPECT_LT(energies.back(), energies.front());
  int hole_count = 0;
  int correct_count = 0;
  for (int i = 0; i < 400 * 300; ++i) {
    if (!IsHole(i % 400, i / 400) || scene.visible[i] == 0) continue;
    ++hole_count;
    correct_count += std::abs(prior_disparity[i] / 16.0 - scene.disparity[i]) < 1 ? 1 : 0;
  }
  EXPECT_GT(correct_count, 0.8 * hole_count);
}

TEST(PlaneStage, DependsOnTheSeedButNotOnTheThreadCount) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 301, .height = 157});
  const std::vector<int16_t> expected = FitNoisyGroundTruth(scene, {.plane_iterations = 3}, 1).prior_disparity;
  EXPECT_EQ(FitNoisyGroundTruth(scene, {.plane_iterations = 3}, 4).prior_disparity, expected);
  EXPECT_NE(FitNoisyGroundTruth(scene, {.plane_iterations = 3, .plane_seed = 2}, 1).prior_disparity, expected);
}

TEST(PlaneStage, IsBitIdenticalOnEverySimdTarget) {
  for (const int width : {3, 67, 555}) {
    const SyntheticScene scene = RenderSyntheticScene({.width = width, .height = 91, .noise_stddev = 3});
    const FitResult expected = FitNoisyGroundTruth(scene, {.plane_iterations = 3}, 1, SimdTarget::kBaseline);
    for (const SimdTarget target : GetSupportedSimdTargets()) {
      SCOPED_TRACE(testing::Message() << GetSimdTargetName(target) << ", width " << width);
      const FitResult actual = FitNoisyGroundTruth(scene, {.plane_iterations = 3}, 1, target);
      EXPECT_EQ(actual.energies, expected.energies);
      EXPECT_EQ(actual.prior_disparity, expected.prior_disparity);
    }
  }
}

// The CPU back end reuses the first solve's features in the second solve, and the reference recomputes them.
TEST(PlaneStage, ReusedFeaturesEqualRecomputedFeatures) {
  Params params = PresetParams("accurate");
  params.num_disparities = 70;
  const auto match_scene = [&](Matcher& matcher, uint32_t seed) {
    const SyntheticScene scene = RenderSyntheticScene({.width = 90, .height = 40, .seed = seed});
    std::vector<int16_t> disparity(scene.left.size());
    matcher.Match(scene.Pair(), params, {{disparity.data(), scene.width, scene.height, 0, PixelFormat::kFixed16}});
    return disparity;
  };
  const auto cpu_matcher = MakeCpuMatcher(2);
  BackendMatcher reference_matcher(reference::MakeBackend());
  match_scene(*cpu_matcher, 1);
  EXPECT_EQ(match_scene(*cpu_matcher, 2), match_scene(reference_matcher, 2));
}

TEST(PlaneStage, SupportsAnyImageSize) {
  const auto matcher = MakeCpuMatcher(2);
  Random random(7, 0, 0);
  for (int trial = 0; trial < 40; ++trial) {
    const int width = 1 + random.DrawIndex(trial % 2 == 0 ? 6 : 600);
    const int height = 1 + random.DrawIndex(trial % 3 == 0 ? 3 : 40);
    Params params = PresetParams("accurate");
    params.min_disparity = random.DrawIndex(40) - 20;
    params.num_disparities = 1 + random.DrawIndex(30);
    params.superpixel_side_px = 4 + random.DrawIndex(trial < 30 ? 12 : 125);
    params.fill_holes = true;
    const SyntheticScene scene = RenderSyntheticScene({.width = width, .height = height, .noise_stddev = 20});
    std::vector<float> disparity(scene.left.size(), NAN);
    matcher->ReleaseMemory();
    matcher->Match(scene.Pair(), params, {{disparity.data(), width, height, 0, PixelFormat::kFloat32}});
    ASSERT_THAT(disparity, testing::Each(testing::AllOf(testing::Ge(params.min_disparity),
                                                        testing::Lt(params.min_disparity + *params.num_disparities))));
    EXPECT_LE(matcher->MemoryHeld().host_bytes, matcher->MemoryNeeded(scene.Pair(), params).host_bytes);
  }
}

}  // namespace
}  // namespace stereobp::planes
