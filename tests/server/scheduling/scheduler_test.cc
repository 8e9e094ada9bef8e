#include "server/scheduling/scheduler.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <vector>

namespace stereobp::server {
namespace {

using std::chrono_literals::operator""ms;

constexpr MemoryUse kUnlimitedMemory = {SIZE_MAX, SIZE_MAX};
constexpr Clock::time_point kStartTime{std::chrono::hours(1)};

// Returns a job whose estimated core time in a new flow is `core_ms`.
std::shared_ptr<Job> MakeJob(double core_ms, const std::shared_ptr<Flow>& flow = std::make_shared<Flow>()) {
  auto job = std::make_shared<Job>();
  job->flow = flow;
  job->work = static_cast<uint64_t>(core_ms / 1000 / Flow().core_s_per_work);
  return job;
}

std::shared_ptr<Job> MakeJobWithMemory(MemoryUse memory) {
  std::shared_ptr<Job> job = MakeJob(1);
  job->memory = memory;
  return job;
}

std::vector<WorkerSpec> MakeWorkerSpecs(int worker_count, int max_threads) {
  return std::vector<WorkerSpec>(worker_count, {.max_threads = max_threads});
}

// Starts every job that can start, and returns their thread counts.
std::vector<int> StartAllJobs(Scheduler& scheduler, Clock::time_point now = kStartTime) {
  std::vector<int> thread_counts;
  while (const auto assignment = scheduler.AssignNextJob(now)) thread_counts.push_back(assignment->thread_count);
  return thread_counts;
}

TEST(Scheduler, SerialJobsRunInOrderWithAllCores) {
  Scheduler scheduler(MakeWorkerSpecs(3, 4), 4, kUnlimitedMemory);
  const auto flow = std::make_shared<Flow>();
  const std::vector jobs = {MakeJob(1, flow), MakeJob(1, flow), MakeJob(1, flow)};
  for (const std::shared_ptr<Job>& job : jobs) {
    job->is_serial = true;
    scheduler.AddJob(job);
  }
  for (const std::shared_ptr<Job>& job : jobs) {
    const Assignment assignment = scheduler.AssignNextJob(kStartTime).value();
    EXPECT_EQ(assignment.job, job);
    EXPECT_EQ(assignment.thread_count, 4);
    EXPECT_FALSE(scheduler.AssignNextJob(kStartTime));
    scheduler.FinishJob(assignment.worker_index, {}, kStartTime);
  }
}

struct SimulatedClient {
  double core_ms = 1;  // The actual core time per frame. Job::work always estimates 1 ms.
  double weight = 1;
  int period_ms = 0;  // 0 keeps a constant backlog.
  int start_ms = 0;
  std::shared_ptr<Flow> flow = std::make_shared<Flow>();
  int outstanding_count = 0;
  double served_core_ms = 0;
  int max_wait_ms = 0;
};

// Runs the clients for `duration_ms` on a fake clock, with frames that scale linearly with their thread count.
void SimulateClients(Scheduler& scheduler, std::vector<SimulatedClient>& clients, int duration_ms) {
  struct SimulatedJob : Job {
    SimulatedClient* client = nullptr;
    int added_ms = 0;
  };
  std::multimap<int, Assignment> running;  // Keyed by finish time in ms.
  for (int ms = 0; ms < duration_ms; ++ms) {
    const Clock::time_point now = kStartTime + (ms * 1ms);
    while (const auto finished = running.extract(ms)) {
      SimulatedClient& client = *static_cast<SimulatedJob&>(*finished.mapped().job).client;
      client.served_core_ms += client.core_ms;
      --client.outstanding_count;
      scheduler.FinishJob(finished.mapped().worker_index, {}, now);
    }
    for (SimulatedClient& client : clients) {
      int frame_count =
          client.period_ms == 0 ? 8 - client.outstanding_count : static_cast<int>(ms % client.period_ms == 0);
      for (; frame_count > 0 && ms >= client.start_ms; --frame_count, ++client.outstanding_count) {
        auto job = std::make_shared<SimulatedJob>();
        static_cast<Job&>(*job) = *MakeJob(1, client.flow);
        job->weight = client.weight;
        job->client = &client;
        job->added_ms = ms;
        scheduler.AddJob(job);
      }
    }
    while (const auto assignment = scheduler.AssignNextJob(now)) {
      const auto& job = static_cast<SimulatedJob&>(*assignment->job);
      job.client->max_wait_ms = std::max(job.client->max_wait_ms, ms - job.added_ms);
      running.emplace(ms + std::max(1, static_cast<int>(job.client->core_ms / assignment->thread_count)), *assignment);
    }
  }
}

TEST(Scheduler, SingleJobGetsAllCores) {
  Scheduler scheduler(MakeWorkerSpecs(9, 8), 8, kUnlimitedMemory);
  scheduler.AddJob(MakeJob(4));
  EXPECT_THAT(StartAllJobs(scheduler), testing::ElementsAre(8));
}

TEST(Scheduler, BacklogDividesCoresWithoutOversubscription) {
  for (const auto& [worker_count, frame_count, expected_threads] : {std::tuple{9, 3, std::vector{3, 3, 2}},
                                                                    {9, 20, std::vector(8, 1)},
                                                                    {2, 20, std::vector{4, 4}},
                                                                    {1, 20, std::vector{8}}}) {
    Scheduler scheduler(MakeWorkerSpecs(worker_count, 8), 8, kUnlimitedMemory);
    for (int i = 0; i < frame_count; ++i) scheduler.AddJob(MakeJob(4));
    EXPECT_EQ(StartAllJobs(scheduler), expected_threads) << worker_count << " workers, " << frame_count << " frames";
  }
}

TEST(Scheduler, PrefersMostRecentlyUsedWorker) {
  Scheduler scheduler(MakeWorkerSpecs(3, 1), 3, kUnlimitedMemory);
  for (int i = 0; i < 3; ++i) scheduler.AddJob(MakeJob(1));
  StartAllJobs(scheduler);
  scheduler.FinishJob(0, {}, kStartTime + 1ms);
  scheduler.FinishJob(2, {}, kStartTime + 2ms);
  scheduler.FinishJob(1, {}, kStartTime + 3ms);
  scheduler.AddJob(MakeJob(1));
  EXPECT_EQ(scheduler.AssignNextJob(kStartTime + 4ms)->worker_index, 1);
}

TEST(Scheduler, BalancesJobsAcrossDevices) {
  Scheduler scheduler({{.device = 0}, {.device = 0}, {.device = 1}, {.device = 1}}, 4, kUnlimitedMemory);
  for (int i = 0; i < 2; ++i) scheduler.AddJob(MakeJob(1));
  EXPECT_EQ(scheduler.AssignNextJob(kStartTime)->worker_index, 0);
  EXPECT_EQ(scheduler.AssignNextJob(kStartTime)->worker_index, 2);
}

TEST(Scheduler, DividesCoreTimeInProportionToWeights) {
  Scheduler scheduler(MakeWorkerSpecs(3, 2), 2, kUnlimitedMemory);
  std::vector<SimulatedClient> clients = {{.core_ms = 2}, {.core_ms = 20}, {.core_ms = 4, .weight = 4}};
  SimulateClients(scheduler, clients, 6000);
  EXPECT_NEAR(clients[0].served_core_ms, 2000, 100);
  EXPECT_NEAR(clients[1].served_core_ms, 2000, 100);
  EXPECT_NEAR(clients[2].served_core_ms, 8000, 100);
}

TEST(Scheduler, TimingNoiseDoesNotChangeRoundRobinOrder) {
  Scheduler scheduler(MakeWorkerSpecs(1, 1), 1, kUnlimitedMemory);
  const std::vector jobs = {MakeJob(10), MakeJob(10), MakeJob(10)};
  for (const std::shared_ptr<Job>& job : jobs) scheduler.AddJob(job);
  Clock::time_point now = kStartTime;
  for (int round = 0; round < 60; ++round) {
    const Assignment assignment = scheduler.AssignNextJob(now).value();
    ASSERT_EQ(assignment.job, jobs[round % 3]) << round;
    now += round % 2 == 0 ? 11ms : 9ms;
    scheduler.FinishJob(assignment.worker_index, {}, now);
    scheduler.AddJob(assignment.job);
  }
}

TEST(Scheduler, RoundRobinDividesCoreTimeEquallyForSimilarJobs) {
  Scheduler scheduler(MakeWorkerSpecs(1, 1), 1, kUnlimitedMemory);
  std::vector<SimulatedClient> clients = {{.core_ms = 4}, {.core_ms = 5}};
  SimulateClients(scheduler, clients, 4000);
  EXPECT_NEAR(clients[0].served_core_ms, clients[1].served_core_ms, 15);
}

TEST(Scheduler, IdleFlowAccumulatesNoCredit) {
  Scheduler scheduler(MakeWorkerSpecs(1, 1), 1, kUnlimitedMemory);
  std::vector<SimulatedClient> clients = {{}, {.start_ms = 2000}};
  SimulateClients(scheduler, clients, 3000);
  EXPECT_NEAR(clients[1].served_core_ms, 500, 10);
}

TEST(Scheduler, LongJobsDoNotDelayPeriodicShortJobs) {
  for (const int worker_count : {2, 3}) {
    Scheduler scheduler(MakeWorkerSpecs(worker_count, 2), 2, kUnlimitedMemory);
    std::vector<SimulatedClient> clients = {
        {.core_ms = 2000}, {.core_ms = 3000}, {.core_ms = 4, .period_ms = 33, .start_ms = 7000}};
    SimulateClients(scheduler, clients, 20'000);
    EXPECT_EQ(clients[2].max_wait_ms, 0) << worker_count;
    EXPECT_GT(clients[0].served_core_ms + clients[1].served_core_ms, 30'000) << worker_count;
  }
}

TEST(Scheduler, ExpiredAndRemovedJobsNeverStart) {
  Scheduler scheduler(MakeWorkerSpecs(2, 1), 2, kUnlimitedMemory);
  const std::shared_ptr<Job> expiring = MakeJob(1);
  expiring->deadline = kStartTime + 5ms;
  const std::shared_ptr<Job> removed = MakeJob(1);
  scheduler.AddJob(expiring);
  scheduler.AddJob(removed);
  EXPECT_TRUE(scheduler.RemoveJob(*removed));
  EXPECT_FALSE(scheduler.RemoveJob(*removed));
  EXPECT_EQ(scheduler.GetEarliestDeadline(), expiring->deadline);
  EXPECT_THAT(scheduler.RemoveExpiredJobs(kStartTime + 4ms), testing::IsEmpty());
  EXPECT_THAT(StartAllJobs(scheduler, kStartTime + 5ms), testing::IsEmpty());
  EXPECT_THAT(scheduler.RemoveExpiredJobs(kStartTime + 5ms), testing::ElementsAre(expiring));
}

TEST(Scheduler, LargeJobWaitsForMemoryWithoutStarving) {
  Scheduler scheduler(MakeWorkerSpecs(3, 1), 3, {.host_bytes = 100, .device_bytes = 100});
  const std::shared_ptr<Job> large = MakeJobWithMemory({.host_bytes = 80});
  for (const auto& job : {MakeJobWithMemory({.host_bytes = 30}), large, MakeJobWithMemory({.host_bytes = 10})})
    scheduler.AddJob(job);
  EXPECT_EQ(StartAllJobs(scheduler).size(), 1);
  scheduler.FinishJob(0, {.host_bytes = 30}, kStartTime);
  EXPECT_EQ(scheduler.AssignNextJob(kStartTime)->job, large);
  EXPECT_EQ(StartAllJobs(scheduler).size(), 1);
  EXPECT_EQ(scheduler.GetMemoryInUse().host_bytes, 90);
}

TEST(Scheduler, IdleWorkersReleaseMemoryOnlyWhenRequired) {
  Scheduler scheduler(MakeWorkerSpecs(2, 1), 2, {.host_bytes = 100, .device_bytes = 100});
  for (int i = 0; i < 2; ++i) scheduler.AddJob(MakeJobWithMemory({.device_bytes = 40}));
  StartAllJobs(scheduler);
  for (int i = 0; i < 2; ++i) scheduler.FinishJob(i, {.device_bytes = 40}, kStartTime);
  for (const auto& [bytes, expected_release] : {std::pair{size_t{60}, false}, {61, true}}) {
    scheduler.AddJob(MakeJobWithMemory({.device_bytes = bytes}));
    const Assignment assignment = *scheduler.AssignNextJob(kStartTime);
    EXPECT_EQ(assignment.release_idle_memory, expected_release);
    scheduler.FinishJob(assignment.worker_index, {.device_bytes = bytes}, kStartTime);
  }
  EXPECT_EQ(scheduler.GetMemoryInUse().device_bytes, 61);
}

TEST(Scheduler, ShortJobsBypassJobThatWaitsForMemoryOfLongJob) {
  Scheduler scheduler(MakeWorkerSpecs(4, 1), 4, {.host_bytes = 160, .device_bytes = 160});
  const auto add_job = [&](double core_ms, size_t bytes) {
    const std::shared_ptr<Job> job = MakeJob(core_ms);
    job->memory.host_bytes = bytes;
    scheduler.AddJob(job);
    return job;
  };
  add_job(10'000, 80);
  const int long_worker_index = scheduler.AssignNextJob(kStartTime)->worker_index;
  const std::shared_ptr<Job> waiting = add_job(10'000, 150);
  add_job(5000, 10);  // Fits, but could delay `waiting` by much.
  const std::shared_ptr<Job> camera_frame = add_job(5, 10);
  const Assignment bypass = scheduler.AssignNextJob(kStartTime).value();
  EXPECT_EQ(bypass.job, camera_frame);
  EXPECT_FALSE(scheduler.AssignNextJob(kStartTime));

  // Once only the bypassing job is in the way, no other bypasses, even if that job turns out to be long.
  const Clock::time_point later = kStartTime + 10'000ms;
  scheduler.FinishJob(long_worker_index, {}, later);
  add_job(5, 10);
  EXPECT_FALSE(scheduler.AssignNextJob(later));
  scheduler.FinishJob(bypass.worker_index, {}, later);
  EXPECT_EQ(scheduler.AssignNextJob(later).value().job, waiting);
}

TEST(Scheduler, LongJobsLeaveMemoryForShortJobs) {
  Scheduler scheduler(MakeWorkerSpecs(4, 1), 4, {.host_bytes = 160, .device_bytes = 160});
  for (int i = 0; i < 2; ++i) {
    const std::shared_ptr<Job> job = MakeJob(10'000);
    job->memory.host_bytes = 80;
    scheduler.AddJob(job);
  }
  EXPECT_EQ(StartAllJobs(scheduler).size(), 1);
  scheduler.AddJob(MakeJobWithMemory({.host_bytes = 10}));
  EXPECT_EQ(StartAllJobs(scheduler).size(), 1);
}

TEST(Scheduler, LongJobTakesLastWorkerBesideMuchLongerJobUntilPreempted) {
  Scheduler scheduler(MakeWorkerSpecs(2, 1), 2, kUnlimitedMemory);
  scheduler.AddJob(MakeJob(10'000));
  StartAllJobs(scheduler);
  scheduler.AddJob(MakeJob(5000));
  EXPECT_FALSE(scheduler.AssignNextJob(kStartTime));
  scheduler.AddJob(MakeJob(1000));
  const int last_worker_index = scheduler.AssignNextJob(kStartTime + 1ms).value().worker_index;
  const Clock::time_point now = kStartTime + 100ms;
  EXPECT_EQ(scheduler.SelectWorkerToPreempt(now), std::nullopt);

  const std::shared_ptr<Job> camera_frame = MakeJob(5);
  scheduler.AddJob(camera_frame);
  ASSERT_EQ(scheduler.SelectWorkerToPreempt(now), last_worker_index);
  scheduler.RequeueJob(last_worker_index, {}, now);
  EXPECT_EQ(scheduler.AssignNextJob(now).value().job, camera_frame);
  scheduler.FinishJob(last_worker_index, {}, now);
  EXPECT_FALSE(scheduler.AssignNextJob(now));
  EXPECT_EQ(scheduler.queued_count(), 2);
}

TEST(Scheduler, SequenceOfNewFlowsDoesNotStarveExistingFlow) {
  Scheduler scheduler(MakeWorkerSpecs(1, 1), 1, kUnlimitedMemory);
  const std::shared_ptr<Job> camera_frame = MakeJob(10);
  Clock::time_point now = kStartTime;
  int camera_frame_count = 0;
  scheduler.AddJob(camera_frame);
  for (int i = 0; i < 30; ++i) {
    if (scheduler.queued_count() < 2) scheduler.AddJob(MakeJob(1));
    const bool is_camera_frame = scheduler.AssignNextJob(now).value().job == camera_frame;
    scheduler.FinishJob(0, {}, now += 10ms);
    camera_frame_count += is_camera_frame ? 1 : 0;
    if (is_camera_frame) scheduler.AddJob(camera_frame);
  }
  EXPECT_GE(camera_frame_count, 10);
}

TEST(Scheduler, OneDescheduledJobDoesNotMakeFlowLong) {
  Scheduler scheduler(MakeWorkerSpecs(2, 1), 2, kUnlimitedMemory);
  scheduler.AddJob(MakeJob(2000));
  StartAllJobs(scheduler);
  const std::shared_ptr<Job> camera_frame = MakeJob(10);
  Clock::time_point now = kStartTime;
  for (const auto duration : {10ms, 800ms, 10ms}) {
    scheduler.AddJob(camera_frame);
    const int worker_index = scheduler.AssignNextJob(now).value().worker_index;
    scheduler.FinishJob(worker_index, {}, now += duration);
  }
  EXPECT_EQ(scheduler.queued_count(), 0);
}

}  // namespace
}  // namespace stereobp::server
