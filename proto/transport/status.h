// The status of one frame, as MatchResponse.status carries it. Header-only, and independent of gRPC and of the engine,
// so that both the remote-only client and the server's core can use it.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "stereobp/v1/stereo.pb.h"

namespace stereobp::transport {

// The gRPC status codes that stereobp uses, with gRPC's numeric values.
enum class StatusCode : uint8_t {
  kOk = 0,
  kCancelled = 1,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kResourceExhausted = 8,
  kAborted = 10,  // A live stream dropped the frame because a newer one arrived.
  kInternal = 13,
  kUnavailable = 14,  // This server or its GPU cannot process frames; another server may succeed.
};

inline v1::Status MakeStatus(StatusCode code, std::string message) {
  v1::Status status;
  status.set_code(static_cast<int>(code));
  status.set_message(std::move(message));
  return status;
}

inline StatusCode GetStatusCode(const v1::Status& status) { return static_cast<StatusCode>(status.code()); }

// Returns a response in which only `status` is set.
inline v1::MatchResponse MakeErrorResponse(v1::Status status) {
  v1::MatchResponse response;
  *response.mutable_status() = std::move(status);
  return response;
}

}  // namespace stereobp::transport
