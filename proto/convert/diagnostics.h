// Converts diagnostics and drift estimates to and from their messages.
#pragma once

#include <string>

#include "stereobp/camera.h"
#include "stereobp/diagnostics.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::convert {

// Throws InvalidArgument for an undefined value.
DiagnosticMode FromMessage(v1::Checks checks);

v1::DisparityRange ToMessage(DisparityRange range);
v1::Diagnostic ToMessage(const Diagnostic& diagnostic);
v1::Drift ToMessage(const Drift& drift);

// Returns the name that metrics, logs and the command use: "swapped_views" for DIAGNOSTIC_CODE_SWAPPED_VIEWS. A code
// that only a newer server defines is formatted as its number.
std::string GetDiagnosticName(v1::DiagnosticCode code);

// Returns the first diagnostic that caused all pixels of a matched frame to be marked unknown. Returns null if there is
// none, or if the response's status is an error.
const v1::Diagnostic* FindInvalidationCause(const v1::MatchResponse& response);

}  // namespace stereobp::convert
