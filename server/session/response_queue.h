// A reorder buffer: the frames of a stream finish in any order, but their responses must be sent in request order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "server/base/clock.h"
#include "server/scheduling/worker_pool.h"
#include "server/session/admission_controller.h"
#include "server/session/frame_memory_budget.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::server {

// The state of one request, from its arrival until its response has been written.
struct ResponseSlot {
  uint64_t sequence_number = 0;  // The index of the request in its stream.
  uint64_t frame_id = 0;         // Chosen by the client, and not necessarily unique.
  uint32_t deadline_ms = 0;
  Clock::time_point arrival_time;
  Clock::time_point decoded_time;
  Clock::time_point completion_time;
  std::weak_ptr<Task> task;
  size_t frame_bytes = 0;  // Of the request and the response. 0 before admission and after a failure.
  FrameMemoryBudget::Reservation response_reservation;
  std::optional<v1::MatchResponse> response;

  // Stores or replaces the response. An error response has no images, so it releases the reservation.
  void SetResponse(v1::MatchResponse new_response);
};

// Not thread-safe. A reference to a slot is valid until that slot is removed.
class ResponseQueue {
 public:
  ResponseSlot& AppendSlot();
  // Returns null if the slot has been removed.
  ResponseSlot* FindSlot(uint64_t sequence_number);
  // Removes all slots, including one that is being written.
  void Clear();

  // In request order.
  [[nodiscard]] auto begin() { return slots_.begin(); }
  [[nodiscard]] auto end() { return slots_.end(); }
  [[nodiscard]] ResponseSlot& front() { return slots_.front(); }
  [[nodiscard]] ResponseSlot& back() { return slots_.back(); }
  [[nodiscard]] size_t size() const { return slots_.size(); }
  [[nodiscard]] bool empty() const { return slots_.empty(); }

  [[nodiscard]] StreamUsage ComputeUsage() const;

  // For a live stream: replaces each unsent result that was complete before the request of `newest` arrived with a
  // "dropped" response. Such a result is still here only because the client reads slowly.
  void DropStaleResults(const ResponseSlot& newest);

  // Returns whether the first slot has a response and no write is in progress.
  [[nodiscard]] bool CanBeginWrite() const { return !is_writing_ && !slots_.empty() && slots_.front().response; }
  // Moves the response out of the first slot. The slot, and so its reservation, remains until FinishWrite.
  v1::MatchResponse BeginWrite();
  void FinishWrite();
  [[nodiscard]] bool is_writing() const { return is_writing_; }
  // Returns whether the write in progress may be buffered and sent with the next one, which is ready. "Dropped"
  // responses occur in runs, which then take one system call. A response with images is never buffered.
  [[nodiscard]] bool CanCoalesceWrite() const;

 private:
  std::deque<ResponseSlot> slots_;
  uint64_t removed_count_ = 0;  // Equal to the sequence number of the first slot.
  bool is_writing_ = false;
};

}  // namespace stereobp::server
