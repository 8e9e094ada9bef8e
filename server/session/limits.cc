#include "server/session/limits.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "proto/convert/status.h"

namespace stereobp::server {

void CheckLimit(std::string_view quantity, uint64_t value, uint64_t limit, std::string_view flag) {
  if (value <= limit) return;
  throw convert::LimitExceeded(
      std::format("{} is {}, but this server allows at most {} ({})", quantity, value, limit, flag));
}

v1::Limits ToMessage(const Limits& limits) {
  v1::Limits message;
  message.set_max_pixels(limits.max_pixels);
  message.set_max_disparities(limits.max_disparities);
  message.set_max_work(limits.max_work);
  message.set_max_message_bytes(limits.max_message_bytes);
  message.set_max_streams(limits.max_streams);
  message.set_max_stream_frames(limits.max_stream_frames);
  message.set_max_stream_bytes(limits.max_stream_bytes);
  message.set_max_host_memory_bytes(limits.max_host_memory_bytes);
  message.set_max_device_memory_bytes(limits.max_device_memory_bytes);
  message.set_max_stream_age_ms(std::llround(limits.max_stream_age_s * 1000));
  return message;
}

void CheckParamsLimits(const Limits& limits, const Params& params) {
  CheckLimit("params.num_disparities", params.num_disparities.value_or(0), limits.max_disparities, "--max-disparities");
}

void CheckFrameLimits(const Limits& limits, const Params& params, const FrameCost& cost) {
  CheckLimit("left.width x left.height", cost.pixel_count, limits.max_pixels, "--max-pixels");
  if (!params.num_disparities) {
    CheckLimit("params.num_disparities is unset, and the maximum size of the automatic range",
               std::min(cost.matched_width, kMaxDisparities), limits.max_disparities, "--max-disparities");
  }
  CheckLimit("the frame's work (pixels x disparities x iterations)", cost.work, limits.max_work, "--max-work");
  CheckLimit("the frame's working memory in bytes", cost.working_memory.host_bytes, limits.GetWorkerBudget().host_bytes,
             "half of --max-memory");
  CheckLimit("the frame's device memory in bytes", cost.working_memory.device_bytes,
             limits.GetWorkerBudget().device_bytes, "--max-device-memory");
}

}  // namespace stereobp::server
