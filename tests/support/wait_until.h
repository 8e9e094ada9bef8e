// Lets a test wait for another thread or process without a fixed sleep.
#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace stereobp::test {

// Polls `condition` until it returns true. Returns false after a timeout that only a failing test reaches.
inline bool WaitUntil(const std::function<bool()>& condition) {
  constexpr std::chrono::seconds kTimeout(60);
  constexpr std::chrono::milliseconds kPollInterval(5);
  const auto deadline = std::chrono::steady_clock::now() + kTimeout;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(kPollInterval);
  }
  return true;
}

}  // namespace stereobp::test
