// Tests that the self-check detects a faulty back end and names the step that differs.
#include "engine/matcher/backend_check.h"

#include <gmock/gmock.h>

#include <memory>

#include "engine/backends/cpu/cpu_backend.h"
#include "stereobp/errors.h"

namespace stereobp {
namespace {

// The CPU back end, with a modification of each plan before it is run.
class FaultyBackend final : public Backend {
 public:
  using PlanModifier = void (*)(FramePlan& plan, bool is_traced);

  explicit FaultyBackend(PlanModifier modify_plan) : modify_plan_(modify_plan) {}

  void Run(const FramePlan& plan, const StereoPair& pair, const RunOutputs& outputs, const RunOptions& options,
           IterationLog& iteration_log) override {
    FramePlan modified_plan = plan;
    modify_plan_(modified_plan, options.trace != nullptr);
    backend_->Run(modified_plan, pair, outputs, options, iteration_log);
  }
  [[nodiscard]] MemoryUse EstimateMemory(const FramePlan& /*plan*/, PixelFormat /*input_format*/) const override {
    return {};
  }
  [[nodiscard]] MemoryUse EstimateRectificationMemory(const StereoPair& /*pair*/) const override { return {}; }
  [[nodiscard]] MemoryUse GetAllocatedMemory() const override { return {}; }
  void ReleaseMemory() override {}
  [[nodiscard]] std::string GetDescription() const override { return "GPU 9"; }
  [[nodiscard]] ThreadPool& thread_pool() override { return backend_->thread_pool(); }
  [[nodiscard]] SimdTarget simd_target() const override { return backend_->simd_target(); }

 private:
  PlanModifier modify_plan_;
  std::unique_ptr<Backend> backend_ = cpu::MakeBackend(1, SelectSimdTarget());
};

TEST(BackendCheck, SelfCheckNamesFirstMismatch) {
  const auto expect_mismatch = [](const char* location, FaultyBackend::PlanModifier modify_plan) {
    FaultyBackend backend(modify_plan);
    EXPECT_THAT(
        [&] { RunSelfCheck(backend, *cpu::MakeBackend(1, SelectSimdTarget())); },
        testing::ThrowsMessage<DeviceError>(testing::AllOf(testing::StartsWith("GPU 9"), testing::EndsWith(location))));
  };
  expect_mismatch("level 0 solve", [](FramePlan& plan, bool) { plan.levels[0].border_weight = 0; });
  expect_mismatch("level 0 speckles", [](FramePlan& plan, bool) { plan.levels[0].speckle_area = 2; });
  expect_mismatch("level 0 validate", [](FramePlan& plan, bool) { plan.validation.lag_count = 0; });
  expect_mismatch("level 0 validate", [](FramePlan& plan, bool) { plan.validation.min_correlation = 1; });
  expect_mismatch("level 0 validate", [](FramePlan& plan, bool) { plan.validation.min_confidence = 0; });
  expect_mismatch("level 0 seeds", [](FramePlan& plan, bool) { plan.levels[0].uses_seeds = false; });
  expect_mismatch("the output", [](FramePlan& plan, bool) { plan.fill_holes = true; });
  expect_mismatch("an untraced run", [](FramePlan& plan, bool is_traced) { plan.fill_holes = !is_traced; });
}

}  // namespace
}  // namespace stereobp
