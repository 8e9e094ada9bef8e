// Implements Client without a server: frames go through the same conversion and pipeline code, in this process.
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "client/cpp/remote/queued_stream.h"
#include "proto/convert/frame.h"
#include "proto/convert/params.h"
#include "proto/convert/status.h"
#include "proto/transport/status.h"
#include "stereobp/client.h"

namespace stereobp {
namespace {

// What one frame of a stream passes to the next.
struct StreamState {
  StreamHistory history;
  DriftTracker drift_tracker;
};

// Serializes the frames of a client and all of its streams onto one Matcher.
class SharedMatcher {
 public:
  SharedMatcher(std::unique_ptr<Matcher> matcher, std::vector<Shape> shapes)
      : matcher_(std::move(matcher)), shapes_(std::move(shapes)) {}

  // `state` is null for a frame that is not part of a stream.
  v1::MatchResponse Match(const v1::MatchRequest& request, StreamState* state = nullptr) {
    PipelineOptions options{.map_cache = &map_cache_, .shapes = shapes_};
    if (state != nullptr) {
      if (request.reset_history()) {
        state->history.Reset();
        state->drift_tracker.Reset();
      }
      options.match.history = &state->history;
      options.drift_tracker = &state->drift_tracker;
    }
    const std::lock_guard lock(mutex_);
    v1::MatchResponse response;
    try {
      if (device_failure_) {
        *response.mutable_status() = *device_failure_;
      } else {
        response = convert::ProcessRequest(request, convert::ResolveParams(request.params()), *matcher_, options);
      }
    } catch (const std::exception&) {
      *response.mutable_status() = convert::GetCurrentExceptionStatus();
    }
    if (transport::GetStatusCode(response.status()) == transport::StatusCode::kUnavailable) {
      device_failure_ = response.status();
    }
    response.set_frame_id(request.frame_id());
    return response;
  }

 private:
  static constexpr size_t kMapCacheBytes = size_t{256} << 20;

  std::mutex mutex_;  // Guards the members below.
  std::unique_ptr<Matcher> matcher_;
  std::vector<Shape> shapes_;
  MapCache map_cache_{kMapCacheBytes};
  // A matcher must not be used after a DeviceError, so every later frame gets this status.
  std::optional<v1::Status> device_failure_;
};

class InProcessStream final : public client::QueuedStream {
 public:
  InProcessStream(std::shared_ptr<SharedMatcher> matcher, const StreamOptions& options)
      : QueuedStream(options), matcher_(std::move(matcher)), thread_([this] { RunWorker(); }) {}

  ~InProcessStream() override {
    Cancel();
    thread_.join();
  }

 private:
  void NotifyWorker() override {
    {
      const std::lock_guard lock(notification_mutex_);
      is_notified_ = true;
    }
    notification_.notify_one();
  }

  void RunWorker() {
    while (!IsInputExhausted()) {
      if (const std::optional<Frame> frame = DequeueFrame()) {
        if (!RejectFrameIfExpired(frame->handle)) {
          CompleteFrame(frame->handle, matcher_->Match(frame->request, &state_));
        }
      } else {
        std::unique_lock lock(notification_mutex_);
        notification_.wait(lock, [&] { return std::exchange(is_notified_, false); });
      }
    }
  }

  std::shared_ptr<SharedMatcher> matcher_;
  StreamState state_;
  std::mutex notification_mutex_;  // Guards is_notified_.
  std::condition_variable notification_;
  bool is_notified_ = false;
  std::thread thread_;  // Declared last, so that it starts after the other members are initialized.
};

class InProcessClient final : public Client {
 public:
  InProcessClient(std::unique_ptr<Matcher> matcher, std::vector<Shape> shapes)
      : matcher_(std::make_shared<SharedMatcher>(std::move(matcher), std::move(shapes))) {}

  v1::MatchResponse Match(v1::MatchRequest request) override { return matcher_->Match(request); }

  std::unique_ptr<Stream> OpenStream(const StreamOptions& options) override {
    return std::make_unique<InProcessStream>(matcher_, options);
  }

 private:
  std::shared_ptr<SharedMatcher> matcher_;
};

}  // namespace

std::unique_ptr<Client> MakeInProcessClient(std::unique_ptr<Matcher> matcher, std::vector<Shape> shapes) {
  return std::make_unique<InProcessClient>(std::move(matcher), std::move(shapes));
}

}  // namespace stereobp
