#include "client/cpp/remote/queued_stream.h"

#include <format>
#include <utility>

#include "proto/transport/status.h"

namespace stereobp::client {

QueuedStream::QueuedStream(const StreamOptions& options) : options_(options) {
  if (options.window < 1) throw InvalidArgument(std::format("window is {}, but must be at least 1", options.window));
}

void QueuedStream::Send(v1::MatchRequest request) {
  {
    std::unique_lock lock(mutex_);
    window_available_.wait(lock, [&] { return failure_ || is_closed_ || !IsFullLocked(); });
    if (failure_) throw ServiceError(*failure_);
    if (is_closed_) throw std::logic_error("Send was called on a closed stream");

    if (request.has_params()) last_params_ = request.params();
    *request.mutable_params() = last_params_;
    if (request.has_calibration()) last_calibration_ = request.calibration();
    if (last_calibration_) *request.mutable_calibration() = *last_calibration_;
    if (!request.has_stream_options()) {
      request.mutable_stream_options()->set_mode(options_.live ? v1::STREAM_MODE_LIVE : v1::STREAM_MODE_LOSSLESS);
      request.mutable_stream_options()->set_priority(options_.priority);
    }
    // A live stream has at most one pending frame.
    if (options_.live && !pending_frames_.empty()) {
      StoreResultLocked(pending_frames_.front().handle.sequence_number,
                        transport::MakeErrorResponse(transport::MakeStatus(
                            transport::StatusCode::kAborted, "the live stream replaced this frame with a newer one")));
      history_reset_pending_ |= pending_frames_.front().request.reset_history();
      pending_frames_.clear();
    }
    const Clock::time_point now = Clock::now();
    pacer_.RecordSubmission(now);
    FrameHandle handle = {.sequence_number = first_sequence_number_ + slots_.size()};
    if (request.deadline_ms() > 0) handle.deadline = now + std::chrono::milliseconds(request.deadline_ms());
    handle.deadline_ms = request.deadline_ms();
    slots_.push_back({.frame_id = request.frame_id(), .submission_time = now});
    pending_frames_.push_back({.handle = handle, .request = std::move(request)});
  }
  NotifyWorker();
}

bool QueuedStream::Full() const {
  const std::lock_guard lock(mutex_);
  return IsFullLocked();
}

bool QueuedStream::IsFullLocked() const { return !options_.live && std::ssize(slots_) >= options_.window; }

void QueuedStream::Close() {
  {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
  }
  result_available_.notify_all();
  window_available_.notify_all();
  NotifyWorker();
}

std::optional<FrameResult> QueuedStream::Receive() {
  std::unique_lock lock(mutex_);
  const auto has_result = [&] { return !slots_.empty() && slots_.front().result; };
  const auto is_finished = [&] { return is_closed_ && slots_.empty(); };
  result_available_.wait(lock, [&] { return has_result() || is_finished() || failure_; });
  if (is_finished()) return std::nullopt;
  if (!has_result()) throw ServiceError(*failure_);

  ResultSlot slot = std::move(slots_.front());
  slots_.pop_front();
  ++first_sequence_number_;
  const bool unblocks_pending_frame =
      slot.is_dequeued && dequeued_slot_count_-- == options_.window && !pending_frames_.empty();
  lock.unlock();
  window_available_.notify_one();
  result_available_.notify_all();  // Another thread may be waiting for the next result or for the end of the stream.
  if (unblocks_pending_frame) NotifyWorker();
  return std::move(slot.result);
}

void QueuedStream::Cancel() {
  FailStream(ServiceError(static_cast<int>(transport::StatusCode::kCancelled), "the stream was canceled"));
  NotifyWorker();
}

std::optional<QueuedStream::Frame> QueuedStream::DequeueFrame() {
  const std::lock_guard lock(mutex_);
  if (failure_ || pending_frames_.empty() || dequeued_slot_count_ == options_.window) return std::nullopt;
  const Clock::time_point now = Clock::now();
  if (const Clock::time_point send_time = pacer_.ComputeSendTime(); options_.live && !is_closed_ && now < send_time) {
    pacing_deadline_ = send_time;
    return std::nullopt;
  }
  pacer_.RecordSend(now);
  Frame frame = std::move(pending_frames_.front());
  pending_frames_.pop_front();
  if (std::exchange(history_reset_pending_, false)) frame.request.set_reset_history(true);
  frame.handle.dequeue_time = now;
  frame.handle.resets_history = frame.request.reset_history();
  slots_[frame.handle.sequence_number - first_sequence_number_].is_dequeued = true;
  ++dequeued_slot_count_;
  return frame;
}

std::optional<QueuedStream::Clock::time_point> QueuedStream::ConsumePacingDeadline() {
  const std::lock_guard lock(mutex_);
  return std::exchange(pacing_deadline_, std::nullopt);
}

bool QueuedStream::IsInputExhausted() const {
  const std::lock_guard lock(mutex_);
  return failure_ || (is_closed_ && pending_frames_.empty());
}

bool QueuedStream::HasFailed() const {
  const std::lock_guard lock(mutex_);
  return failure_.has_value();
}

void QueuedStream::CompleteFrame(const FrameHandle& handle, v1::MatchResponse response) {
  const std::lock_guard lock(mutex_);
  pacer_.RecordResponse(handle.sequence_number, handle.dequeue_time, response);
  StoreResultLocked(handle.sequence_number, std::move(response));
}

void QueuedStream::StoreResultLocked(uint64_t sequence_number, v1::MatchResponse response) {
  ResultSlot& slot = slots_[sequence_number - first_sequence_number_];
  response.set_frame_id(slot.frame_id);
  slot.result = {.response = std::move(response), .latency = Clock::now() - slot.submission_time};
  if (sequence_number == first_sequence_number_) result_available_.notify_all();
}

void QueuedStream::RejectFrame(const FrameHandle& handle, v1::Status status) {
  const std::lock_guard lock(mutex_);
  history_reset_pending_ |= handle.resets_history;
  StoreResultLocked(handle.sequence_number, transport::MakeErrorResponse(std::move(status)));
}

bool QueuedStream::RejectFrameIfExpired(const FrameHandle& handle) {
  if (!handle.deadline || Clock::now() < *handle.deadline) return false;
  RejectFrame(handle, transport::MakeStatus(transport::StatusCode::kDeadlineExceeded,
                                            std::format("deadline_ms is {}, and it expired before the frame was sent",
                                                        handle.deadline_ms)));
  return true;
}

void QueuedStream::FailStream(const ServiceError& error) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = error;
  result_available_.notify_all();
  window_available_.notify_all();
}

}  // namespace stereobp::client
