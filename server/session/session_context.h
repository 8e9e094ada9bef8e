// The server-wide objects that all sessions share.
#pragma once

#include <span>

#include "proto/convert/params.h"
#include "server/base/log_rate_limiter.h"
#include "server/scheduling/worker_pool.h"
#include "server/session/frame_memory_budget.h"
#include "server/session/limits.h"
#include "server/session/metrics.h"
#include "stereobp/pipeline.h"

namespace stereobp::server {

// SessionManager owns the referenced objects. They are thread-safe, and outlive all sessions and their tasks.
struct SessionContext {
  const Limits& limits;
  const convert::CustomPresets& custom_presets;
  WorkerPool& worker_pool;
  FrameMemoryBudget& memory_budget;
  BufferPool& buffer_pool;
  MapCache& map_cache;
  Metrics& metrics;
  LogRateLimiter& log_limiter;
  std::span<const Shape> shapes = {};
};

}  // namespace stereobp::server
