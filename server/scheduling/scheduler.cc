#include "server/scheduling/scheduler.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace stereobp::server {
namespace {

// A job with more core time than this is long.
constexpr double kLongJobCoreSeconds = 0.05;
// A running job with at most this much core time finishes too soon to justify a preemption.
constexpr double kMinPreemptionCoreSeconds = 0.2;
// Long jobs leave the memory budget divided by this to short jobs.
constexpr size_t kShortJobMemoryDivisor = 16;

double EstimateCoreSeconds(const Job& job) {
  return std::max(job.min_core_s, static_cast<double>(job.work) * job.flow->core_s_per_work);
}

double EstimateVirtualSeconds(const Job& job) { return EstimateCoreSeconds(job) / job.weight; }

bool IsLongJob(const Job& job) { return EstimateCoreSeconds(job) > kLongJobCoreSeconds; }

// A running job with more core time than this is much longer than `job`, which then need not wait for it.
double ComputeMuchLongerCoreSeconds(const Job& job) {
  constexpr double kMinRatio = 4;
  return std::max(kLongJobCoreSeconds, kMinRatio * EstimateCoreSeconds(job));
}

double GetVirtualSeconds(std::list<std::shared_ptr<Job>>::iterator job) { return (*job)->flow->virtual_time_s; }

MemoryUse ComputeElementwiseMax(MemoryUse a, MemoryUse b) {
  return {std::max(a.host_bytes, b.host_bytes), std::max(a.device_bytes, b.device_bytes)};
}

}  // namespace

double Scheduler::RunningJob::GetElapsedCoreSeconds(Clock::time_point now) const {
  return Seconds(now - start_time).count() * thread_count;
}

double Scheduler::RunningJob::EstimateTotalCoreSeconds(Clock::time_point now) const {
  return std::max(expected_core_s, GetElapsedCoreSeconds(now));
}

Scheduler::Scheduler(const std::vector<WorkerSpec>& worker_specs, int core_count, MemoryUse memory_budget)
    : core_count_(core_count), memory_budget_(memory_budget), workers_(worker_specs.size()) {
  for (size_t i = 0; i < worker_specs.size(); ++i) workers_[i].spec = worker_specs[i];
}

void Scheduler::AddJob(std::shared_ptr<Job> job) {
  job->flow->virtual_time_s = std::max(job->flow->virtual_time_s, system_virtual_time_s_);
  if (job->flow->last_start_index == 0) job->flow->last_start_index = started_count_;  // Last in the round.
  queue_.push_back(std::move(job));
}

bool Scheduler::RemoveJob(const Job& job) {
  return queue_.remove_if([&](const std::shared_ptr<Job>& queued) { return queued.get() == &job; }) > 0;
}

std::vector<std::shared_ptr<Job>> Scheduler::RemoveExpiredJobs(Clock::time_point now) {
  std::vector<std::shared_ptr<Job>> expired;
  for (std::shared_ptr<Job>& job : queue_) {
    if (job->deadline <= now) expired.push_back(std::move(job));
  }
  queue_.remove(nullptr);
  return expired;
}

std::optional<Assignment> Scheduler::AssignNextJob(Clock::time_point now) {
  const AvailableResources available = GetAvailableResources(now);
  if (available.worker_count == 0) return std::nullopt;

  // Collect the jobs that can start now.
  std::vector<Queue::iterator> candidates;
  int unblocked_count = 0;
  for (const std::shared_ptr<Job>& job : queue_) job->flow->is_serial_blocked = job->flow->running_count > 0;
  for (auto job = queue_.begin(); job != queue_.end(); ++job) {
    if ((*job)->is_serial && std::exchange((*job)->flow->is_serial_blocked, true)) continue;
    ++unblocked_count;
    if (CanStart(**job, available, now)) candidates.push_back(job);
  }

  bool is_bypassing = false;
  while (!candidates.empty()) {
    const auto selected = SelectNextJob(candidates);
    const int thread_count = ComputeThreadCount(**selected, available, unblocked_count);
    if (const std::optional<int> worker_index = SelectWorker(**selected, thread_count)) {
      // Flows that have not run yet count last. Otherwise a sequence of new flows would keep the system's virtual time
      // constant, and starve every flow that has run.
      const double min_virtual_time_s = GetVirtualSeconds(std::ranges::min(candidates, {}, [](auto job) {
        const Flow& flow = *(*job)->flow;
        return std::pair(!flow.last_core_s_per_work && flow.running_count == 0, flow.virtual_time_s);
      }));
      if (!is_bypassing) system_virtual_time_s_ = std::max(system_virtual_time_s_, min_virtual_time_s);
      Assignment assignment = StartJob(std::move(*selected), *worker_index, thread_count, now);
      workers_[*worker_index].running->has_bypassed = is_bypassing;
      queue_.erase(selected);
      return assignment;
    }
    // The selected job waits for memory. The first such job decides which others may start before it.
    std::erase_if(candidates, [&](auto job) {
      return (*job)->flow == (*selected)->flow || (!is_bypassing && !CanBypass(**job, **selected, now));
    });
    is_bypassing = true;
  }
  return std::nullopt;
}

// Among the flows within one job of the minimum virtual time, selects the least recently started.
Scheduler::Queue::iterator Scheduler::SelectNextJob(std::vector<Queue::iterator> candidates) {
  const Job& min_job = **std::ranges::min(candidates, {}, GetVirtualSeconds);
  std::erase_if(candidates, [&](auto job) {
    const double tolerance_s = std::min(EstimateVirtualSeconds(min_job), EstimateVirtualSeconds(**job));
    return GetVirtualSeconds(job) > min_job.flow->virtual_time_s + tolerance_s;
  });
  return std::ranges::min(candidates, {}, [](auto job) { return (*job)->flow->last_start_index; });
}

void Scheduler::FinishJob(int worker_index, MemoryUse retained_memory, Clock::time_point now) {
  WorkerState& worker = workers_[worker_index];
  const Job& job = *worker.running->job;
  const double core_s = worker.running->GetElapsedCoreSeconds(now);
  // StartJob added the estimate; replace it with the measurement.
  job.flow->virtual_time_s += (core_s - worker.running->expected_core_s) / job.weight;
  const double core_s_per_work = core_s / static_cast<double>(job.work);
  job.flow->core_s_per_work = std::min(core_s_per_work, job.flow->last_core_s_per_work.value_or(core_s_per_work));
  job.flow->last_core_s_per_work = core_s_per_work;
  --job.flow->running_count;
  worker.running.reset();
  worker.memory = retained_memory;
  worker.idle_since = now;
}

std::optional<int> Scheduler::SelectWorkerToPreempt(Clock::time_point now) const {
  if (workers_.size() < 2) return std::nullopt;
  std::optional<int> latest_index;
  for (int i = 0; std::cmp_less(i, workers_.size()); ++i) {
    const std::optional<RunningJob>& running = workers_[i].running;
    if (!running || running->EstimateTotalCoreSeconds(now) <= kMinPreemptionCoreSeconds) return std::nullopt;
    if (running->job->was_preempted()) continue;
    if (!latest_index || running->start_time > workers_[*latest_index].running->start_time) latest_index = i;
  }
  const AvailableResources after_preemption{.core_count = 0, .worker_count = 1, .long_job_count = 0};
  const auto can_start = [&](const std::shared_ptr<Job>& job) { return CanStart(*job, after_preemption, now); };
  return latest_index && std::ranges::any_of(queue_, can_start) ? latest_index : std::nullopt;
}

void Scheduler::RequeueJob(int worker_index, MemoryUse retained_memory, Clock::time_point now) {
  const RunningJob& running = *workers_[worker_index].running;
  running.job->min_core_s = running.GetElapsedCoreSeconds(now);
  queue_.push_front(running.job);
  FinishJob(worker_index, retained_memory, now);
}

Clock::time_point Scheduler::GetEarliestDeadline() const {
  Clock::time_point earliest = kInfiniteFuture;
  for (const std::shared_ptr<Job>& job : queue_) earliest = std::min(earliest, job->deadline);
  return earliest;
}

int Scheduler::CountRunningJobs() const {
  return static_cast<int>(
      std::ranges::count_if(workers_, [](const WorkerState& worker) { return worker.running.has_value(); }));
}

MemoryUse Scheduler::GetMemoryInUse() const {
  MemoryUse total;
  for (const WorkerState& worker : workers_) {
    total.host_bytes += worker.memory.host_bytes;
    total.device_bytes += worker.memory.device_bytes;
  }
  return total;
}

Scheduler::AvailableResources Scheduler::GetAvailableResources(Clock::time_point now) const {
  const int worker_count = static_cast<int>(workers_.size());
  AvailableResources available{
      .core_count = core_count_, .worker_count = worker_count, .long_job_count = std::max(1, worker_count - 1)};
  for (const WorkerState& worker : workers_) {
    if (!worker.running) continue;
    available.core_count -= worker.running->thread_count;
    --available.worker_count;
    if (worker.running->EstimateTotalCoreSeconds(now) > kLongJobCoreSeconds) --available.long_job_count;
  }
  return available;
}

bool Scheduler::CanStart(const Job& job, const AvailableResources& available, Clock::time_point now) const {
  const bool needs_last_worker = IsLongJob(job) && available.long_job_count <= 0;
  if (job.deadline <= now || (needs_last_worker && job.was_preempted())) return false;
  if (available.core_count > 0 && !needs_last_worker) return true;
  // Only a flow without a running job may oversubscribe the cores or take the last worker.
  if (job.flow->running_count > 0) return false;
  const double threshold_s = ComputeMuchLongerCoreSeconds(job);
  return std::ranges::all_of(workers_, [&](const WorkerState& worker) {
    return !worker.running || worker.running->EstimateTotalCoreSeconds(now) > threshold_s;
  });
}

// Divides the free cores by the number of such jobs that workers, memory and the queue allow to run concurrently.
int Scheduler::ComputeThreadCount(const Job& job, const AvailableResources& available, int unblocked_count) const {
  const int worker_count =
      IsLongJob(job) ? std::clamp(available.long_job_count, 1, available.worker_count) : available.worker_count;
  const size_t max_jobs_in_memory = memory_budget_.host_bytes / std::max<size_t>(job.memory.host_bytes, 1);
  const int concurrency =
      static_cast<int>(std::clamp<size_t>(max_jobs_in_memory, 1, std::min(worker_count, unblocked_count)));
  return std::max(1, (available.core_count + concurrency - 1) / concurrency);
}

template <class Predicate>
bool Scheduler::FitsBesideWorkers(const Job& job, MemoryUse memory, const WorkerState& worker,
                                  const Predicate& is_counted) const {
  for (const WorkerState& other : workers_) {
    if (&other == &worker || !is_counted(other)) continue;
    memory.host_bytes += other.memory.host_bytes;
    if (other.spec.device == worker.spec.device) memory.device_bytes += other.memory.device_bytes;
  }
  const auto fits = [&](size_t MemoryUse::* bytes) {
    const size_t reserved_bytes = IsLongJob(job) ? memory_budget_.*bytes / kShortJobMemoryDivisor : 0;
    return memory.*bytes <= std::max(memory_budget_.*bytes - reserved_bytes, job.memory.*bytes);
  };
  return fits(&MemoryUse::host_bytes) && fits(&MemoryUse::device_bytes);
}

bool Scheduler::CanBypass(const Job& job, const Job& waiting_job, Clock::time_point now) const {
  const auto outlasts_job = [&](const WorkerState& other) {
    return other.running && !other.running->has_bypassed &&
           other.running->EstimateTotalCoreSeconds(now) > ComputeMuchLongerCoreSeconds(job);
  };
  return std::ranges::none_of(workers_, [&](const WorkerState& worker) {
    return !outlasts_job(worker) && FitsBesideWorkers(waiting_job, waiting_job.memory, worker, outlasts_job);
  });
}

bool Scheduler::FitsMemoryBudget(const Job& job, const WorkerState& worker, bool retain_idle_memory) const {
  const MemoryUse memory = retain_idle_memory ? ComputeElementwiseMax(job.memory, worker.memory) : job.memory;
  return FitsBesideWorkers(job, memory, worker,
                           [&](const WorkerState& other) { return other.running || retain_idle_memory; });
}

std::optional<int> Scheduler::SelectWorker(const Job& job, int thread_count) const {
  // In order of precedence: enough threads, the least busy GPU, memory that is already allocated, and a warm cache.
  const auto compute_score = [&](const WorkerState& worker) {
    const auto device_load = std::ranges::count_if(
        workers_, [&](const WorkerState& other) { return other.running && other.spec.device == worker.spec.device; });
    const bool is_allocated =
        worker.memory.host_bytes >= job.memory.host_bytes && worker.memory.device_bytes >= job.memory.device_bytes;
    return std::tuple(std::min(thread_count, worker.spec.max_threads), -device_load, is_allocated, worker.idle_since);
  };
  std::optional<int> best_index;
  for (int i = 0; std::cmp_less(i, workers_.size()); ++i) {
    if (workers_[i].running) continue;
    if (best_index && compute_score(workers_[i]) <= compute_score(workers_[*best_index])) continue;
    if (FitsMemoryBudget(job, workers_[i], /*retain_idle_memory=*/false)) best_index = i;
  }
  return best_index;
}

Assignment Scheduler::StartJob(std::shared_ptr<Job> job, int worker_index, int thread_count, Clock::time_point now) {
  WorkerState& worker = workers_[worker_index];
  const bool release_idle_memory = !FitsMemoryBudget(*job, worker, /*retain_idle_memory=*/true);
  for (WorkerState& other : workers_) {
    if (release_idle_memory && !other.running) other.memory = {};
  }
  worker.memory = ComputeElementwiseMax(worker.memory, job->memory);
  worker.running = RunningJob{job, std::min(thread_count, worker.spec.max_threads), EstimateCoreSeconds(*job), now};
  job->flow->virtual_time_s += EstimateVirtualSeconds(*job);
  job->flow->last_start_index = ++started_count_;
  ++job->flow->running_count;
  return {std::move(job), worker_index, worker.running->thread_count, release_idle_memory};
}

}  // namespace stereobp::server
