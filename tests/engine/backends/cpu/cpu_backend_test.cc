// The CPU back end equals the reference for every instruction set and for several thread counts.
#include "engine/backends/cpu/cpu_backend.h"

#include <gtest/gtest.h>

#include "stereobp/synthetic.h"
#include "tests/support/backend_comparison.h"

namespace stereobp::test {
namespace {

// The back ends are reused across cases, so each case runs on memory that contains stale data from the previous one.
class CpuBackendTest : public testing::Test {
 protected:
  CpuBackendTest() {
    for (const SimdTarget target : GetSupportedSimdTargets()) owned_backends_.push_back(cpu::MakeBackend(1, target));
    for (const int thread_count : {2, 5}) owned_backends_.push_back(cpu::MakeBackend(thread_count, SelectSimdTarget()));
    for (const auto& backend : owned_backends_) backends_.push_back(backend.get());
  }

  std::vector<std::unique_ptr<Backend>> owned_backends_;
  std::vector<Backend*> backends_;
};

TEST_F(CpuBackendTest, EqualsReferenceOnEdgeCases) {
  for (const MatchCase& match_case : MakeEdgeCases()) ExpectSameAsReference(backends_, match_case);
}

TEST_F(CpuBackendTest, EqualsReferenceWithLearnedCost) {
  for (const MatchCase& match_case : MakeLearnedEdgeCases()) ExpectSameAsReference(backends_, match_case);
}

TEST_F(CpuBackendTest, EqualsReferenceOnRandomCases) {
  for (uint32_t seed = 1; seed <= 60 && !HasFailure(); ++seed) {
    ExpectSameAsReference(backends_, MakeRandomCase(seed, 200, 140));
  }
}

TEST_F(CpuBackendTest, EqualsReferenceOnCostVolumes) {
  for (const MatchCase& match_case : MakeVolumeEdgeCases()) ExpectSameAsReference(backends_, match_case);
  for (uint32_t seed = 1; seed <= 80 && !HasFailure(); ++seed) {
    ExpectSameAsReference(backends_, MakeRandomVolumeCase(seed, 70, 20));
  }
}

TEST(CpuBackend, RecomputesFeaturesIfTheSecondRunNeedsMoreMemory) {
  const auto backend = cpu::MakeBackend(1, SelectSimdTarget());
  const auto estimate_bytes = [&](const FramePlan& plan) {
    return backend->EstimateMemory(plan, PixelFormat::kMono8).host_bytes;
  };
  FramePlan first_plan;
  FramePlan second_plan;
  // Memory is allocated in large pages, so only some sizes need an additional one.
  for (int height = 64; estimate_bytes(first_plan) == estimate_bytes(second_plan); ++height) {
    first_plan = second_plan = PlanFrame(300, height, {}, {0, 48});
    first_plan.validation = {};
  }
  const SyntheticScene scene = RenderSyntheticScene({.width = 300, .height = first_plan.levels[0].height});
  const auto run_plan = [&](const FramePlan& plan, bool reuse_features) {
    Image disparity(scene.Pair().Size(), PixelFormat::kFixed16);
    IterationLog iteration_log;
    backend->Run(plan, scene.Pair(), {disparity.mutable_view()}, {.reuse_features = reuse_features}, iteration_log);
    return disparity.ReleaseStorage();
  };
  run_plan(first_plan, false);
  const std::string reused = run_plan(second_plan, true);
  EXPECT_TRUE(reused == run_plan(second_plan, false));
}

}  // namespace
}  // namespace stereobp::test
