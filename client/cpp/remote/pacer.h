// Prevents a live stream from sending frames that an overloaded server would receive and then drop.
//
// The server keeps one pending frame for each live stream, and a newer frame replaces it. A "dispatch" is the moment at
// which a worker dequeues that frame, so only the last frame to arrive before a dispatch is matched. Each response
// reports its queueing time, from which the pacer derives the recent dispatch times and predicts the next one. A frame
// is delayed if the caller is expected to submit a newer one before the server can use either.
//
// The estimates are biased toward sending: an unnecessary frame costs the server one copy, whereas a missing frame
// leaves a worker idle.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>

#include "stereobp/v1/stereo.pb.h"

namespace stereobp::client {

// Not thread-safe, and never reads a clock. All times are on the sender's clock, so the network latency cancels out.
class Pacer {
 public:
  using Clock = std::chrono::steady_clock;

  // Call when the application submits a frame, whether or not it will be sent.
  void RecordSubmission(Clock::time_point now);
  // Call when a frame is sent to the server.
  void RecordSend(Clock::time_point now) { last_send_time_ = now; }
  // Call for each response, in order. `sequence_number` counts all submitted frames, including those never sent.
  void RecordResponse(uint64_t sequence_number, Clock::time_point send_time, const v1::MatchResponse& response);

  // Returns when to send the newest frame, unless a newer one replaces it first. A time in the past means "send
  // now". The time can be in the future only under sustained overload: the server has recently dropped a frame, and
  // no two of the recently matched frames were consecutive.
  [[nodiscard]] Clock::time_point ComputeSendTime() const;

 private:
  Clock::time_point last_submission_time_;
  Clock::time_point predicted_submission_time_;
  Clock::time_point last_send_time_;
  // For each recently matched frame, the latest send time at which a frame would have arrived before that dispatch.
  std::deque<Clock::time_point> dispatch_times_;
  Clock::duration last_compute_time_ = {};
  uint64_t last_matched_sequence_number_ = 0;
  uint64_t matched_count_ = 0;
  uint64_t overload_end_count_ = 0;  // The server is considered overloaded until matched_count_ reaches this value.
};

}  // namespace stereobp::client
