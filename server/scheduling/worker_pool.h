// Runs the scheduler's assignments: one worker thread per matcher, and a monitor thread that enforces deadlines and
// detects hung workers.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "server/base/clock.h"
#include "server/scheduling/matcher_set.h"
#include "server/scheduling/scheduler.h"
#include "stereobp/progress.h"

namespace stereobp::server {

// The stop reason of an orderly shutdown, as opposed to a failure.
inline constexpr const char* kShutdownReason = "the server is shutting down";

// A job that a worker can run. Unless it is cancelled while queued, a submitted task receives one of Run, OnExpired and
// OnAborted. If the pool interrupts it while it runs, it also receives OnExpired or OnAborted, on another thread. The
// pool holds no lock during these calls.
class Task : public Job, public ProgressMonitor {
 public:
  // Runs in a ProgressScope of this task. Returns an error message if `matcher` has failed permanently, which stops the
  // pool. If the task is preempted, it may throw Cancelled, and the task is then queued again.
  virtual std::optional<std::string> Run(Matcher& matcher, int thread_count) = 0;
  // Job::deadline passed while the task was queued or, if `has_started`, it ran for max_run_time.
  virtual void OnExpired(bool has_started) = 0;
  // The pool has stopped.
  virtual void OnAborted(const std::string& reason) = 0;

  // Makes the engine calls in Run throw Cancelled. Thread-safe.
  void Interrupt() { is_interrupted_ = true; }
  [[nodiscard]] bool is_interrupted() const { return is_interrupted_; }
  // Like Interrupt, but only for the current run.
  void SetPreempted(bool is_preempted) { is_preempted_ = is_preempted; }

  bool OnProgress() noexcept final {
    // The test keeps the cache line shared among the matcher's threads.
    if (!has_progress_.load(std::memory_order_relaxed)) has_progress_.store(true, std::memory_order_relaxed);
    return !is_interrupted_.load(std::memory_order_relaxed) && !is_preempted_.load(std::memory_order_relaxed);
  }
  // Returns whether OnProgress was called since the previous call.
  bool ConsumeProgress() { return has_progress_.exchange(false, std::memory_order_relaxed); }

  std::optional<Seconds> max_run_time;

 private:
  std::atomic<bool> is_interrupted_ = false;
  std::atomic<bool> is_preempted_ = false;
  std::atomic<bool> has_progress_ = false;
};

struct WorkerPoolOptions {
  MemoryUse memory_budget = {SIZE_MAX, SIZE_MAX};
  // A worker is hung when its task has reported no progress for this long.
  Seconds hang_timeout = Seconds(30);
};

struct WorkerPoolStats {
  int queued_count = 0;
  int running_count = 0;
  MemoryUse memory;
};

// Thread-safe. The queue is unbounded, so callers must apply backpressure. A failed matcher or a hung worker stops the
// pool permanently: it aborts the queued tasks and rejects new ones.
class WorkerPool {
 public:
  WorkerPool(MatcherSet matcher_set, const WorkerPoolOptions& options);
  // Calls Stop, and waits for the running tasks to return.
  ~WorkerPool();

  // Returns false, without calling any method of `task`, if the pool has stopped.
  [[nodiscard]] bool SubmitTask(const std::shared_ptr<Task>& task);
  // Returns true if `task` was still queued. None of its methods is then called.
  bool CancelQueuedTask(const Task& task);
  // Aborts all queued tasks, interrupts and aborts the running ones, and rejects new ones.
  void Stop(const std::string& reason);

  // Returns the first reason for which the pool stopped, or nullopt if it has not stopped.
  [[nodiscard]] std::optional<std::string> GetStopReason() const;
  [[nodiscard]] WorkerPoolStats GetStats() const;
  // A worker may be using this matcher concurrently, so only Matcher::MemoryNeeded may be called on it.
  [[nodiscard]] const Matcher& GetMatcherForEstimates() const { return *workers_.front().matcher; }

 private:
  struct Worker {
    std::unique_ptr<Matcher> matcher;
    std::condition_variable condition;
    std::shared_ptr<Task> task;  // Set from the assignment until Task::Run returns.
    int thread_count = 1;
    Clock::time_point run_deadline = kInfiniteFuture;
    Seconds time_without_progress = {};
    // Set only while the worker is idle. Any worker may then release the matcher's memory under `release_mutex`.
    std::atomic<bool> is_release_requested = false;
    std::mutex release_mutex;
    std::thread thread;
  };

  void RunWorker(int worker_index);
  void RunMonitor();
  // Returns when every requested release is complete. Freeing GPU memory waits for the whole device, which may be hung,
  // so this must be called without `mutex_`.
  void ReleaseRequestedMemory();

  // These require `mutex_`. Those that take `lock` release it while they call tasks.
  void DispatchTasks();
  void StopAndAbortQueuedTasks(std::unique_lock<std::mutex>& lock, const std::string& reason);
  // `elapsed_time` is the time since the previous call.
  void DetectHungWorkers(std::unique_lock<std::mutex>& lock, Seconds elapsed_time);
  void ExpireRunningTasks(std::unique_lock<std::mutex>& lock, Clock::time_point now);
  // Interrupts the task of `worker`, if it has one, and calls notify(task).
  template <class Function>
  static void InterruptTask(std::unique_lock<std::mutex>& lock, Worker& worker, const Function& notify);

  const Seconds hang_timeout_;
  mutable std::mutex mutex_;
  Scheduler scheduler_;
  std::deque<Worker> workers_;
  std::optional<std::string> stop_reason_;
  bool is_exiting_ = false;
  std::condition_variable monitor_condition_;
  Clock::time_point monitor_wakeup_time_ = kInfiniteFuture;
  std::thread monitor_thread_;
};

}  // namespace stereobp::server
