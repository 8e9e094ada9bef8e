#include "server/session/outcome_recorder.h"

#include <optional>
#include <string>

#include "proto/convert/diagnostics.h"
#include "proto/transport/status.h"

namespace stereobp::server {

void LogRejectedCall(const CallInfo& call, std::string_view error, LogRateLimiter& log_limiter) {
  if (!log_limiter.TryAcquire(Clock::now())) return;
  LogEvent(LogLevel::kWarning, "call refused", {{"peer", call.peer}, {"trace_id", call.trace_id}, {"error", error}});
}

void EvictCall(const CallInfo& call, EvictionCause cause, std::string_view reason, Metrics& metrics,
               LogRateLimiter& log_limiter) {
  metrics.RecordEvictedCall(cause);
  if (log_limiter.TryAcquire(Clock::now())) {
    LogEvent(LogLevel::kWarning, "call evicted",
             {{"peer", call.peer}, {"trace_id", call.trace_id}, {"reason", reason}});
  }
  call.cancel(transport::MakeStatus(transport::StatusCode::kUnavailable, "evicted: " + std::string(reason)));
}

void OutcomeRecorder::RecordResponse(const v1::MatchResponse& response, Seconds total_latency) {
  const transport::StatusCode code = transport::GetStatusCode(response.status());
  for (const v1::Diagnostic& diagnostic : response.diagnostics()) metrics_.RecordDiagnostic(diagnostic.code());
  if (code == transport::StatusCode::kOk) metrics_.RecordLatency(LatencyStage::kTotal, total_latency);
  if (const v1::Diagnostic* cause = convert::FindInvalidationCause(response)) {
    metrics_.RecordInvalidatedFrame();
    LogFrame("frame invalidated", response.frame_id(), {"cause", convert::GetDiagnosticName(cause->code())},
             cause->message());
    return;
  }
  metrics_.RecordFrame(code);
  if (code != transport::StatusCode::kOk && code != transport::StatusCode::kAborted) {
    LogFrame("frame failed", response.frame_id(), {"outcome", GetOutcomeLabel(code)}, response.status().message());
  }
}

void OutcomeRecorder::LogFrame(std::string_view event, uint64_t frame_id, LogField category, std::string_view error) {
  const std::optional<int> suppressed_count = call_log_limiter_.TryAcquire(Clock::now());
  if (!suppressed_count || !server_log_limiter_.TryAcquire(Clock::now())) return;
  LogEvent(LogLevel::kWarning, event,
           {{"peer", call_.peer},
            {"trace_id", call_.trace_id},
            {"frame_id", std::to_string(frame_id)},
            category,
            {"error", error},
            {"suppressed", *suppressed_count > 0 ? std::to_string(*suppressed_count) : ""}});
}

}  // namespace stereobp::server
