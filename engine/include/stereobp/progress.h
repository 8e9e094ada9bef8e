// Cancellation and progress reporting for Matcher::Match and ProcessFrame.
//
//   struct StopFlag : stereobp::ProgressMonitor {
//     bool OnProgress() noexcept override { return !is_set; }
//     std::atomic<bool> is_set = false;
//   } stop_flag;
//   const stereobp::ProgressScope scope(&stop_flag);
//   matcher->Match(pair, params, outputs);  // Throws Cancelled soon after another thread sets stop_flag.is_set.
#pragma once

#include <stdexcept>

namespace stereobp {

// A ProgressMonitor stopped the computation. The outputs have unspecified contents, and the matcher remains usable. A
// StreamHistory remains usable too, but may have lost its previous frame.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("the frame was cancelled while it was running") {}
};

class ProgressMonitor {
 public:
  virtual ~ProgressMonitor() = default;

  // Called between units of work, up to millions of times per second and concurrently from all of a matcher's threads.
  // Returns false to cancel the computation.
  virtual bool OnProgress() noexcept = 0;
};

// During its lifetime, the engine calls of the current thread report to `monitor`, which may be null. Scopes nest.
class ProgressScope {
 public:
  explicit ProgressScope(ProgressMonitor* monitor);
  ~ProgressScope();
  ProgressScope(const ProgressScope&) = delete;
  ProgressScope& operator=(const ProgressScope&) = delete;

  // Returns the monitor of the current thread's innermost scope, or null.
  static ProgressMonitor* GetCurrentMonitor();

 private:
  ProgressMonitor* const outer_monitor_;
};

// Calls the current thread's monitor, if any, and throws Cancelled if it returns false. The thread pool calls this
// before each task, so only a serial loop or a task that can take tens of milliseconds has to call it.
void ReportProgress();

}  // namespace stereobp
