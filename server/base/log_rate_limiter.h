// Keeps a misbehaving client from flooding the log.
#pragma once

#include <mutex>
#include <optional>

#include "server/base/clock.h"

namespace stereobp::server {

// A token bucket with one token per log line. Thread-safe.
class LogRateLimiter {
 public:
  LogRateLimiter(double burst_size, double lines_per_s)
      : burst_size_(burst_size), lines_per_s_(lines_per_s), token_count_(burst_size) {}

  // Returns nullopt if the line must be suppressed. Otherwise consumes a token, and returns the number of lines that
  // were suppressed since the previous success.
  std::optional<int> TryAcquire(Clock::time_point now);

 private:
  const double burst_size_;
  const double lines_per_s_;
  std::mutex mutex_;
  double token_count_;
  Clock::time_point refill_time_;
  int suppressed_count_ = 0;
};

}  // namespace stereobp::server
