// The configured limits on frames, streams and memory, and the checks that reject a frame before it uses resources.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "stereobp/params.h"
#include "stereobp/pipeline.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::server {

inline constexpr uint64_t kMiB = 1 << 20;

// The message Limits in stereo.proto documents each field.
struct Limits {
  uint64_t max_pixels = 8192 * 4320;
  int max_disparities = kMaxDisparities;
  uint64_t max_work = 1'000'000'000'000;
  uint64_t max_message_bytes = 320 * kMiB;  // Two views of max_pixels at four bytes per pixel, plus row padding.
  int max_streams = 1024;
  int max_stream_frames = 16;
  uint64_t max_stream_bytes = 256 * kMiB;
  uint64_t max_host_memory_bytes = 4096 * kMiB;
  uint64_t max_device_memory_bytes = 0;
  double max_stream_age_s = 0;
  double eviction_timeout_s = 2;  // Not in the message. See FindInactivity.

  // max_host_memory_bytes is partitioned into three budgets: half for the workers' matchers, a quarter for decoded
  // requests, responses and histories, and a quarter for gRPC's buffers.
  [[nodiscard]] MemoryUse GetWorkerBudget() const {
    return {max_host_memory_bytes / 2, max_device_memory_bytes == 0 ? SIZE_MAX : max_device_memory_bytes};
  }
  [[nodiscard]] size_t GetFrameBudgetBytes() const { return max_host_memory_bytes / 4; }
  [[nodiscard]] size_t GetNetworkBudgetBytes() const { return max_host_memory_bytes / 4; }
};

v1::Limits ToMessage(const Limits& limits);

// Each of these throws convert::LimitExceeded, with the value, the limit and the flag that sets it.
void CheckLimit(std::string_view quantity, uint64_t value, uint64_t limit, std::string_view flag);
void CheckParamsLimits(const Limits& limits, const Params& params);
void CheckFrameLimits(const Limits& limits, const Params& params, const FrameCost& cost);

}  // namespace stereobp::server
