// Decides which job (one frame) runs next, on which worker, and with how many threads. The scheduler is a plain state
// machine without threads, locks or a clock; WorkerPool supplies those.
//
// Order. A flow is the sequence of jobs from one client. Each job advances its flow's virtual time by its core time
// divided by its weight, and the flow with the minimum virtual time runs next (start-time fair queueing). An idle flow
// accumulates no credit. Flows within one job of the minimum run round-robin, so that timing noise does not reorder
// them and a live client sees a predictable interval.
//
// Threads. The free cores are divided among the jobs that could start concurrently: a single job gets all of them, and
// the jobs of a backlog run in parallel on one core each.
//
// Serial jobs. The serial jobs of a flow run one at a time, in arrival order.
//
// Long jobs. A long job takes the last worker only if all running jobs are much longer. A job does not wait for cores
// that much longer jobs occupy: it oversubscribes them with one thread. If much longer jobs occupy every worker, which
// wrong estimates also cause, the newest is preempted. It restarts later, and not on the last worker.
//
// Memory. A job starts only when its working memory fits the budget, if necessary after the idle workers release
// theirs. While it waits, a later job may bypass it only if it would still be waiting for jobs that are much longer
// than the later one. A job that bypassed does not count as such a job, so a large job cannot starve. Long jobs leave a
// part of the budget to short jobs, unless a single one needs that part.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "server/base/clock.h"
#include "stereobp/matcher.h"

namespace stereobp::server {

// The scheduling state of one client. Only the scheduler accesses the fields.
struct Flow {
  double virtual_time_s = 0;
  // The minimum of the measurements on the flow's last two jobs, so that one descheduled job does not make a camera's
  // next job long. The initial value approximates the default preset.
  double core_s_per_work = 5e-11;
  std::optional<double> last_core_s_per_work;
  int running_count = 0;
  uint64_t last_start_index = 0;  // The position of the flow's last job in the global start order.
  // Scratch state of AssignNextJob: the flow's next serial job has a predecessor that is running or queued.
  bool is_serial_blocked = false;
};

// The scheduler's description of a frame. After AddJob, only the scheduler may change the fields.
struct Job {
  virtual ~Job() = default;

  std::shared_ptr<Flow> flow;
  bool is_serial = false;
  double weight = 1;
  uint64_t work = 1;  // FrameCost::work, which is roughly proportional to core time.
  MemoryUse memory;   // Must not exceed the budget.
  Clock::time_point deadline = kInfiniteFuture;
  double min_core_s = 0;  // The core time that the job had used when it was preempted.

  [[nodiscard]] bool was_preempted() const { return min_core_s > 0; }
};

struct WorkerSpec {
  int max_threads = 1;
  int device = 0;  // The workers of one GPU share its memory budget.
};

struct Assignment {
  std::shared_ptr<Job> job;
  int worker_index = 0;
  int thread_count = 1;
  // If true, the assigned worker and all idle workers must release their memory before the job runs.
  bool release_idle_memory = false;
};

class Scheduler {
 public:
  // `memory_budget.device_bytes` applies to each GPU separately.
  Scheduler(const std::vector<WorkerSpec>& worker_specs, int core_count, MemoryUse memory_budget);

  void AddJob(std::shared_ptr<Job> job);
  // Returns false if `job` is not in the queue.
  bool RemoveJob(const Job& job);
  // Removes and returns the queued jobs with deadline <= `now`. kInfiniteFuture removes all queued jobs.
  std::vector<std::shared_ptr<Job>> RemoveExpiredJobs(Clock::time_point now);

  // Marks one unexpired job as running, if any can start. Call it repeatedly until it returns nullopt.
  std::optional<Assignment> AssignNextJob(Clock::time_point now);
  // Marks the worker as idle. It keeps `retained_memory` allocated for later jobs.
  void FinishJob(int worker_index, MemoryUse retained_memory, Clock::time_point now);

  // Returns a worker whose job should be preempted, if any. A job is selected only during its first run.
  [[nodiscard]] std::optional<int> SelectWorkerToPreempt(Clock::time_point now) const;
  // Like FinishJob, but returns the job to the front of the queue.
  void RequeueJob(int worker_index, MemoryUse retained_memory, Clock::time_point now);

  [[nodiscard]] Clock::time_point GetEarliestDeadline() const;
  [[nodiscard]] int queued_count() const { return static_cast<int>(queue_.size()); }
  [[nodiscard]] int CountRunningJobs() const;
  // Returns the memory that idle workers retain plus the memory that is reserved for running jobs.
  [[nodiscard]] MemoryUse GetMemoryInUse() const;

 private:
  struct RunningJob {
    std::shared_ptr<Job> job;
    int thread_count = 1;
    double expected_core_s = 0;
    Clock::time_point start_time;
    bool has_bypassed = false;  // It started while an earlier job was waiting for memory.

    [[nodiscard]] double GetElapsedCoreSeconds(Clock::time_point now) const;
    // Returns the maximum of the expected and the elapsed core time.
    [[nodiscard]] double EstimateTotalCoreSeconds(Clock::time_point now) const;
  };

  struct WorkerState {
    WorkerSpec spec;
    MemoryUse memory;
    Clock::time_point idle_since;
    std::optional<RunningJob> running;
  };

  // The resources that running jobs do not occupy. Oversubscription makes `core_count` negative.
  struct AvailableResources {
    int core_count = 0;
    int worker_count = 0;
    int long_job_count = 0;  // How many more long jobs may start.
  };

  using Queue = std::list<std::shared_ptr<Job>>;

  // Returns the candidate that fair queueing runs next. `candidates` must not be empty.
  static Queue::iterator SelectNextJob(std::vector<Queue::iterator> candidates);
  [[nodiscard]] AvailableResources GetAvailableResources(Clock::time_point now) const;
  [[nodiscard]] bool CanStart(const Job& job, const AvailableResources& available, Clock::time_point now) const;
  [[nodiscard]] int ComputeThreadCount(const Job& job, const AvailableResources& available, int unblocked_count) const;
  [[nodiscard]] bool CanBypass(const Job& job, const Job& waiting_job, Clock::time_point now) const;
  // Returns whether `memory` on the device of `worker`, plus the memory of each other worker for which
  // is_counted(other) is true, is within the part of the budget that `job` may use.
  template <class Predicate>
  [[nodiscard]] bool FitsBesideWorkers(const Job& job, MemoryUse memory, const WorkerState& worker,
                                       const Predicate& is_counted) const;
  [[nodiscard]] bool FitsMemoryBudget(const Job& job, const WorkerState& worker, bool retain_idle_memory) const;
  [[nodiscard]] std::optional<int> SelectWorker(const Job& job, int thread_count) const;
  Assignment StartJob(std::shared_ptr<Job> job, int worker_index, int thread_count, Clock::time_point now);

  const int core_count_;
  const MemoryUse memory_budget_;
  std::vector<WorkerState> workers_;
  Queue queue_;  // In arrival order.
  // The largest minimum virtual time seen at the start of a job. A flow that was idle resumes from here.
  double system_virtual_time_s_ = 0;
  uint64_t started_count_ = 0;
};

}  // namespace stereobp::server
