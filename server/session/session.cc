#include "server/session/session.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <utility>

#include "proto/convert/status.h"
#include "proto/transport/status.h"
#include "server/base/peer.h"
#include "server/session/error_responses.h"
#include "server/session/frame_task.h"
#include "stereobp/errors.h"

namespace stereobp::server {
namespace {

using transport::GetStatusCode;
using transport::MakeStatus;
using transport::StatusCode;

// Bounds the number of unsent error responses, which do not count against the per-stream limits.
constexpr size_t kMaxResponseSlots = 1024;

template <class Function>
void RunUnlocked(std::unique_lock<std::mutex>& lock, const Function& function) {
  lock.unlock();
  function();
  lock.lock();
}

}  // namespace

Session::Session(const SessionContext& context, CallInfo call, std::shared_ptr<Flow> flow,
                 CallTransport& call_transport)
    : context_(context),
      call_(std::move(call)),
      flow_(std::move(flow)),
      transport_(call_transport),
      settings_(context.limits, context.custom_presets),
      admission_(context.limits, context.memory_budget, call_.is_unary, std::string(GetPeerHost(call_.peer))),
      recorder_(call_, context.metrics, context.log_limiter) {}

void Session::Start() {
  std::unique_lock lock(mutex_);
  DriveTransport(lock);
}

void Session::OnRequest(const transport::ReceivedBytes& encoded_request) {
  const Clock::time_point arrival_time = Clock::now();
  DecodedRequest decoded = DecodeRequest(encoded_request.chunks);
  const Clock::time_point decoded_time = Clock::now();
  context_.metrics.RecordReceivedBytes(decoded.encoded_bytes);
  context_.metrics.RecordLatency(LatencyStage::kDecode, decoded_time - arrival_time);

  transport::ReceivedBytes obsolete_request;  // Declared before `lock`, so that it is released after the mutex.
  std::unique_lock lock(mutex_);
  is_reading_ = false;
  if (final_status_) return;
  has_received_request_ = true;
  if (!responses_.is_writing()) last_transfer_time_ = arrival_time;
  if (admission_.has_pending_request()) {  // Only a live stream is read in this state.
    admission_.SupersedePendingRequest();
    CompleteSlot(responses_.back(), MakeDroppedResponse());
  }
  obsolete_request = admission_.ExtractObsoleteRequest();

  ResponseSlot& slot = responses_.AppendSlot();
  slot.frame_id = decoded.request.frame_id();
  slot.deadline_ms = decoded.request.deadline_ms();
  slot.arrival_time = arrival_time;
  slot.decoded_time = decoded_time;
  AdmitOrRejectRequest(std::move(decoded), encoded_request);
  if (call_.is_unary) StopReading({});
  DriveTransport(lock);
}

void Session::OnRequestsEnded() {
  std::unique_lock lock(mutex_);
  is_reading_ = false;
  StopReading(call_.is_unary ? MakeStatus(StatusCode::kInvalidArgument, "the call has no request") : v1::Status());
  DriveTransport(lock);
}

void Session::OnResponseWritten() {
  std::unique_lock lock(mutex_);
  if (!responses_.is_writing()) return;  // The call was cancelled during the write.
  context_.metrics.RecordLatency(LatencyStage::kSend, Clock::now() - responses_.front().completion_time);
  responses_.FinishWrite();
  last_transfer_time_ = Clock::now();
  DriveTransport(lock);
}

void Session::OnCancelled() {
  std::unique_lock lock(mutex_);
  for (const ResponseSlot& slot : responses_) {
    // The outcome of a response is recorded when its write begins.
    if (responses_.is_writing() && &slot == &responses_.front()) continue;
    if (const std::shared_ptr<Task> task = slot.task.lock()) task->Interrupt();
    CancelQueuedTask(slot);
    context_.metrics.RecordFrame(StatusCode::kCancelled);
  }
  responses_.Clear();
  admission_.CancelPendingRequest();
  admission_.ResetHistory();
  final_status_ = MakeStatus(StatusCode::kCancelled, "the call was cancelled");
  DriveTransport(lock);
}

void Session::ScheduleDrain(Clock::time_point drain_time, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (drain_time >= drain_time_) return;
  drain_time_ = drain_time;
  drain_reason_ = reason;
}

void Session::CheckTimeouts(Clock::time_point now) {
  std::unique_lock lock(mutex_);
  DrainAtMaxAge(now);
  if (drain_time_ != kInfiniteFuture && now >= AddDuration(drain_time_, kDrainReadPeriod)) {
    StopReading(MakeStatus(StatusCode::kUnavailable,
                           drain_reason_ + "; resend the frames that have no response on a new stream"));
  }
  if (admission_.has_pending_request()) {
    const std::optional<std::string> stop_reason = context_.worker_pool.GetStopReason();
    if (stop_reason || now >= admission_.pending_deadline()) {
      admission_.CancelPendingRequest();
      ResponseSlot& slot = responses_.back();
      CompleteSlot(slot, stop_reason ? MakeUnavailableResponse(*stop_reason)
                                     : MakeExpiredInQueueResponse(slot.deadline_ms, now - slot.arrival_time));
    }
  }
  // Otherwise Start may not have been called yet, and the transport must not be used before that.
  if (final_status_ || !responses_.empty()) DriveTransport(lock);
}

CallActivity Session::GetActivity(Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  CallActivity activity{.peer = call_.peer,
                        .state_duration = now - last_transfer_time_,
                        .holds_frame_memory = responses_.ComputeUsage().frame_count > 0,
                        .holds_history = admission_.has_history()};
  if (responses_.is_writing()) {
    activity.state = CallState::kWriting;
    activity.writing_bytes = responses_.front().frame_bytes;
  } else if (responses_.empty()) {
    activity.state = has_received_request_ ? CallState::kIdle : CallState::kUnused;
  }
  return activity;
}

void Session::OnMemoryAvailable() {
  std::unique_lock lock(mutex_);
  if (!admission_.is_waiting_for_memory()) return;
  RetryAdmission();
  DriveTransport(lock);
}

void Session::OnTaskComplete(uint64_t sequence_number, v1::MatchResponse response) {
  std::unique_lock lock(mutex_);
  ResponseSlot* slot = responses_.FindSlot(sequence_number);
  // The call may have been cancelled, and a task that is interrupted may complete twice.
  if (slot == nullptr || slot->response) return;
  if (response.has_drift()) corrects_drift_ = response.drift().corrected();
  CompleteSlot(*slot, std::move(response));
  if (settings_.is_live() && slot->frame_bytes > 0) responses_.DropStaleResults(*slot);
  DriveTransport(lock);
}

void Session::AdmitOrRejectRequest(DecodedRequest decoded, const transport::ReceivedBytes& encoded_request) {
  try {
    AdmitRequest(std::move(decoded), encoded_request);
  } catch (const std::exception&) {
    admission_.CancelPendingRequest();
    CompleteSlot(responses_.back(), convert::MakeCurrentExceptionResponse());
  }
}

// This runs again for each retry of a pending request, so every step before TryAdmit must be idempotent.
void Session::AdmitRequest(DecodedRequest decoded, const transport::ReceivedBytes& encoded_request) {
  v1::MatchRequest& request = decoded.request;
  if (request.reset_history()) {
    admission_.ResetHistory();
    drift_tracker_ = std::make_shared<SharedDriftTracker>();
  }
  if (decoded.error) throw InvalidArgument(*decoded.error);
  settings_.ApplyRequest(request);

  ResponseSlot& slot = responses_.back();
  const std::chrono::milliseconds timeout(request.deadline_ms());
  const AdmissionCandidate candidate{
      .request_bytes = decoded.encoded_bytes,
      .cost = admission_.ValidateFrame(request, settings_.params(), context_.worker_pool.GetMatcherForEstimates()),
      .deadline = timeout.count() == 0 ? call_.deadline : std::min(call_.deadline, slot.arrival_time + timeout),
      .is_live = settings_.is_live()};
  // After the validation, so that an invalid frame does not replace a valid one.
  if (settings_.is_live()) DropQueuedFrames();

  const auto retry = [weak_session = weak_from_this()] {
    if (const std::shared_ptr<Session> session = weak_session.lock()) session->OnMemoryAvailable();
  };
  std::optional<AdmissionGrant> grant =
      admission_.TryAdmit(candidate, encoded_request, responses_.ComputeUsage(), retry);
  if (grant) SubmitFrame(slot, std::move(request), candidate, std::move(*grant));
}

void Session::RetryAdmission() {
  AdmitOrRejectRequest(DecodeRequest(admission_.pending_request().chunks), admission_.pending_request());
}

void Session::SubmitFrame(ResponseSlot& slot, v1::MatchRequest request, const AdmissionCandidate& candidate,
                          AdmissionGrant grant) {
  const auto on_complete = [weak_session = weak_from_this(),
                            number = slot.sequence_number](v1::MatchResponse response) {
    if (const std::shared_ptr<Session> session = weak_session.lock()) {
      session->OnTaskComplete(number, std::move(response));
    }
  };
  const auto task =
      std::make_shared<FrameTask>(context_,
                                  FrameTask::Inputs{.request = std::move(request),
                                                    .request_reservation = std::move(grant.request_reservation),
                                                    .params = settings_.params(),
                                                    .history = grant.history,
                                                    .drift_tracker = drift_tracker_,
                                                    .sequence_number = slot.sequence_number,
                                                    .arrival_time = slot.arrival_time,
                                                    .decoded_time = slot.decoded_time},
                                  on_complete);
  task->flow = flow_;
  task->is_serial = grant.history != nullptr;
  task->weight = settings_.GetSchedulingWeight();
  task->work = candidate.cost.work;
  task->memory = candidate.cost.working_memory;
  task->deadline = candidate.deadline;

  slot.task = task;
  slot.frame_bytes = grant.frame_bytes;
  slot.response_reservation = std::move(grant.response_reservation);
  if (!context_.worker_pool.SubmitTask(task)) {
    CompleteSlot(slot, MakeUnavailableResponse(*context_.worker_pool.GetStopReason()));
  }
}

// A stream with a history or a drift correction is exempt, because its next server would start without them.
void Session::DrainAtMaxAge(Clock::time_point now) {
  const double max_age_s = context_.limits.max_stream_age_s;
  if (max_age_s == 0 || call_.is_unary || admission_.has_history() || corrects_drift_) return;
  if (drain_time_ != kInfiniteFuture || now < AddDuration(open_time_, Seconds(max_age_s))) return;
  drain_time_ = now;
  drain_reason_ = std::format("the stream has reached its maximum age of {} s (--max-stream-age)", max_age_s);
}

// Returns whether the slot had a task that had not started.
bool Session::CancelQueuedTask(const ResponseSlot& slot) {
  const std::shared_ptr<Task> task = slot.task.lock();
  return task && context_.worker_pool.CancelQueuedTask(*task);
}

void Session::DropQueuedFrames() {
  for (ResponseSlot& slot : responses_) {
    if (CancelQueuedTask(slot)) CompleteSlot(slot, MakeDroppedResponse());
  }
}

void Session::CompleteSlot(ResponseSlot& slot, v1::MatchResponse response) {
  // Later frames would fail too, so the stream ends and the client reconnects.
  if (GetStatusCode(response.status()) == StatusCode::kUnavailable) StopReading(response.status());
  slot.SetResponse(std::move(response));
}

void Session::StopReading(v1::Status final_status) {
  if (!final_status_) final_status_ = std::move(final_status);
}

// A live stream is read even without capacity. Otherwise its frames would queue in network buffers, where a newer frame
// cannot replace them.
bool Session::CanRead() const {
  if (final_status_ || is_reading_ || responses_.size() >= kMaxResponseSlots) return false;
  return settings_.is_live() ||
         (!admission_.has_pending_request() && admission_.HasStreamCapacity(responses_.ComputeUsage()));
}

// Performs every operation that the state allows. Only one thread at a time runs the loop. Other threads just update
// the state, which the loop reads again before it exits, so the transport may also call back synchronously.
void Session::DriveTransport(std::unique_lock<std::mutex>& lock) {
  if (std::exchange(is_driving_transport_, true)) return;
  while (!is_finished_) {
    if (admission_.has_pending_request() && admission_.CanRetryPendingRequest(responses_.ComputeUsage())) {
      RetryAdmission();
    } else if (transport::ReceivedBytes obsolete = admission_.ExtractObsoleteRequest(); obsolete.owner) {
      RunUnlocked(lock, [&] { obsolete = {}; });
    } else if (CanRead()) {
      is_reading_ = true;
      RunUnlocked(lock, [&] { transport_.ReadRequest(); });
    } else if (responses_.CanBeginWrite()) {
      WriteNextResponse(lock);
    } else if (final_status_ && responses_.empty()) {
      is_finished_ = true;
      const v1::Status status = *final_status_;
      RunUnlocked(lock, [&] { transport_.FinishCall(status); });
    } else {
      break;
    }
  }
  is_driving_transport_ = false;
}

void Session::WriteNextResponse(std::unique_lock<std::mutex>& lock) {
  v1::MatchResponse response = responses_.BeginWrite();
  const Clock::time_point now = Clock::now();
  last_transfer_time_ = now;
  response.set_draining(now >= drain_time_);
  recorder_.RecordResponse(response, now - responses_.front().arrival_time);
  if (call_.is_unary) {
    is_finished_ = true;
    RunUnlocked(lock, [&] { transport_.WriteResponseAndFinish(std::move(response)); });
  } else {
    const bool allow_buffering = responses_.CanCoalesceWrite();
    RunUnlocked(lock, [&] { transport_.WriteResponse(std::move(response), allow_buffering); });
  }
}

}  // namespace stereobp::server
