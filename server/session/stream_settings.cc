#include "server/session/stream_settings.h"

#include <format>
#include <string>
#include <utility>

#include "stereobp/errors.h"

namespace stereobp::server {
namespace {

// Returns an error message if an enum field has an undefined value.
std::optional<std::string> FindOptionsError(const v1::StreamOptions& options) {
  if (!v1::StreamMode_IsValid(options.mode())) {
    return std::format("stream_options.mode is {}, but must be STREAM_MODE_LOSSLESS or STREAM_MODE_LIVE",
                       std::to_underlying(options.mode()));
  }
  if (!v1::Priority_IsValid(options.priority())) {
    return std::format("stream_options.priority is {}, but must be PRIORITY_LOW, PRIORITY_NORMAL or PRIORITY_HIGH",
                       std::to_underlying(options.priority()));
  }
  return std::nullopt;
}

}  // namespace

void StreamSettings::ApplyRequest(v1::MatchRequest& request) {
  if (request.has_calibration()) {
    calibration_ = request.calibration();
  } else if (calibration_) {
    *request.mutable_calibration() = *calibration_;
  }
  // The error is thrown last, so that valid params are stored despite it.
  const std::optional<std::string> options_error = FindOptionsError(request.stream_options());
  if (request.has_stream_options() && !options_error) options_ = request.stream_options();
  if (request.has_params()) {
    try {
      params_ = convert::ResolveParams(request.params(), custom_presets_);
      CheckParamsLimits(limits_, params_);
      params_error_.reset();
    } catch (const std::exception& error) {
      params_error_ = error.what();
      throw;
    }
  } else if (params_error_) {
    throw InvalidArgument("params is unset, and the last params sent on this stream were rejected: " + *params_error_);
  }
  if (options_error) throw InvalidArgument(*options_error);
}

double StreamSettings::GetSchedulingWeight() const {
  if (options_.priority() == v1::PRIORITY_LOW) return 0.25;
  return options_.priority() == v1::PRIORITY_HIGH ? 4 : 1;
}

}  // namespace stereobp::server
