// The settings that persist across the requests of one stream: params, calibration, mode and priority. A request needs
// to include only those that change.
#pragma once

#include <optional>
#include <string>

#include "proto/convert/params.h"
#include "server/session/limits.h"
#include "stereobp/params.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::server {

// Not thread-safe.
class StreamSettings {
 public:
  // Both arguments must outlive this object.
  StreamSettings(const Limits& limits, const convert::CustomPresets& custom_presets)
      : limits_(limits), custom_presets_(custom_presets) {}

  // Stores the settings that `request` has, and copies the stored calibration into a request that has none. Calling it
  // again with the same request has no further effect.
  //
  // Throws InvalidArgument or convert::LimitExceeded for invalid params or stream_options; the other is still stored.
  // After invalid params, every request without params throws InvalidArgument. A calibration is stored without
  // validation, so an invalid one makes later frames fail as well. Falling back to the previous value of either would
  // silently produce another result than the client requested. Invalid stream_options keep the previous value.
  void ApplyRequest(v1::MatchRequest& request);

  [[nodiscard]] const Params& params() const { return params_; }
  [[nodiscard]] bool is_live() const { return options_.mode() == v1::STREAM_MODE_LIVE; }
  // Returns the Job::weight for the stream's priority.
  [[nodiscard]] double GetSchedulingWeight() const;

 private:
  const Limits& limits_;
  const convert::CustomPresets& custom_presets_;
  Params params_;
  std::optional<std::string> params_error_;  // Set while the last params that were sent are invalid.
  std::optional<v1::Calibration> calibration_;
  v1::StreamOptions options_;
};

}  // namespace stereobp::server
