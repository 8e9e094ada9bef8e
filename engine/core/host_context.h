// The resources of a stage that runs on the host, whichever back end does the matching.
#pragma once

#include <algorithm>
#include <cstddef>

#include "engine/core/simd.h"
#include "engine/core/thread_pool.h"

namespace stereobp {

// A stage's result must not depend on the thread count or the SIMD target.
struct HostContext {
  ParallelRegion& region;
  int thread_count = 1;          // Exceeds every thread index that `region` passes to a task.
  std::byte* scratch = nullptr;  // Cache-aligned, of the size that the stage requested, with unspecified contents.
  SimdTarget simd_target = SimdTarget::kBaseline;

  // Calls function(row, thread) in parallel for each row from 0 to row_count - 1.
  template <class Function>
  void ForEachRow(int row_count, const Function& function) const {
    constexpr int kRowsPerTask = 4;
    region.Run((row_count + kRowsPerTask - 1) / kRowsPerTask, [&](int task, int thread) {
      const int end = std::min((task + 1) * kRowsPerTask, row_count);
      for (int row = task * kRowsPerTask; row < end; ++row) {
        if (row % kRowsPerTask != 0) ReportProgress();
        function(row, thread);
      }
    });
  }
};

}  // namespace stereobp
