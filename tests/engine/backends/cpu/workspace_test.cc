#include "engine/backends/cpu/workspace.h"

#include <gtest/gtest.h>

#include "tests/support/backend_comparison.h"

namespace stereobp::cpu {
namespace {

// For a small image, the arena's size rounding would hide an array that the size computation omits.
TEST(Workspace, ComputedSizeEqualsAllocatedSizeForEverySchedule) {
  constexpr int kThreadCount = 3;
  constexpr SimdTarget kTarget = SimdTarget::kAvx512;
  for (uint32_t seed = 1; seed <= 60; ++seed) {
    const FramePlan plan = PlanFrame(70, 20, test::MakeRandomVolumeCase(seed, 1, 1).params, {0, 40});
    const size_t computed_bytes = Workspace(plan, kThreadCount, kTarget, nullptr).size_bytes();
    Arena arena;
    EXPECT_EQ(Workspace(plan, kThreadCount, kTarget, arena.Reserve(2 * computed_bytes)).size_bytes(), computed_bytes)
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace stereobp::cpu
