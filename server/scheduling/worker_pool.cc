#include "server/scheduling/worker_pool.h"

#include <algorithm>
#include <format>
#include <utility>
#include <vector>

namespace stereobp::server {
namespace {

constexpr Seconds kMonitorPeriod{0.05};

}  // namespace

template <class Function>
void WorkerPool::InterruptTask(std::unique_lock<std::mutex>& lock, Worker& worker, const Function& notify) {
  if (!worker.task) return;
  worker.run_deadline = kInfiniteFuture;
  std::shared_ptr<Task> task = worker.task;
  task->Interrupt();
  lock.unlock();
  notify(*std::exchange(task, nullptr));
  lock.lock();
}

WorkerPool::WorkerPool(MatcherSet matcher_set, const WorkerPoolOptions& options)
    : hang_timeout_(options.hang_timeout),
      scheduler_(matcher_set.worker_specs, matcher_set.core_count, options.memory_budget) {
  for (std::unique_ptr<Matcher>& matcher : matcher_set.matchers) workers_.emplace_back().matcher = std::move(matcher);
  for (size_t i = 0; i < workers_.size(); ++i) workers_[i].thread = std::thread(&WorkerPool::RunWorker, this, i);
  monitor_thread_ = std::thread(&WorkerPool::RunMonitor, this);
}

WorkerPool::~WorkerPool() {
  Stop(kShutdownReason);
  {
    const std::scoped_lock lock(mutex_);
    is_exiting_ = true;
  }
  monitor_condition_.notify_one();
  monitor_thread_.join();
  for (Worker& worker : workers_) {
    worker.condition.notify_one();
    worker.thread.join();
  }
}

bool WorkerPool::SubmitTask(const std::shared_ptr<Task>& task) {
  const std::scoped_lock lock(mutex_);
  if (stop_reason_) return false;
  scheduler_.AddJob(task);
  DispatchTasks();
  if (task->deadline < monitor_wakeup_time_) monitor_condition_.notify_one();
  return true;
}

bool WorkerPool::CancelQueuedTask(const Task& task) {
  const std::scoped_lock lock(mutex_);
  return scheduler_.RemoveJob(task);
}

void WorkerPool::Stop(const std::string& reason) {
  std::unique_lock lock(mutex_);
  StopAndAbortQueuedTasks(lock, reason);
  for (Worker& worker : workers_) InterruptTask(lock, worker, [&](Task& task) { task.OnAborted(reason); });
}

std::optional<std::string> WorkerPool::GetStopReason() const {
  const std::scoped_lock lock(mutex_);
  return stop_reason_;
}

WorkerPoolStats WorkerPool::GetStats() const {
  const std::scoped_lock lock(mutex_);
  return {.queued_count = scheduler_.queued_count(),
          .running_count = scheduler_.CountRunningJobs(),
          .memory = scheduler_.GetMemoryInUse()};
}

void WorkerPool::RunWorker(int worker_index) {
  Worker& worker = workers_[worker_index];
  std::unique_lock lock(mutex_);
  while (true) {
    worker.condition.wait(lock, [&] { return worker.task || is_exiting_; });
    if (!worker.task) return;
    lock.unlock();
    ReleaseRequestedMemory();
    std::optional<std::string> fatal_error;
    bool was_preempted = false;
    try {
      const ProgressScope scope(worker.task.get());
      fatal_error = worker.task->Run(*worker.matcher, worker.thread_count);
    } catch (const Cancelled&) {
      was_preempted = true;
    }
    const MemoryUse retained_memory = fatal_error ? MemoryUse{} : worker.matcher->MemoryHeld();
    lock.lock();
    if (fatal_error) StopAndAbortQueuedTasks(lock, "a device failed: " + *fatal_error);
    if (was_preempted && stop_reason_) {
      InterruptTask(lock, worker, [reason = *stop_reason_](Task& task) { task.OnAborted(reason); });
    }
    if (was_preempted && !worker.task->is_interrupted()) {
      worker.task->SetPreempted(false);
      scheduler_.RequeueJob(worker_index, retained_memory, Clock::now());
    } else {
      scheduler_.FinishJob(worker_index, retained_memory, Clock::now());
    }
    worker.task.reset();
    worker.run_deadline = kInfiniteFuture;
    // Under load this selects the same worker again, which continues without sleeping and with a warm cache.
    DispatchTasks();
  }
}

void WorkerPool::ReleaseRequestedMemory() {
  for (Worker& worker : workers_) {
    const std::scoped_lock lock(worker.release_mutex);
    if (worker.is_release_requested.exchange(false)) worker.matcher->ReleaseMemory();
  }
}

void WorkerPool::RunMonitor() {
  std::unique_lock lock(mutex_);
  while (!is_exiting_) {
    const Clock::time_point wait_start_time = Clock::now();
    monitor_wakeup_time_ = std::min(AddDuration(wait_start_time, kMonitorPeriod), scheduler_.GetEarliestDeadline());
    for (const Worker& worker : workers_) monitor_wakeup_time_ = std::min(monitor_wakeup_time_, worker.run_deadline);
    monitor_condition_.wait_until(lock, monitor_wakeup_time_);
    const Clock::time_point now = Clock::now();
    // A longer wait means that the whole process was suspended, which is not a hang.
    DetectHungWorkers(lock, std::min<Seconds>(now - wait_start_time, 2 * kMonitorPeriod));
    ExpireRunningTasks(lock, now);
    std::vector<std::shared_ptr<Job>> expired = scheduler_.RemoveExpiredJobs(now);
    DispatchTasks();  // A running job may have become long, which allows a short job to oversubscribe.
    lock.unlock();
    for (const std::shared_ptr<Job>& job : std::exchange(expired, {})) {
      static_cast<Task&>(*job).OnExpired(/*has_started=*/false);
    }
    lock.lock();
  }
}

void WorkerPool::DispatchTasks() {
  const Clock::time_point now = Clock::now();
  while (const std::optional<Assignment> assignment = scheduler_.AssignNextJob(now)) {
    for (Worker& other : workers_) {
      if (assignment->release_idle_memory && !other.task) other.is_release_requested = true;
    }
    Worker& worker = workers_[assignment->worker_index];
    worker.task = std::static_pointer_cast<Task>(assignment->job);
    worker.thread_count = assignment->thread_count;
    worker.time_without_progress = {};
    if (worker.task->max_run_time) worker.run_deadline = AddDuration(now, *worker.task->max_run_time);
    if (worker.run_deadline < monitor_wakeup_time_) monitor_condition_.notify_one();
    worker.condition.notify_one();
  }
  if (const std::optional<int> index = scheduler_.SelectWorkerToPreempt(now)) workers_[*index].task->SetPreempted(true);
}

void WorkerPool::StopAndAbortQueuedTasks(std::unique_lock<std::mutex>& lock, const std::string& reason) {
  if (!stop_reason_) stop_reason_ = reason;
  std::vector<std::shared_ptr<Job>> queued = scheduler_.RemoveExpiredJobs(kInfiniteFuture);
  lock.unlock();
  for (const std::shared_ptr<Job>& job : std::exchange(queued, {})) static_cast<Task&>(*job).OnAborted(reason);
  lock.lock();
}

void WorkerPool::DetectHungWorkers(std::unique_lock<std::mutex>& lock, Seconds elapsed_time) {
  for (size_t i = 0; i < workers_.size(); ++i) {
    Worker& worker = workers_[i];
    if (!worker.task) continue;
    const Seconds previous_time = worker.time_without_progress;
    worker.time_without_progress = worker.task->ConsumeProgress() ? Seconds(0) : previous_time + elapsed_time;
    if (previous_time >= hang_timeout_ || worker.time_without_progress < hang_timeout_) continue;
    const std::string reason = std::format(
        "a worker is hung: worker {} has made no progress for {} s (--hang-timeout) on a frame with work {}", i,
        hang_timeout_.count(), worker.task->work);
    if (!stop_reason_) stop_reason_ = reason;
    InterruptTask(lock, worker, [&](Task& task) { task.OnAborted(reason); });
    StopAndAbortQueuedTasks(lock, reason);
  }
}

void WorkerPool::ExpireRunningTasks(std::unique_lock<std::mutex>& lock, Clock::time_point now) {
  for (Worker& worker : workers_) {
    if (worker.run_deadline > now) continue;
    InterruptTask(lock, worker, [](Task& task) { task.OnExpired(/*has_started=*/true); });
  }
}

}  // namespace stereobp::server
