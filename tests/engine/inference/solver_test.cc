// Tests the properties that TRW-S, sum-product and mean field have in common.
#include "engine/inference/solver.h"

#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "stereobp/synthetic.h"
#include "tests/engine/inference/grid_problem.h"

namespace stereobp::test {
namespace {

constexpr std::array kHostInferences = {Inference::kTrws, Inference::kSumProduct, Inference::kMeanField};

TEST(HostSolver, MinimizesDataTermWithZeroIterations) {
  for (const Inference inference : kHostInferences) {
    GridProblem problem(inference, 2, 1, 4, 1);
    problem.plan.subpixel = true;
    // The first pixel's subpixel minimum is at label 1.25. The second pixel has a tie between labels 0 and 3.
    std::ranges::copy(std::array{500, 100, 300, 900}, &problem.costs[0]);
    std::ranges::copy(std::array{7, 8, 9, 7}, &problem.costs[problem.label_pitch]);
    EXPECT_THAT(problem.Solve(0).labels, testing::ElementsAre(20, 0));
  }
}

TEST(HostSolver, ResultIsIndependentOfThreadCountAndSimdTarget) {
  for (uint32_t seed = 0; seed < 18; ++seed) {
    SCOPED_TRACE(seed);
    GridProblem problem(kHostInferences[seed % 3], 1 + seed * 5 % 37, 1 + seed * 11 % 53, 1 + seed * 7 % 34, seed);
    problem.plan.subpixel = true;
    if (problem.plan.inference == Inference::kSumProduct) problem.plan.schedule = static_cast<Schedule>(2 + seed / 6);
    const GridResult expected = problem.Solve(3);
    const GridResult actual = problem.Solve(3, /*thread_count=*/3, SimdTarget::kBaseline);
    EXPECT_EQ(actual.labels, expected.labels);
    EXPECT_EQ(actual.confidence, expected.confidence);
    EXPECT_EQ(actual.reports.back().energy, expected.reports.back().energy);
    EXPECT_EQ(actual.reports.back().lower_bound, expected.reports.back().lower_bound);
  }
}

TEST(HostSolver, MatchesSyntheticSceneAndStopsOnConvergence) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 160, .height = 100, .range = {0, 16}, .noise_stddev = 2});
  std::vector<float> disparity(scene.left.size());
  const auto matcher = MakeCpuMatcher(2);
  for (const Inference inference : kHostInferences) {
    SCOPED_TRACE(static_cast<int>(inference));
    Params params = PresetParams("crf");
    params.inference = inference;
    params.schedule = inference == Inference::kMeanField ? Schedule::kSynchronous : Schedule::kSweeps;
    params.num_disparities = 16;
    params.iterations = 100;
    params.convergence_percent = 0.2;
    params.report_iterations = true;
    const MatchSummary summary =
        matcher->Match(scene.Pair(), params, {{disparity.data(), scene.width, scene.height, 0, PixelFormat::kFloat32}});
    EXPECT_THAT(summary.iterations.size(), testing::AllOf(testing::Ge(2), testing::Lt(40)));
    EXPECT_LT(summary.iterations.back().energy, summary.iterations.front().energy);
    EXPECT_LE(matcher->MemoryHeld().host_bytes, matcher->MemoryNeeded(scene.Pair(), params).host_bytes);
    matcher->ReleaseMemory();
    int bad_pixel_count = 0;
    for (size_t i = 0; i < disparity.size(); ++i) {
      bad_pixel_count += scene.visible[i] != 0 && std::abs(disparity[i] - scene.disparity[i]) > 1 ? 1 : 0;
    }
    // With the data term alone, a third of the pixels are bad. Mean field's wide kernels flatten the slanted ground.
    EXPECT_LT(bad_pixel_count, (inference == Inference::kMeanField ? 0.12 : 0.03) * disparity.size());
  }
}

}  // namespace
}  // namespace stereobp::test
