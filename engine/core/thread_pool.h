// A work-stealing thread pool for the short parallel loops of one frame.
//
// A loop takes tens of microseconds, less than waking a thread, so workers spin between the loops of a ParallelRegion
// and sleep outside it. Each thread starts with its own contiguous range of tasks, which keeps the same rows in the
// same core's cache throughout the frame, and then steals tasks that other threads have not started. A worker that
// wakes late or is descheduled therefore delays nothing but a task that it has already started.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "stereobp/progress.h"

namespace stereobp {

class ThreadPool {
 public:
  // `thread_count` includes the thread that calls ParallelRegion::Run.
  explicit ThreadPool(int thread_count);
  ~ThreadPool();

  [[nodiscard]] int thread_count() const { return static_cast<int>(queues_.size()); }

 private:
  friend class ParallelRegion;

  using TaskFunction = void (*)(const void* context, int task, int thread);

  struct alignas(uint64_t) TaskRange {
    int32_t begin;
    int32_t end;
  };
  // One per thread. The owner pops tasks from the front, and other threads steal from the back.
  struct alignas(64) WorkQueue {
    std::atomic<TaskRange> pending{TaskRange{0, 0}};
    alignas(64) std::atomic<bool> is_sleeping = false;
    std::mutex mutex;
    std::condition_variable wakeup;
  };

  void RunTasks(int task_count, const void* context, TaskFunction function);
  void NotifyWorkers();
  static void WakeThread(WorkQueue& queue);
  template <class Predicate>
  static void SleepUntil(WorkQueue& queue, const Predicate& predicate);
  void DrainQueues(int thread);
  void RunClaimedTask(int task, int thread);
  void RunWorker(int thread);
  void StopWorkers();

  std::vector<WorkQueue> queues_;
  const void* context_ = nullptr;  // This and the next two are read only by a thread that has claimed a task.
  TaskFunction function_ = nullptr;
  ProgressMonitor* monitor_ = nullptr;
  std::atomic<bool> is_cancelled_ = false;  // A task of the current loop threw Cancelled.
  alignas(64) std::atomic<int> unfinished_task_count_ = 0;
  alignas(64) std::atomic<int> active_thread_count_ = 1;
  std::atomic<uint32_t> generation_ = 0;  // Incremented whenever there may be new work.
  std::atomic<bool> is_stopping_ = false;
  std::vector<std::thread> workers_;
};

// Keeps up to `max_threads` threads of a pool spinning during its lifetime. A pool has at most one region at a time.
class ParallelRegion {
 public:
  ParallelRegion(ThreadPool& pool, int max_threads);
  ~ParallelRegion();
  ParallelRegion(const ParallelRegion&) = delete;
  ParallelRegion& operator=(const ParallelRegion&) = delete;

  // Calls function(task, thread) for each task from 0 to task_count - 1, and returns when all calls have returned.
  // `thread` is below the pool's thread_count(). Each task reports to the caller's ProgressMonitor. If that
  // cancels, the remaining tasks are skipped and Run throws Cancelled. `function` must throw nothing else.
  template <class Function>
  void Run(int task_count, const Function& function) {
    pool_.RunTasks(task_count, &function, [](const void* context, int task, int thread) {
      (*static_cast<const Function*>(context))(task, thread);
    });
  }

 private:
  ThreadPool& pool_;
};

}  // namespace stereobp
