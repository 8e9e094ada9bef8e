// A matcher whose behavior is encoded in the first three pixels of the left view, for testing the server without the
// engine. Pixel 0 is a FakeAction, pixel 1 is a delay in milliseconds before that action, and pixel 2 is the byte that
// fills the outputs.
#pragma once

#include <atomic>
#include <cstdint>

#include "server/scheduling/matcher_set.h"

namespace stereobp::test {

enum class FakeAction : uint8_t {
  kMatch,
  kBlock,            // Blocks until FakeMatcherState::is_unblocked is set.
  kRunWithProgress,  // Like kBlock, but reports progress, so it can be cancelled.
  kOutOfDeviceMemory,
  kDeviceError,
  kLogicError,
};

inline constexpr size_t kFakeBytesPerPixel = 16;  // Working memory, on both the host and the device.

// Shared by all matchers of a set.
struct FakeMatcherState {
  std::atomic<bool> is_unblocked = false;
  std::atomic<bool> is_release_blocked = false;  // Matcher::ReleaseMemory blocks while this is set.
  std::atomic<int> started_count = 0;            // Calls of Matcher::Match.
  std::atomic<size_t> allocated_bytes = 0;
};

// `state` must outlive the matchers. The set has one core per worker.
server::MatcherSet MakeFakeMatcherSet(int worker_count, FakeMatcherState& state);

}  // namespace stereobp::test
