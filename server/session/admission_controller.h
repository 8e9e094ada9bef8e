// Decides whether a stream's next frame may enter the server now, must wait, or is rejected.
//
// A frame is admitted if it is within the server's limits, its stream is below the per-stream limits, and its request,
// response and history fit in the shared FrameMemoryBudget. A frame that must wait becomes the stream's one pending
// request. That is stored in encoded form, so it counts against gRPC's memory quota and not against the budget.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "proto/transport/received_bytes.h"
#include "server/base/clock.h"
#include "server/session/frame_memory_budget.h"
#include "server/session/limits.h"
#include "stereobp/history.h"
#include "stereobp/pipeline.h"

namespace stereobp::server {

// A stream's admitted frames that have, or will have, a result that is not yet sent.
struct StreamUsage {
  int frame_count = 0;
  size_t bytes = 0;  // Of their requests and responses.
};

// The temporal state that consecutive frames share, with its memory reservation. A reset replaces the object instead
// of clearing it, so the reset takes effect even if its own frame is dropped.
struct ReservedHistory {
  size_t bytes = 0;
  FrameMemoryBudget::Reservation reservation;
  StreamHistory state = {};
};

// A valid frame that is within the server's limits.
struct AdmissionCandidate {
  size_t request_bytes = 0;
  FrameCost cost = {};
  Clock::time_point deadline = kInfiniteFuture;
  bool is_live = false;
};

// The resources of an admitted frame.
struct AdmissionGrant {
  FrameMemoryBudget::Reservation request_reservation;
  FrameMemoryBudget::Reservation response_reservation;
  std::shared_ptr<ReservedHistory> history;  // Null unless the frame is part of a temporal stream.
  size_t frame_bytes = 0;                    // The frame's contribution to StreamUsage::bytes.
};

// One per call. Not thread-safe.
class AdmissionController {
 public:
  // `limits` and `budget` must outlive this object. A unary call has one frame, so it reserves no history.
  // The frames count against the share of `host`.
  AdmissionController(const Limits& limits, FrameMemoryBudget& budget, bool is_unary, std::string host = {})
      : limits_(limits), budget_(budget), is_unary_(is_unary), host_(std::move(host)) {}

  // Returns the frame's cost, without reserving anything. Throws InvalidArgument for an invalid request, and
  // convert::LimitExceeded if the cost exceeds a limit.
  [[nodiscard]] FrameCost ValidateFrame(const v1::MatchRequest& request, const Params& params,
                                        const Matcher& matcher) const;

  // Admits `candidate`, or stores `encoded_request` as the pending request and returns nullopt. The caller must then
  // call TryAdmit again with pending_request():
  //  - if is_waiting_for_memory(), when the budget's thread calls `retry` (see FrameMemoryBudget::EnqueueWaiter);
  //  - otherwise, when CanRetryPendingRequest returns true.
  // Throws convert::LimitExceeded if the frame can never fit in the budget.
  std::optional<AdmissionGrant> TryAdmit(const AdmissionCandidate& candidate,
                                         const transport::ReceivedBytes& encoded_request, const StreamUsage& usage,
                                         std::function<void()> retry);

  // Returns whether the stream may have one more frame in the server, assuming that it is as large as the last one.
  // This is always true for a stream that has none.
  [[nodiscard]] bool HasStreamCapacity(const StreamUsage& usage) const;

  // Makes the next temporal frame start a new history. Frames in flight keep the old one reserved until they finish.
  void ResetHistory();

  [[nodiscard]] bool has_history() const { return history_ != nullptr; }
  [[nodiscard]] bool has_pending_request() const { return has_pending_request_; }
  [[nodiscard]] const transport::ReceivedBytes& pending_request() const { return pending_request_; }
  [[nodiscard]] Clock::time_point pending_deadline() const { return pending_deadline_; }
  // True while the stream has a position in the budget's queue.
  [[nodiscard]] bool is_waiting_for_memory() const { return queue_entry_ != nullptr; }
  // Returns whether the pending request was waiting for the stream's own frames, and enough of those have left.
  [[nodiscard]] bool CanRetryPendingRequest(const StreamUsage& usage) const;

  // Discards the pending request and its queue position. Does nothing if there is neither.
  void CancelPendingRequest();
  // Discards the pending request, but keeps its queue position for the next TryAdmit, so that a live stream does not
  // move to the back of the queue with each new frame. The caller must then call TryAdmit or CancelPendingRequest.
  void SupersedePendingRequest() { has_pending_request_ = false; }

  // Returns the bytes of a request that is no longer pending, or an empty value. Releasing them calls into the
  // transport, so the caller must do that with no lock held.
  transport::ReceivedBytes ExtractObsoleteRequest();

 private:
  const Limits& limits_;
  FrameMemoryBudget& budget_;
  const bool is_unary_;
  const std::string host_;
  size_t last_frame_bytes_ = 0;

  std::shared_ptr<ReservedHistory> history_;
  FrameMemoryBudget::Reservation history_quota_;

  bool has_pending_request_ = false;
  transport::ReceivedBytes pending_request_;  // Remains set until ExtractObsoleteRequest.
  Clock::time_point pending_deadline_;
  FrameMemoryBudget::QueueEntry queue_entry_;
};

}  // namespace stereobp::server
