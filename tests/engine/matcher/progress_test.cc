#include "stereobp/progress.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "stereobp/matcher.h"
#include "stereobp/synthetic.h"
#include "tests/support/counting_monitor.h"

namespace stereobp {
namespace {

// Each preset, and each cost-volume solver with each schedule that it supports.
std::vector<std::pair<std::string, Params>> ListSolverParams() {
  std::vector<std::pair<std::string, Params>> cases;
  for (const Preset& preset : Presets()) cases.emplace_back(preset.name, preset.params);
  for (const auto& [inference, schedule] : {std::pair{Inference::kMinSum, Schedule::kSweeps},
                                            {Inference::kMinSum, Schedule::kSynchronous},
                                            {Inference::kSumProduct, Schedule::kSweeps},
                                            {Inference::kSumProduct, Schedule::kCheckerboard},
                                            {Inference::kTrws, Schedule::kSweeps}}) {
    cases.emplace_back("inference " + std::to_string(std::to_underlying(inference)) + ", schedule " +
                           std::to_string(std::to_underlying(schedule)),
                       Params{.num_disparities = 16, .schedule = schedule, .inference = inference, .iterations = 3});
  }
  return cases;
}

std::vector<int16_t> MatchWithMonitor(Matcher& matcher, const SyntheticScene& scene, const Params& params,
                                      ProgressMonitor* monitor, StreamHistory* history = nullptr) {
  std::vector<int16_t> disparity(scene.left.size());
  const ProgressScope scope(monitor);
  matcher.Match(scene.Pair(), params, {{disparity.data(), scene.width, scene.height, 0, PixelFormat::kFixed16}},
                {.history = history});
  return disparity;
}

TEST(Progress, EverySolverStopsAtOnceAndLeavesMatcherUsable) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 96, .height = 48, .range = {0, 16}});
  for (const int thread_count : {1, 3}) {
    const auto matcher = MakeCpuMatcher(thread_count);
    for (const auto& [name, params] : ListSolverParams()) {
      SCOPED_TRACE(name);
      test::CountingMonitor unlimited;
      const std::vector<int16_t> expected = MatchWithMonitor(*matcher, scene, params, &unlimited);
      for (int quarter = 0; quarter < 4; ++quarter) {
        const int max_count = unlimited.report_count * quarter / 4;
        test::CountingMonitor monitor(max_count);
        EXPECT_THROW(MatchWithMonitor(*matcher, scene, params, &monitor), Cancelled);
        EXPECT_LE(monitor.report_count, max_count + thread_count);
      }
      EXPECT_EQ(MatchWithMonitor(*matcher, scene, params, nullptr), expected);
    }
  }
}

TEST(Progress, SerialSolverReportsWithinEachIteration) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 96, .height = 16, .range = {0, 8}});
  const auto count_reports = [&](int iteration_count) -> int {
    test::CountingMonitor monitor;
    MatchWithMonitor(*MakeCpuMatcher(1), scene,
                     {.num_disparities = 8,
                      .schedule = Schedule::kSweeps,
                      .inference = Inference::kTrws,
                      .iterations = iteration_count},
                     &monitor);
    return monitor.report_count;
  };
  EXPECT_GE(count_reports(2) - count_reports(1), scene.width);
}

TEST(Progress, CancelledTemporalFrameLeavesNoPartialHistory) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 96, .height = 48, .range = {0, 16}});
  const auto matcher = MakeCpuMatcher(1);
  const Params params{.temporal = true};
  StreamHistory history;
  test::CountingMonitor unlimited;
  const std::vector<int16_t> first_result = MatchWithMonitor(*matcher, scene, params, &unlimited, &history);
  test::CountingMonitor monitor(unlimited.report_count - 1);
  EXPECT_THROW(MatchWithMonitor(*matcher, scene, params, &monitor, &history), Cancelled);
  EXPECT_EQ(MatchWithMonitor(*matcher, scene, params, nullptr, &history), first_result);
}

}  // namespace
}  // namespace stereobp
