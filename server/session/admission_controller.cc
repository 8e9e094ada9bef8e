#include "server/session/admission_controller.h"

#include <utility>

#include "proto/convert/frame.h"

namespace stereobp::server {

FrameCost AdmissionController::ValidateFrame(const v1::MatchRequest& request, const Params& params,
                                             const Matcher& matcher) const {
  const FrameCost cost = convert::EstimateRequestCost(request, params, matcher);
  CheckFrameLimits(limits_, params, cost);
  return cost;
}

std::optional<AdmissionGrant> AdmissionController::TryAdmit(const AdmissionCandidate& candidate,
                                                            const transport::ReceivedBytes& encoded_request,
                                                            const StreamUsage& usage, std::function<void()> retry) {
  const FrameCost& cost = candidate.cost;
  // A frame of another size cannot use the history, and a non-temporal frame (history_bytes == 0) ends it.
  if (history_ && history_->bytes != cost.history_bytes) ResetHistory();
  const FrameMemoryBudget::Demand demand{.request_bytes = candidate.request_bytes,
                                         .response_bytes = cost.output_bytes,
                                         .history_bytes = history_ || is_unary_ ? 0 : cost.history_bytes,
                                         .host = host_};

  // Lossless streams pass the capacity check before the read. A request that switches the mode from LIVE to LOSSLESS
  // has not passed it, and may exceed the per-stream limits by one frame. A stream in the budget's queue has passed it.
  const bool has_stream_capacity = !candidate.is_live || queue_entry_ || HasStreamCapacity(usage);
  std::optional<FrameMemoryBudget::Reservations> reservations =
      has_stream_capacity ? budget_.TryReserve(demand, queue_entry_) : std::nullopt;
  if (!reservations) {
    if (has_stream_capacity && !queue_entry_) queue_entry_ = budget_.EnqueueWaiter(demand, std::move(retry));
    has_pending_request_ = true;
    pending_request_ = encoded_request;
    pending_deadline_ = candidate.deadline;
    return std::nullopt;
  }

  CancelPendingRequest();
  if (demand.history_bytes > 0) {
    history_ =
        std::make_shared<ReservedHistory>(ReservedHistory{demand.history_bytes, std::move(reservations->history)});
    history_quota_ = std::move(reservations->history_quota);
  }
  last_frame_bytes_ = demand.request_bytes + demand.response_bytes;
  return AdmissionGrant{.request_reservation = std::move(reservations->request),
                        .response_reservation = std::move(reservations->response),
                        .history = history_,
                        .frame_bytes = last_frame_bytes_};
}

bool AdmissionController::HasStreamCapacity(const StreamUsage& usage) const {
  if (usage.frame_count == 0) return true;
  return usage.frame_count < limits_.max_stream_frames && usage.bytes + last_frame_bytes_ <= limits_.max_stream_bytes &&
         budget_.HasHeadroom(last_frame_bytes_);
}

void AdmissionController::ResetHistory() {
  history_.reset();
  history_quota_.reset();
}

bool AdmissionController::CanRetryPendingRequest(const StreamUsage& usage) const {
  return has_pending_request_ && !queue_entry_ && HasStreamCapacity(usage);
}

void AdmissionController::CancelPendingRequest() {
  has_pending_request_ = false;
  queue_entry_.reset();
}

transport::ReceivedBytes AdmissionController::ExtractObsoleteRequest() {
  return has_pending_request_ ? transport::ReceivedBytes() : std::exchange(pending_request_, {});
}

}  // namespace stereobp::server
