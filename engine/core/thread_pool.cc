#include "engine/core/thread_pool.h"

#include <hwy/cache_control.h>
#include <sched.h>

#include <algorithm>
#include <chrono>

#include "stereobp/matcher.h"

namespace stereobp {
namespace {

// About the duration of the longest task. If a wait takes longer, the awaited thread has probably been descheduled and
// may need this core. Sleeping frees the core; yielding would give other processes a full time slice in every loop.
constexpr std::chrono::microseconds kSpinTimeout{120};

// Returns whether predicate() became true within kSpinTimeout.
template <class Predicate>
bool SpinUntil(const Predicate& predicate) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + kSpinTimeout;
  while (!predicate()) {
    if (Clock::now() > deadline) return false;
    hwy::Pause();
  }
  return true;
}

}  // namespace

int AvailableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

ThreadPool::ThreadPool(int thread_count) : queues_(thread_count) {
  try {
    for (int thread = 1; thread < thread_count; ++thread) workers_.emplace_back([this, thread] { RunWorker(thread); });
  } catch (...) {
    StopWorkers();
    throw;
  }
}

ThreadPool::~ThreadPool() { StopWorkers(); }

void ThreadPool::StopWorkers() {
  is_stopping_ = true;
  for (WorkQueue& queue : queues_) WakeThread(queue);
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::NotifyWorkers() {
  ++generation_;
  for (int thread = 1; thread < active_thread_count_; ++thread) WakeThread(queues_[thread]);
}

void ThreadPool::WakeThread(WorkQueue& queue) {
  if (!queue.is_sleeping) return;
  {
    // Prevents a lost wakeup between the sleeping thread's predicate check and its wait.
    const std::lock_guard lock(queue.mutex);
  }
  queue.wakeup.notify_one();
}

template <class Predicate>
void ThreadPool::SleepUntil(WorkQueue& queue, const Predicate& predicate) {
  std::unique_lock lock(queue.mutex);
  queue.is_sleeping = true;
  queue.wakeup.wait(lock, predicate);
  queue.is_sleeping = false;
}

void ThreadPool::RunTasks(int task_count, const void* context, TaskFunction function) {
  const int used_thread_count = std::min(active_thread_count_.load(std::memory_order_relaxed), task_count);
  if (used_thread_count <= 1) {
    for (int task = 0; task < task_count; ++task) {
      ReportProgress();
      function(context, task, 0);
    }
    return;
  }
  context_ = context;
  function_ = function;
  monitor_ = ProgressScope::GetCurrentMonitor();
  is_cancelled_.store(false, std::memory_order_relaxed);
  unfinished_task_count_.store(task_count, std::memory_order_relaxed);
  for (int thread = 0; thread < used_thread_count; ++thread) {
    const TaskRange range{task_count * thread / used_thread_count, task_count * (thread + 1) / used_thread_count};
    queues_[thread].pending.store(range, std::memory_order_release);
  }
  NotifyWorkers();
  DrainQueues(0);
  const auto is_finished = [&] { return unfinished_task_count_ == 0; };
  if (!SpinUntil(is_finished)) SleepUntil(queues_[0], is_finished);
  if (is_cancelled_.load(std::memory_order_relaxed)) throw Cancelled();
}

void ThreadPool::RunClaimedTask(int task, int thread) {
  if (is_cancelled_.load(std::memory_order_relaxed)) return;
  const ProgressScope scope(monitor_);
  try {
    ReportProgress();
    function_(context_, task, thread);
  } catch (const Cancelled&) {
    is_cancelled_.store(true, std::memory_order_relaxed);
  }
}

// Runs the tasks of the thread's own queue, and then steals from each other queue in turn.
void ThreadPool::DrainQueues(int thread) {
  int finished_count = 0;
  for (int offset = 0; offset < thread_count(); ++offset) {
    const bool is_own_queue = offset == 0;
    std::atomic<TaskRange>& pending = queues_[(thread + offset) % thread_count()].pending;
    for (TaskRange range = pending.load(std::memory_order_relaxed); range.begin < range.end;) {
      const TaskRange remaining =
          is_own_queue ? TaskRange{range.begin + 1, range.end} : TaskRange{range.begin, range.end - 1};
      if (!pending.compare_exchange_weak(range, remaining, std::memory_order_acquire, std::memory_order_relaxed)) {
        continue;
      }
      RunClaimedTask(is_own_queue ? range.begin : remaining.end, thread);
      ++finished_count;
      range = remaining;
    }
  }
  if (finished_count > 0 && unfinished_task_count_.fetch_sub(finished_count) == finished_count) WakeThread(queues_[0]);
}

void ThreadPool::RunWorker(int thread) {
  for (uint32_t seen_generation = 0;;) {
    const auto is_active = [&] { return thread < active_thread_count_; };
    const auto is_notified = [&] { return is_stopping_ || (generation_ != seen_generation && is_active()); };
    SpinUntil([&] { return is_notified() || !is_active(); });
    if (!is_notified()) SleepUntil(queues_[thread], is_notified);
    if (is_stopping_) return;
    seen_generation = generation_;
    DrainQueues(thread);
  }
}

ParallelRegion::ParallelRegion(ThreadPool& pool, int max_threads) : pool_(pool) {
  pool.active_thread_count_ = std::clamp(max_threads, 1, pool.thread_count());
  pool.NotifyWorkers();
}

ParallelRegion::~ParallelRegion() { pool_.active_thread_count_ = 1; }

}  // namespace stereobp
