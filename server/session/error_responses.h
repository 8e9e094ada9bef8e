// The responses for frames that the server does not process to completion.
#pragma once

#include <cstdint>
#include <format>
#include <string>
#include <utility>

#include "proto/transport/status.h"
#include "server/base/clock.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::server {

// Every response of the server has `timing`, even if all its values are 0.
inline v1::MatchResponse MakeUnprocessedResponse(transport::StatusCode code, std::string message) {
  v1::MatchResponse response = transport::MakeErrorResponse(transport::MakeStatus(code, std::move(message)));
  response.mutable_timing();
  return response;
}

inline v1::MatchResponse MakeDroppedResponse() {
  return MakeUnprocessedResponse(transport::StatusCode::kAborted,
                                 "dropped: a newer frame of this live stream replaced it");
}

// `deadline_ms` is the request's field. `wait_time` is the time since the request arrived.
inline v1::MatchResponse MakeExpiredInQueueResponse(uint32_t deadline_ms, Seconds wait_time) {
  const double wait_ms = wait_time.count() * 1000;
  const bool is_own_deadline = deadline_ms > 0 && wait_ms >= deadline_ms;
  return MakeUnprocessedResponse(
      transport::StatusCode::kDeadlineExceeded,
      std::format("{}, and it expired before a worker started the frame, which waited {:.0f} ms",
                  is_own_deadline ? std::format("deadline_ms is {}", deadline_ms) : "the call has a deadline",
                  wait_ms));
}

inline v1::MatchResponse MakeExpiredWhileRunningResponse(uint32_t deadline_ms) {
  return MakeUnprocessedResponse(
      transport::StatusCode::kDeadlineExceeded,
      std::format("deadline_ms is {}, and the frame was stopped after running for that long", deadline_ms));
}

inline v1::MatchResponse MakeUnavailableResponse(std::string reason) {
  return MakeUnprocessedResponse(transport::StatusCode::kUnavailable, std::move(reason));
}

}  // namespace stereobp::server
