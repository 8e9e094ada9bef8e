// Runs the pipeline for one admitted request on a worker thread.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "server/base/clock.h"
#include "server/scheduling/worker_pool.h"
#include "server/session/admission_controller.h"
#include "server/session/session_context.h"
#include "server/session/shared_drift_tracker.h"
#include "stereobp/params.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::server {

// Owns all its inputs, because it may outlive its session.
class FrameTask : public Task {
 public:
  struct Inputs {
    v1::MatchRequest request;
    FrameMemoryBudget::Reservation request_reservation;
    Params params;
    std::shared_ptr<ReservedHistory> history;  // May be null.
    std::shared_ptr<SharedDriftTracker> drift_tracker;
    uint64_t sequence_number = 0;  // The frame's index in its stream.
    Clock::time_point arrival_time;
    Clock::time_point decoded_time;  // The start of the time that is reported as timing.queue_us.
  };
  // Runs on any thread. It runs twice if the task finishes while the pool interrupts it, and never if only its session
  // does.
  using CompletionCallback = std::function<void(v1::MatchResponse)>;

  FrameTask(const SessionContext& context, Inputs inputs, CompletionCallback on_complete);

  std::optional<std::string> Run(Matcher& matcher, int thread_count) override;
  void OnExpired(bool has_started) override;
  void OnAborted(const std::string& reason) override;

 private:
  const SessionContext context_;
  Inputs inputs_;
  const uint32_t deadline_ms_;  // Copied, because Run consumes the request.
  const CompletionCallback on_complete_;
};

}  // namespace stereobp::server
