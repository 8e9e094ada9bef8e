// Records the outcomes of calls and their frames in the metrics, and logs failed and invalidated frames.
#pragma once

#include <cstdint>
#include <string_view>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/log_rate_limiter.h"
#include "server/session/call.h"
#include "server/session/metrics.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::server {

// Logs a call that is rejected before any frame is read, subject to `log_limiter`.
void LogRejectedCall(const CallInfo& call, std::string_view error, LogRateLimiter& log_limiter);

// Ends `call` with UNAVAILABLE and the message "evicted: `reason`", counts it, and logs it subject to `log_limiter`.
void EvictCall(const CallInfo& call, EvictionCause cause, std::string_view reason, Metrics& metrics,
               LogRateLimiter& log_limiter);

// One per call.
class OutcomeRecorder {
 public:
  // All arguments must outlive this object. A log line must pass both `server_log_limiter` and a per-call limiter.
  OutcomeRecorder(const CallInfo& call, Metrics& metrics, LogRateLimiter& server_log_limiter)
      : call_(call), metrics_(metrics), server_log_limiter_(server_log_limiter) {}

  // `total_latency` is the time since the request arrived. Frames that a live stream drops are not logged.
  void RecordResponse(const v1::MatchResponse& response, Seconds total_latency);

 private:
  // `category` is the log field that classifies `error`.
  void LogFrame(std::string_view event, uint64_t frame_id, LogField category, std::string_view error);

  const CallInfo& call_;
  Metrics& metrics_;
  LogRateLimiter& server_log_limiter_;
  LogRateLimiter call_log_limiter_{/*burst_size=*/5, /*lines_per_s=*/0.2};
};

}  // namespace stereobp::server
