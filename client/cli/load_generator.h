// Sends frames to a client at a controlled rate, from one or more concurrent streams, and measures the results.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "client/cli/output/frame_statistics.h"
#include "stereobp/client.h"

namespace stereobp::cli {

// How one stream sends its frames.
struct SendOptions {
  StreamOptions stream = {};
  std::optional<double> rate_hz = {};  // Unset: as fast as the stream accepts frames.
  uint32_t deadline_ms = 0;

  // Returns a frame's scheduled send time relative to that of frame 0, or zero if rate_hz is unset.
  [[nodiscard]] std::chrono::nanoseconds GetSendOffset(double frame_index) const {
    return std::chrono::nanoseconds(rate_hz ? static_cast<int64_t>(frame_index * 1e9 / *rate_hz) : 0);
  }
};

struct LoadOptions {
  SendOptions send = {};
  int stream_count = 1;
  double duration_s = 3;
};

struct LoadReport {
  FrameStatistics statistics;
  std::chrono::duration<double> elapsed = {};
};

// Each stream cycles through `requests`. With a rate, the streams' send times are staggered evenly, and latency is
// measured from the scheduled send time, so that it includes any delay due to backpressure. Throws if a frame fails.
LoadReport GenerateLoad(Client& client, std::span<const v1::MatchRequest> requests, const LoadOptions& options);

// Returns the largest count from 1 to `max_count` for which `passes` is true, or 0 if there is none. `passes` must be
// monotonic. The search doubles the count until it fails, and then bisects.
int FindMaxPassingCount(int max_count, const std::function<bool(int)>& passes);

// Calls `send_frames` on another thread and then closes the stream, while this thread passes each result to
// `handle_result`. An exception from either function stops both and propagates to the caller.
void SendAndReceive(Stream& stream, const std::function<void()>& send_frames,
                    const std::function<void(FrameResult)>& handle_result);

}  // namespace stereobp::cli
