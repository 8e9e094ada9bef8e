// Converts the exceptions of the engine and of the server's limits to the status of a frame.
#pragma once

#include <stdexcept>

#include "proto/transport/status.h"
#include "stereobp/errors.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::convert {

// A valid frame exceeds a configured limit. The message gives the frame's value and the limit.
class LimitExceeded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Returns the status for the exception being handled, so call it from a catch block. Only DeviceError becomes
// StatusCode::kUnavailable.
v1::Status GetCurrentExceptionStatus();

// Call from a catch block. Returns a response with that status, empty timing and, for a DiagnosticError, its
// diagnostic.
v1::MatchResponse MakeCurrentExceptionResponse();

}  // namespace stereobp::convert
