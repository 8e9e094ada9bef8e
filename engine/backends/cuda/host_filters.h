// Runs the preprocessing steps that have no kernel: downloads both views, filters them on the host, and uploads the
// result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/backends/cuda/device_view.h"
#include "engine/core/arena.h"
#include "engine/core/simd.h"
#include "engine/core/thread_pool.h"
#include "engine/plan/steps.h"

namespace stereobp::cuda {

class HostFilters {
 public:
  // `thread_pool` must outlive this object.
  HostFilters(ThreadPool& thread_pool, SimdTarget simd_target) : thread_pool_(thread_pool), simd_target_(simd_target) {}

  static bool HandlesStep(const FramePlan& plan, Step step) {
    return step.stage == Stage::kCompensate || (step.stage == Stage::kEdges && plan.filters.HasHostEdgeFilter());
  }

  // Synchronizes `stream` and runs a step for which HandlesStep is true. `gray_views` and `results` are stacked views,
  // and may be the same. `max_threads` is as in RunOptions.
  void RunStep(cudaStream_t stream, const FramePlan& plan, Step step, DeviceView<uint16_t> gray_views,
               DeviceView<uint16_t> results, std::optional<int> max_threads);

  // The host memory that RunStep requires for `plan`. Thread-safe.
  [[nodiscard]] size_t EstimateMemoryBytes(const FramePlan& plan) const;
  [[nodiscard]] size_t allocated_bytes() const { return arena_.size(); }
  void ReleaseMemory() { arena_.Release(); }

 private:
  ThreadPool& thread_pool_;
  SimdTarget simd_target_;
  Arena arena_;
};

}  // namespace stereobp::cuda
