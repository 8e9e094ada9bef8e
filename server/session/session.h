// The state machine of one Match or MatchStream call. It decides when to read, write and finish, and passes each
// request through its components:
//
//   DecodeRequest -> StreamSettings -> AdmissionController -> FrameTask -> ResponseQueue -> OutcomeRecorder
//
// A lossless stream applies backpressure by not reading. A live stream is always read, and each new frame replaces the
// older frames that have not started.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "proto/transport/received_bytes.h"
#include "server/base/clock.h"
#include "server/session/admission_controller.h"
#include "server/session/call.h"
#include "server/session/eviction_policy.h"
#include "server/session/outcome_recorder.h"
#include "server/session/request_decoder.h"
#include "server/session/response_queue.h"
#include "server/session/session_context.h"
#include "server/session/shared_drift_tracker.h"
#include "server/session/stream_settings.h"

namespace stereobp::server {

// Every accepted request receives exactly one response, in order, unless the call is cancelled. Thread-safe; no method
// blocks on a worker or on the network. Must be owned by a shared_ptr.
class Session : public std::enable_shared_from_this<Session> {
 public:
  // A draining stream is read for this much longer, so that its client can close it without losing a frame.
  static constexpr Seconds kDrainReadPeriod{1};

  Session(const SessionContext& context, CallInfo call, std::shared_ptr<Flow> flow, CallTransport& call_transport);

  // Starts the first read.
  void Start();

  // The completions of the CallTransport's operations.
  void OnRequest(const transport::ReceivedBytes& encoded_request);
  void OnRequestsEnded();
  void OnResponseWritten();
  void OnCancelled();

  // From `drain_time` on, responses have `draining` set, which asks the client to open a new stream. If this is called
  // repeatedly, the earliest time applies.
  void ScheduleDrain(Clock::time_point drain_time, const std::string& reason);
  // Must be called periodically. Stops reading after kDrainReadPeriod, and fails the pending request if its deadline
  // has passed or the worker pool has stopped.
  void CheckTimeouts(Clock::time_point now);

  [[nodiscard]] const CallInfo& call() const { return call_; }
  // The result refers to this object.
  [[nodiscard]] CallActivity GetActivity(Clock::time_point now);

 private:
  // Callbacks from other threads, which acquire `mutex_`.
  void OnMemoryAvailable();
  void OnTaskComplete(uint64_t sequence_number, v1::MatchResponse response);

  // All the following methods require `mutex_`.

  // These three handle the request of the last slot, which is the only one that can be pending.
  void AdmitOrRejectRequest(DecodedRequest decoded, const transport::ReceivedBytes& encoded_request);
  void AdmitRequest(DecodedRequest decoded, const transport::ReceivedBytes& encoded_request);
  void RetryAdmission();

  void SubmitFrame(ResponseSlot& slot, v1::MatchRequest request, const AdmissionCandidate& candidate,
                   AdmissionGrant grant);
  void DrainAtMaxAge(Clock::time_point now);
  bool CancelQueuedTask(const ResponseSlot& slot);
  void DropQueuedFrames();
  void CompleteSlot(ResponseSlot& slot, v1::MatchResponse response);
  void StopReading(v1::Status final_status);
  [[nodiscard]] bool CanRead() const;
  // These two release `lock` while they call the transport.
  void DriveTransport(std::unique_lock<std::mutex>& lock);
  void WriteNextResponse(std::unique_lock<std::mutex>& lock);

  const SessionContext context_;
  const CallInfo call_;
  const std::shared_ptr<Flow> flow_;
  CallTransport& transport_;

  std::mutex mutex_;
  StreamSettings settings_;
  AdmissionController admission_;
  ResponseQueue responses_;
  OutcomeRecorder recorder_;
  // A reset replaces the object, so that the frames in flight cannot restore the discarded state.
  std::shared_ptr<SharedDriftTracker> drift_tracker_ = std::make_shared<SharedDriftTracker>();
  bool corrects_drift_ = false;  // In the last frame that had a drift estimate.
  const Clock::time_point open_time_ = Clock::now();
  Clock::time_point drain_time_ = kInfiniteFuture;
  std::string drain_reason_;
  Clock::time_point last_transfer_time_ = Clock::now();  // See CallActivity::state_duration.
  bool has_received_request_ = false;
  std::optional<v1::Status> final_status_;  // Set when reading stops, and sent when `responses_` is empty.
  bool is_reading_ = false;
  bool is_driving_transport_ = false;
  bool is_finished_ = false;
};

}  // namespace stereobp::server
