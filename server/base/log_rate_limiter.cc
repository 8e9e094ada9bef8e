#include "server/base/log_rate_limiter.h"

#include <algorithm>
#include <utility>

namespace stereobp::server {

std::optional<int> LogRateLimiter::TryAcquire(Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  if (now > refill_time_) {
    const Seconds elapsed = now - std::exchange(refill_time_, now);
    token_count_ = std::min(burst_size_, token_count_ + (elapsed.count() * lines_per_s_));
  }
  if (token_count_ < 1) {
    ++suppressed_count_;
    return std::nullopt;
  }
  --token_count_;
  return std::exchange(suppressed_count_, 0);
}

}  // namespace stereobp::server
