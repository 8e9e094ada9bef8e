// Tests the pacer in a discrete-event simulation of several clients and one server.
#include "client/cpp/remote/pacer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "proto/transport/status.h"

namespace stereobp::client {
namespace {

// Durations are in simulated seconds. Initially, a worker needs 1 second for a frame on average.
struct Scenario {
  int camera_count = 1;
  double frame_rate = 4;  // Per camera.
  int frames_per_burst = 1;
  int worker_count = 1;
  double round_trip_time = 0.2;
  double later_speed = 1;  // The speed factor of each worker after the first 10% of the simulation.
  bool use_pacer = true;
};

struct SimulationResult {
  double submitted_count = 0;
  double sent_count = 0;
  std::vector<double> latencies;  // Of the matched frames, in ascending order.

  [[nodiscard]] double GetMatchedCount() const { return static_cast<double>(latencies.size()); }
  [[nodiscard]] double GetP99Latency() const { return latencies[latencies.size() * 99 / 100]; }
};

// The server queues only the newest frame of each camera, and dispatches round-robin. Receiving a frame is free.
class Simulation {
 public:
  explicit Simulation(const Scenario& scenario)
      : scenario_(scenario), cameras_(scenario.camera_count), idle_worker_count_(scenario.worker_count) {}

  SimulationResult Run() {
    for (int i = 0; i < scenario_.camera_count; ++i) {
      ScheduleAfter(i / scenario_.frame_rate / scenario_.camera_count, [this, i] { SubmitFrame(cameras_[i]); });
    }
    while (!events_.empty()) {
      const auto event = events_.extract(events_.begin());
      now_ = event.key();
      event.mapped()();
    }
    std::ranges::sort(result_.latencies);
    return result_;
  }

 private:
  using Clock = Pacer::Clock;
  using Seconds = std::chrono::duration<double>;

  static constexpr Clock::time_point kStartTime{std::chrono::hours(1)};
  static constexpr Seconds kDuration{1000};

  struct Frame {
    uint64_t sequence_number = 0;
    Clock::time_point submission_time;
    Clock::time_point send_time = {};
  };

  struct Camera {
    Pacer pacer;
    uint64_t submitted_count = 0;
    std::optional<Frame> delayed_frame;  // At the client.
    std::optional<Frame> queued_frame;   // At the server.
    Clock::time_point last_dispatch_time;
  };

  void ScheduleAfter(double delay, std::function<void()> event) {
    events_.emplace(now_ + std::chrono::ceil<Clock::duration>(Seconds(delay)), std::move(event));
  }

  void SubmitFrame(Camera& camera) {
    ++result_.submitted_count;
    camera.delayed_frame = Frame{camera.submitted_count++, now_};
    camera.pacer.RecordSubmission(now_);
    SendIfReady(camera);
    const bool is_end_of_burst = camera.submitted_count % scenario_.frames_per_burst == 0;
    if (now_ < kStartTime + kDuration) {
      ScheduleAfter(is_end_of_burst ? scenario_.frames_per_burst / scenario_.frame_rate : 0.01,
                    [&] { SubmitFrame(camera); });
    }
  }

  void SendIfReady(Camera& camera) {
    if (!camera.delayed_frame) return;
    if (scenario_.use_pacer && now_ < camera.pacer.ComputeSendTime()) {
      events_.emplace(camera.pacer.ComputeSendTime(), [&] { SendIfReady(camera); });
      return;
    }
    ++result_.sent_count;
    Frame frame = *std::exchange(camera.delayed_frame, std::nullopt);
    frame.send_time = now_;
    camera.pacer.RecordSend(now_);
    ScheduleAfter(scenario_.round_trip_time / 2, [&, frame] {
      v1::MatchResponse aborted_response;
      aborted_response.mutable_status()->set_code(static_cast<int>(transport::StatusCode::kAborted));
      if (const std::optional<Frame> replaced_frame = std::exchange(camera.queued_frame, frame)) {
        SendResponse(camera, *replaced_frame, aborted_response);
      }
      DispatchFrame();
    });
  }

  void DispatchFrame() {
    Camera& camera = *std::ranges::min_element(cameras_, {}, [](const Camera& candidate) {
      return std::pair(!candidate.queued_frame, candidate.last_dispatch_time);
    });
    if (idle_worker_count_ == 0 || !camera.queued_frame) return;
    --idle_worker_count_;
    camera.last_dispatch_time = now_;
    const Frame frame = *std::exchange(camera.queued_frame, std::nullopt);
    const double speed = now_ < kStartTime + kDuration / 10 ? 1 : scenario_.later_speed;
    const double compute_time = std::uniform_real_distribution(0.92, 1.08)(random_) / speed;
    v1::MatchResponse response;
    response.mutable_timing()->set_compute_us(std::llround(compute_time * 1e6));
    response.mutable_timing()->set_queue_us(
        std::llround((Seconds(now_ - frame.send_time).count() - scenario_.round_trip_time / 2) * 1e6));
    ScheduleAfter(compute_time, [&, frame, response] {
      ++idle_worker_count_;
      SendResponse(camera, frame, response);
      DispatchFrame();
    });
  }

  void SendResponse(Camera& camera, const Frame& frame, const v1::MatchResponse& response) {
    ScheduleAfter(scenario_.round_trip_time / 2, [&, frame, response] {
      if (response.status().code() == 0) result_.latencies.push_back(Seconds(now_ - frame.submission_time).count());
      camera.pacer.RecordResponse(frame.sequence_number, frame.send_time, response);
      SendIfReady(camera);
    });
  }

  const Scenario scenario_;
  std::vector<Camera> cameras_;
  int idle_worker_count_;
  Clock::time_point now_ = kStartTime;
  std::multimap<Clock::time_point, std::function<void()>> events_;
  std::mt19937 random_{1};
  SimulationResult result_;
};

SimulationResult SimulateWithoutPacer(Scenario scenario) {
  scenario.use_pacer = false;
  return Simulation(scenario).Run();
}

TEST(Pacer, LimitsDroppedFramesAndLatencyUnderFourfoldOverload) {
  for (const int camera_count : {1, 2, 3, 4}) {
    const SimulationResult result = Simulation({.camera_count = camera_count, .frame_rate = 4.0 / camera_count}).Run();
    EXPECT_GT(result.GetMatchedCount(), 990) << camera_count;
    EXPECT_LT(result.sent_count, 1.9 * result.GetMatchedCount()) << camera_count;
    EXPECT_LT(result.GetP99Latency(), 3) << camera_count;
  }
}

TEST(Pacer, PreservesThroughput) {
  for (int i = 0; const Scenario& scenario : {Scenario{.frame_rate = 1.2},
                                              {.frame_rate = 2.4},
                                              {.frame_rate = 40},
                                              {.round_trip_time = 20},
                                              {.camera_count = 4, .frame_rate = 1, .round_trip_time = 20},
                                              {.frame_rate = 16, .worker_count = 4},
                                              {.later_speed = 3},
                                              {.round_trip_time = 10, .later_speed = 8},
                                              {.later_speed = 0.3}}) {
    EXPECT_GT(Simulation(scenario).Run().GetMatchedCount(), 0.97 * SimulateWithoutPacer(scenario).GetMatchedCount())
        << i;
    ++i;
  }
}

TEST(Pacer, DelaysNoFrameWithoutSustainedOverload) {
  for (int i = 0; const Scenario& scenario : {Scenario{.frame_rate = 0.97},
                                              {.frame_rate = 0.97, .round_trip_time = 50},
                                              {.camera_count = 3, .frame_rate = 1.2, .worker_count = 4},
                                              {.frame_rate = 0.5, .frames_per_burst = 3}}) {
    const SimulationResult result = Simulation(scenario).Run();
    EXPECT_EQ(result.sent_count, result.submitted_count) << i;
    EXPECT_EQ(result.latencies, SimulateWithoutPacer(scenario).latencies) << i;
    ++i;
  }
}

}  // namespace
}  // namespace stereobp::client
