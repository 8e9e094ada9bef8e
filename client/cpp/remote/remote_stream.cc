// One thread runs all of a stream's gRPC calls through a completion queue, so only NotifyWorker needs a lock.
//
// By default, new frames are written to one MatchStream call at a time. With StreamOptions::spread, each frame is a
// separate Match call, so that gRPC's load balancer or a proxy can choose a server for each. In both modes a frame is
// retained until its response arrives, and is resent if its call ends first.
#include "client/cpp/remote/remote_stream.h"

#include <grpcpp/alarm.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <algorithm>
#include <climits>
#include <deque>
#include <format>
#include <functional>
#include <list>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "client/cpp/remote/backoff.h"
#include "client/cpp/remote/queued_stream.h"
#include "client/cpp/remote/serialized_request.h"
#include "proto/transport/server_id.h"
#include "proto/transport/status.h"

namespace stereobp::client {
namespace {

using std::chrono::milliseconds;

// A frame is rejected once this many servers have been lost with it in flight, because it may be what stops them.
constexpr size_t kMaxLostServers = 3;

class RemoteStream final : public QueuedStream {
 public:
  RemoteStream(std::shared_ptr<Connection> connection, const StreamOptions& options)
      : QueuedStream(options),
        connection_(std::move(connection)),
        spread_(options.spread),
        thread_([this] { RunEventLoop(); }) {}

  ~RemoteStream() override {
    Cancel();
    thread_.join();
  }

 private:
  // Each tag in the completion queue is a pointer to one of these.
  using CompletionCallback = std::function<void(bool ok)>;

  struct SerializedFrame {
    FrameHandle handle;
    SerializedRequest request;
    std::set<std::string> lost_server_ids = {};

    // The last attempt has no other frame in flight, so that only the frame that stops servers is rejected.
    [[nodiscard]] bool RequiresIsolation() const { return lost_server_ids.size() + 1 == kMaxLostServers; }
  };

  struct Call {
    Clock::time_point start_time = Clock::now();
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncReaderWriter<grpc::ByteBuffer, v1::MatchResponse>> rpc;
    std::deque<SerializedFrame> in_flight_frames;  // Written and awaiting a response, oldest first.
    v1::MatchResponse response;                    // The destination of the pending read.
    grpc::Status status;
    bool has_pending_write = false;
    bool is_half_closed = false;
    bool is_draining = false;
    bool is_finished = false;
    CompletionCallback on_write;
    CompletionCallback on_read;
    CompletionCallback on_finish;

    [[nodiscard]] bool IsWritable() const { return !has_pending_write && !is_half_closed; }

    // Requires a completed read. Returns an empty string if no server accepted the call.
    [[nodiscard]] std::string GetServerId() const {
      const auto& metadata = context.GetServerInitialMetadata();
      const auto entry = metadata.find(transport::kServerIdHeader);
      return entry == metadata.end() ? "" : std::string(entry->second.data(), entry->second.size());
    }
  };

  // Wakes the event loop with an alarm that has already expired.
  void NotifyWorker() override {
    const std::lock_guard lock(alarm_mutex_);
    if (!std::exchange(alarm_is_set_, true)) {
      alarm_.Set(&completion_queue_, gpr_inf_past(GPR_CLOCK_MONOTONIC), &on_alarm_);
    }
  }

  void RunEventLoop() {
    void* tag = nullptr;
    bool ok = false;
    while (true) {
      const Clock::duration backoff_delay = backoff_.GetRemainingDelay();
      StartWrites(/*may_start_call=*/backoff_delay == Clock::duration());
      if (calls_.empty() && IsInputExhausted() && (frames_to_resend_.empty() || HasFailed())) break;
      if (completion_queue_.AsyncNext(&tag, &ok, ComputeWaitTimeout(backoff_delay)) ==
          grpc::CompletionQueue::GOT_EVENT) {
        (*static_cast<CompletionCallback*>(tag))(ok);
      }
      calls_.remove_if([](const Call& call) { return call.is_finished && !call.has_pending_write; });
    }
    {
      const std::lock_guard lock(alarm_mutex_);
      alarm_is_set_ = true;  // Never cleared again: an alarm must not be set on a queue that is shut down.
    }
    completion_queue_.Shutdown();
    while (completion_queue_.Next(&tag, &ok)) {
    }
  }

  // Returns the time until the pacing delay or the backoff delay ends, whichever is first; infinite if there is none.
  gpr_timespec ComputeWaitTimeout(Clock::duration backoff_delay) {
    std::optional<Clock::duration> timeout;
    if (const std::optional<Clock::time_point> deadline = ConsumePacingDeadline()) timeout = *deadline - Clock::now();
    if (backoff_delay > Clock::duration()) timeout = std::min(timeout.value_or(backoff_delay), backoff_delay);
    return timeout ? gpr_time_from_nanos(std::chrono::nanoseconds(*timeout).count(), GPR_TIMESPAN)
                   : gpr_inf_future(GPR_CLOCK_MONOTONIC);
  }

  // Starts every write that can start now, and half-closes the calls that will get no more frames.
  void StartWrites(bool may_start_call) {
    if (HasFailed()) {
      for (Call& call : calls_) call.context.TryCancel();
      return;
    }
    while (active_call_ == nullptr ? may_start_call : active_call_->IsWritable()) {
      std::optional<SerializedFrame> frame = GetNextFrame();
      if (!frame) break;
      if (active_call_ == nullptr) {
        StartCall(std::move(*frame));
      } else {
        WriteFrame(*active_call_, std::move(*frame));
      }
    }
    if (frames_to_resend_.empty() && IsInputExhausted()) active_call_ = nullptr;
    for (Call& call : calls_) {
      if (&call == active_call_ || !call.IsWritable()) continue;
      call.has_pending_write = call.is_half_closed = true;
      call.rpc->WritesDone(&call.on_write);
    }
    if (calls_.empty() && frames_to_resend_.empty()) backoff_.Reset();
  }

  // Frames to resend precede new frames. Expired and oversized frames are rejected here.
  std::optional<SerializedFrame> GetNextFrame() {
    const auto busy_call =
        std::ranges::find_if(calls_, [](const Call& call) { return !call.in_flight_frames.empty(); });
    if (busy_call != calls_.end() && busy_call->in_flight_frames.front().RequiresIsolation()) return std::nullopt;
    while (!frames_to_resend_.empty()) {
      if (busy_call != calls_.end() && frames_to_resend_.begin()->second.RequiresIsolation()) return std::nullopt;
      SerializedFrame frame = std::move(frames_to_resend_.extract(frames_to_resend_.begin()).mapped());
      if (!RejectFrameIfExpired(frame.handle)) return frame;
    }
    while (std::optional<Frame> frame = DequeueFrame()) {
      if (const size_t request_bytes = frame->request.ByteSizeLong(); request_bytes > INT_MAX) {
        RejectFrame(
            frame->handle,
            transport::MakeStatus(transport::StatusCode::kResourceExhausted,
                                  std::format("the request has {} bytes, but must be under 2 GiB", request_bytes)));
      } else if (!RejectFrameIfExpired(frame->handle)) {
        return SerializedFrame{.handle = frame->handle, .request = SerializedRequest(std::move(frame->request))};
      }
    }
    return std::nullopt;
  }

  void StartCall(SerializedFrame first_frame) {
    Call& call = calls_.emplace_back();
    call.on_write = [this, &call](bool ok) { OnWriteDone(call, ok); };
    call.on_read = [this, &call](bool ok) { OnReadDone(call, ok); };
    call.on_finish = [this, &call](bool) { OnCallFinished(call); };
    connection_->AddToken(call.context);
    // The metadata is sent with the first write, so StartCall has no completion event of its own.
    call.context.set_initial_metadata_corked(true);
    const char* method = spread_ ? "/stereobp.v1.StereoService/Match" : "/stereobp.v1.StereoService/MatchStream";
    call.rpc = grpc::TemplatedGenericStub<grpc::ByteBuffer, v1::MatchResponse>(connection_->GetChannel())
                   .PrepareCall(&call.context, method, &completion_queue_);
    call.rpc->StartCall(nullptr);
    WriteFrame(call, std::move(first_frame));
    call.rpc->Read(&call.response, &call.on_read);
    if (!spread_) active_call_ = &call;
  }

  void WriteFrame(Call& call, SerializedFrame frame) {
    int64_t remaining_ms = 0;
    if (frame.handle.deadline) {
      remaining_ms =
          std::max<int64_t>(1, std::chrono::ceil<milliseconds>(*frame.handle.deadline - Clock::now()).count());
    }
    grpc::WriteOptions options;
    if (spread_) options.set_last_message();
    call.is_half_closed = spread_;
    call.has_pending_write = true;
    call.rpc->Write(frame.request.MakeByteBuffer(remaining_ms), options, &call.on_write);
    call.in_flight_frames.push_back(std::move(frame));
  }

  // Stops writing frames to `call`. StartWrites then half-closes it.
  void DeactivateCall(const Call& call) {
    if (active_call_ == &call) active_call_ = nullptr;
  }

  // After a failed write, the call remains active until its final status shows whether to retry.
  void OnWriteDone(Call& call, bool ok) {
    if (ok) connection_->MarkServerReached();
    call.has_pending_write = false;
    call.is_half_closed |= !ok;
  }

  void OnReadDone(Call& call, bool ok) {
    if (!ok) {
      call.is_half_closed = true;
      call.rpc->Finish(&call.status, &call.on_finish);
      return;
    }
    connection_->MarkServerReached();
    v1::MatchResponse response = std::move(call.response);
    call.rpc->Read(&call.response, &call.on_read);
    if (call.in_flight_frames.empty()) {
      FailStream(connection_->MakeError(
          {grpc::INTERNAL,
           std::format("received a response with frame_id {}, but no frame is in flight", response.frame_id())}));
      return;
    }
    SerializedFrame frame = std::move(call.in_flight_frames.front());
    call.in_flight_frames.pop_front();
    call.is_draining |= response.draining();
    if (call.is_draining) DeactivateCall(call);
    if (transport::GetStatusCode(response.status()) == transport::StatusCode::kUnavailable) {
      DeactivateCall(call);
      RecordLostServer(call, frame);
      ResendOrRejectFrame(std::move(frame));
      HandleTransientFailure(call, {grpc::UNAVAILABLE, response.status().message()});
    } else {
      has_completed_frame_ = true;
      backoff_.Reset();
      response.clear_draining();
      CompleteFrame(frame.handle, std::move(response));
    }
  }

  void OnCallFinished(Call& call) {
    call.is_finished = true;
    DeactivateCall(call);
    if (call.in_flight_frames.empty()) return;
    if (IsMessageTooLarge(call.status)) {
      // gRPC does not identify the message, but the largest one must exceed the limit. The others are resent.
      const auto largest = std::ranges::max_element(
          call.in_flight_frames, {}, [](const SerializedFrame& frame) { return frame.request.GetByteCount(); });
      RejectFrame(largest->handle,
                  transport::MakeStatus(transport::StatusCode::kResourceExhausted, call.status.error_message()));
      call.in_flight_frames.erase(largest);
    } else if (IsTransientFailure(call.status)) {
      if (call.status.error_code() == grpc::RESOURCE_EXHAUSTED) {
        connection_->MarkServerReached();
      } else if (!call.is_draining) {  // A draining server has responded to every frame that it read.
        for (SerializedFrame& frame : call.in_flight_frames) RecordLostServer(call, frame);
      }
      HandleTransientFailure(
          call, call.status.ok()
                    ? grpc::Status(grpc::UNAVAILABLE,
                                   std::format("the call ended with {} frames in flight", call.in_flight_frames.size()))
                    : call.status);
    } else {
      FailStream(connection_->MakeError(call.status));
    }
    for (SerializedFrame& frame : call.in_flight_frames) ResendOrRejectFrame(std::move(frame));
    call.in_flight_frames.clear();
  }

  static bool IsMessageTooLarge(const grpc::Status& status) {
    return status.error_code() == grpc::RESOURCE_EXHAUSTED && status.error_message().contains("larger than max");
  }

  [[nodiscard]] bool IsTransientFailure(const grpc::Status& status) const {
    const grpc::StatusCode code = status.error_code();
    // If the server is at its call limit, a new stream fails immediately, but a stream that the server has already
    // admitted retries. That includes a call that gRPC reset because the server's network buffers were full.
    if (code == grpc::RESOURCE_EXHAUSTED) {
      return has_completed_frame_ || calls_.size() > 1 || status.error_message().contains("RST_STREAM");
    }
    // A call that a stopping server or a proxy terminates ends with CANCELLED, INTERNAL or UNKNOWN.
    return code == grpc::OK || code == grpc::UNAVAILABLE || code == grpc::CANCELLED || code == grpc::INTERNAL ||
           code == grpc::UNKNOWN;
  }

  // A server that accepted the call ended any earlier outage, so its loss restarts the retry timeout.
  void RecordLostServer(const Call& call, SerializedFrame& frame) {
    const std::string server_id = call.GetServerId();
    if (server_id.empty() || server_id == stopped_server_id_) return;
    if (frame.lost_server_ids.insert(server_id).second) backoff_.Reset();
    if (frame.lost_server_ids.size() == kMaxLostServers) stopped_server_id_ = server_id;
  }

  void ResendOrRejectFrame(SerializedFrame frame) {
    if (frame.lost_server_ids.size() == kMaxLostServers) {
      RejectFrame(
          frame.handle,
          transport::MakeStatus(
              transport::StatusCode::kInternal,
              std::format("{} servers were lost with this frame in flight; it may be the cause, so it is not resent",
                          kMaxLostServers)));
      return;
    }
    const uint64_t sequence_number = frame.handle.sequence_number;
    frames_to_resend_.emplace(sequence_number, std::move(frame));
  }

  // Starts a backoff delay, and fails the stream if the failures have lasted for the retry timeout.
  void HandleTransientFailure(const Call& call, const grpc::Status& status) {
    if (backoff_.RecordFailure(call.start_time) >= connection_->GetRetryTimeout()) {
      FailStream(connection_->MakeError(status));
    }
  }

  const std::shared_ptr<Connection> connection_;
  const bool spread_;
  grpc::CompletionQueue completion_queue_;
  std::list<Call> calls_;
  Call* active_call_ = nullptr;  // The call that the next frame is written to. If null, that frame starts a new call.
  std::map<uint64_t, SerializedFrame> frames_to_resend_;  // By sequence number.
  Backoff backoff_;
  bool has_completed_frame_ = false;
  // The last server that a rejected frame was lost with. It may accept calls while it stops, and those do not count.
  std::string stopped_server_id_;

  std::mutex alarm_mutex_;  // Guards alarm_ and alarm_is_set_.
  grpc::Alarm alarm_;
  bool alarm_is_set_ = false;
  CompletionCallback on_alarm_ = [this](bool) {
    const std::lock_guard lock(alarm_mutex_);
    alarm_is_set_ = false;
  };

  std::thread thread_;  // Declared last, so that it starts after the other members are initialized.
};

}  // namespace

std::unique_ptr<Stream> OpenRemoteStream(std::shared_ptr<Connection> connection, const StreamOptions& options) {
  return std::make_unique<RemoteStream>(std::move(connection), options);
}

}  // namespace stereobp::client
