// A ProgressMonitor that cancels at a deterministic point of the computation.
#pragma once

#include <atomic>
#include <climits>

#include "stereobp/progress.h"

namespace stereobp::test {

struct CountingMonitor : ProgressMonitor {
  // Cancels after `max_count` reports.
  explicit CountingMonitor(int max_count = INT_MAX) : max_report_count(max_count) {}

  bool OnProgress() noexcept override { return report_count++ < max_report_count; }

  const int max_report_count;
  std::atomic<int> report_count = 0;
};

}  // namespace stereobp::test
