#include "server/session/response_queue.h"

#include <utility>

#include "proto/transport/status.h"
#include "server/session/error_responses.h"

namespace stereobp::server {

void ResponseSlot::SetResponse(v1::MatchResponse new_response) {
  if (transport::GetStatusCode(new_response.status()) != transport::StatusCode::kOk) {
    frame_bytes = 0;
    response_reservation.reset();
  }
  new_response.set_frame_id(frame_id);
  response = std::move(new_response);
  completion_time = Clock::now();
}

ResponseSlot& ResponseQueue::AppendSlot() {
  ResponseSlot& slot = slots_.emplace_back();
  slot.sequence_number = removed_count_ + slots_.size() - 1;
  return slot;
}

ResponseSlot* ResponseQueue::FindSlot(uint64_t sequence_number) {
  return sequence_number < removed_count_ ? nullptr : &slots_[sequence_number - removed_count_];
}

void ResponseQueue::Clear() {
  removed_count_ += slots_.size();
  slots_.clear();
  is_writing_ = false;
}

StreamUsage ResponseQueue::ComputeUsage() const {
  StreamUsage usage;
  for (const ResponseSlot& slot : slots_) {
    usage.frame_count += slot.frame_bytes > 0 ? 1 : 0;
    usage.bytes += slot.frame_bytes;
  }
  return usage;
}

void ResponseQueue::DropStaleResults(const ResponseSlot& newest) {
  for (size_t i = is_writing_ ? 1 : 0; &slots_[i] != &newest; ++i) {
    ResponseSlot& slot = slots_[i];
    if (slot.response && slot.frame_bytes > 0 && slot.completion_time < newest.arrival_time) {
      slot.SetResponse(MakeDroppedResponse());
    }
  }
}

v1::MatchResponse ResponseQueue::BeginWrite() {
  is_writing_ = true;
  return std::move(*slots_.front().response);
}

void ResponseQueue::FinishWrite() {
  is_writing_ = false;
  slots_.pop_front();
  ++removed_count_;
}

bool ResponseQueue::CanCoalesceWrite() const {
  return slots_.front().frame_bytes == 0 && slots_.size() > 1 && slots_[1].response;
}

}  // namespace stereobp::server
