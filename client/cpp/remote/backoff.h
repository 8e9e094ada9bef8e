// The delay before a client retries after a failure.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <random>

namespace stereobp::client {

// Exponential backoff between attempts: no delay after the first failure, then 10 ms doubling up to 500 ms. Jitter of
// 25% keeps clients from retrying simultaneously.
class Backoff {
 public:
  using Clock = std::chrono::steady_clock;

  // Returns the time since the first failure after the last Reset. Concurrent calls count as one attempt.
  Clock::duration RecordFailure(Clock::time_point call_start_time) {
    const Clock::time_point now = Clock::now();
    if (!first_failure_time_) first_failure_time_ = now;
    if (call_start_time >= retry_time_) {
      retry_time_ = now + delay_ * std::uniform_int_distribution(75, 125)(random_) / 100;
      delay_ = std::clamp<Clock::duration>(2 * delay_, std::chrono::milliseconds(10), std::chrono::milliseconds(500));
    }
    return now - *first_failure_time_;
  }

  void Reset() {
    first_failure_time_.reset();
    delay_ = {};
  }

  [[nodiscard]] Clock::duration GetRemainingDelay() const {
    return std::max(retry_time_ - Clock::now(), Clock::duration());
  }

 private:
  std::optional<Clock::time_point> first_failure_time_;
  Clock::time_point retry_time_;
  Clock::duration delay_ = {};
  std::minstd_rand random_{static_cast<uint32_t>(Clock::now().time_since_epoch().count())};
};

}  // namespace stereobp::client
