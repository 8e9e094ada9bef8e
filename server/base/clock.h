// The monotonic clock for all deadlines and durations in the server.
#pragma once

#include <chrono>

namespace stereobp::server {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Later than every real time point. As a deadline, it means that there is none.
inline constexpr Clock::time_point kInfiniteFuture = Clock::time_point::max();

inline Clock::time_point AddDuration(Clock::time_point start, Seconds duration) {
  return start + std::chrono::duration_cast<Clock::duration>(duration);
}

}  // namespace stereobp::server
