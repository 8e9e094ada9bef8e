#include "engine/backends/cpu/cpu_backend.h"

#include <format>
#include <string>

#include "engine/backends/cpu/runner.h"
#include "engine/core/arena.h"

namespace stereobp::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  CpuBackend(int thread_count, SimdTarget target) : target_(target), thread_pool_(thread_count) {}

  void Run(const FramePlan& plan, const StereoPair& pair, const RunOutputs& outputs, const RunOptions& options,
           IterationLog& iteration_log) override {
    ParallelRegion region(thread_pool_, options.max_threads.value_or(thread_pool_.thread_count()));
    const size_t required_bytes = ComputeWorkspaceBytes(plan) + RawChannels(pair, nullptr).size_bytes();
    // An arena that grows loses its contents.
    const bool reuses_features = options.reuse_features && required_bytes <= arena_.size();
    std::byte* const memory = arena_.Reserve(required_bytes);
    Workspace workspace(plan, thread_pool_.thread_count(), target_, memory);
    Runner runner(target_, region, workspace, plan, pair, outputs, options, iteration_log);
    ForEachStep(plan, [&](Step step) {
      if (reuses_features && step.stage == Stage::kFeatures) return;
      runner.RunStep(step);
      if (options.trace != nullptr) options.trace->push_back(runner.TakeSnapshot());
    });
  }

  [[nodiscard]] MemoryUse EstimateMemory(const FramePlan& plan, PixelFormat /*input_format*/) const override {
    return {.host_bytes = Arena::RoundUpSize(ComputeWorkspaceBytes(plan))};
  }

  [[nodiscard]] MemoryUse EstimateRectificationMemory(const StereoPair& pair) const override {
    return {.host_bytes = Arena::RoundUpSize(RawChannels(pair, nullptr).size_bytes())};
  }

  [[nodiscard]] MemoryUse GetAllocatedMemory() const override { return {.host_bytes = arena_.size()}; }
  void ReleaseMemory() override { arena_.Release(); }

  [[nodiscard]] std::string GetDescription() const override {
    const int thread_count = thread_pool_.thread_count();
    return std::format("{}, {} {}", GetSimdTargetName(target_), thread_count, thread_count == 1 ? "thread" : "threads");
  }

  [[nodiscard]] ThreadPool& thread_pool() override { return thread_pool_; }
  [[nodiscard]] SimdTarget simd_target() const override { return target_; }

 private:
  [[nodiscard]] size_t ComputeWorkspaceBytes(const FramePlan& plan) const {
    return Workspace(plan, thread_pool_.thread_count(), target_, nullptr).size_bytes();
  }

  SimdTarget target_;
  Arena arena_;
  ThreadPool thread_pool_;
};

}  // namespace

std::unique_ptr<Backend> MakeBackend(int thread_count, SimdTarget target) {
  return std::make_unique<CpuBackend>(thread_count, target);
}

}  // namespace stereobp::cpu
