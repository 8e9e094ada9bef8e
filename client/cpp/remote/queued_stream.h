// The part of a Stream that the remote and the in-process client share: the window, in-order delivery of results, and
// frame dropping in live mode. It does not depend on gRPC.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

#include "client/cpp/remote/pacer.h"
#include "stereobp/remote_client.h"

namespace stereobp::client {

// A subclass runs a worker thread that dequeues frames, has them matched, and completes or rejects each exactly once,
// in any order. All methods are thread-safe.
class QueuedStream : public Stream {
 public:
  using Clock = std::chrono::steady_clock;

  // Identifies a dequeued frame.
  struct FrameHandle {
    uint64_t sequence_number = 0;  // The index of the frame among those passed to Send.
    std::optional<Clock::time_point> deadline = {};
    uint32_t deadline_ms = 0;  // The value in the request, for the error message.
    bool resets_history = false;
    Clock::time_point dequeue_time = {};
  };

  struct Frame {
    FrameHandle handle;
    v1::MatchRequest request;  // Includes the inherited params and calibration, so it can be sent to any server.
  };

  explicit QueuedStream(const StreamOptions& options);

  void Send(v1::MatchRequest request) final;
  [[nodiscard]] bool Full() const final;
  void Close() final;
  std::optional<FrameResult> Receive() final;
  void Cancel() final;

 protected:
  // Called, with no lock held, when the result of DequeueFrame, IsInputExhausted or HasFailed may have changed.
  virtual void NotifyWorker() = 0;

  // Does not block. Returns std::nullopt if no frame is pending, the window is full, the stream has failed, or the
  // pacer is delaying the frame.
  std::optional<Frame> DequeueFrame();
  // If the pacer delayed a frame since the last call, returns when to call DequeueFrame again. NotifyWorker is not
  // called at that time. The pacer delays frames only after responses with ABORTED.
  std::optional<Clock::time_point> ConsumePacingDeadline();

  // Returns whether DequeueFrame will never return another frame.
  [[nodiscard]] bool IsInputExhausted() const;
  [[nodiscard]] bool HasFailed() const;

  // Delivers the response of the server or the matcher.
  void CompleteFrame(const FrameHandle& handle, v1::MatchResponse response);
  // Delivers an error for a frame that was not processed.
  void RejectFrame(const FrameHandle& handle, v1::Status status);
  // Rejects the frame with DEADLINE_EXCEEDED and returns true if its deadline has passed.
  bool RejectFrameIfExpired(const FrameHandle& handle);

  // Has no effect if the stream has already failed.
  void FailStream(const ServiceError& error);

 private:
  // The state of a frame from Send until Receive.
  struct ResultSlot {
    uint64_t frame_id = 0;
    Clock::time_point submission_time;
    bool is_dequeued = false;
    std::optional<FrameResult> result = {};
  };

  // Both require mutex_ to be held.
  [[nodiscard]] bool IsFullLocked() const;
  void StoreResultLocked(uint64_t sequence_number, v1::MatchResponse response);

  const StreamOptions options_;
  mutable std::mutex mutex_;  // Guards the members below.
  std::condition_variable window_available_;
  std::condition_variable result_available_;
  std::deque<ResultSlot> slots_;
  uint64_t first_sequence_number_ = 0;  // Of slots_.front().
  int dequeued_slot_count_ = 0;
  std::deque<Frame> pending_frames_;  // Submitted and not yet dequeued.
  Pacer pacer_;
  std::optional<Clock::time_point> pacing_deadline_;
  v1::Params last_params_;
  std::optional<v1::Calibration> last_calibration_;
  // A frame with reset_history was dropped or rejected, so the next dequeued frame must set that field.
  bool history_reset_pending_ = false;
  bool is_closed_ = false;
  std::optional<ServiceError> failure_;
};

}  // namespace stereobp::client
