#include "proto/convert/status.h"

#include <new>

#include "proto/convert/diagnostics.h"
#include "stereobp/progress.h"

namespace stereobp::convert {

v1::Status GetCurrentExceptionStatus() {
  using transport::MakeStatus;
  using transport::StatusCode;
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return MakeStatus(StatusCode::kInvalidArgument, error.what());
  } catch (const LimitExceeded& error) {
    return MakeStatus(StatusCode::kResourceExhausted, error.what());
  } catch (const DeviceOutOfMemory& error) {
    return MakeStatus(StatusCode::kResourceExhausted, error.what());
  } catch (const std::bad_alloc&) {
    return MakeStatus(StatusCode::kResourceExhausted, "there is not enough free host memory for this frame");
  } catch (const Cancelled& error) {
    return MakeStatus(StatusCode::kCancelled, error.what());
  } catch (const DeviceError& error) {
    return MakeStatus(StatusCode::kUnavailable, error.what());
  } catch (const std::exception& error) {
    return MakeStatus(StatusCode::kInternal, error.what());
  }
}

v1::MatchResponse MakeCurrentExceptionResponse() {
  v1::MatchResponse response = transport::MakeErrorResponse(GetCurrentExceptionStatus());
  response.mutable_timing();  // Makes the field present, with all values 0.
  try {
    throw;
  } catch (const DiagnosticError& error) {
    *response.add_diagnostics() = ToMessage(error.GetDiagnostic());
    return response;
  } catch (const std::exception&) {
    return response;
  }
}

}  // namespace stereobp::convert
