// Selects the calls to evict when other calls need their resources. These are pure functions; SessionManager takes the
// snapshots and cancels the calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "server/base/clock.h"

namespace stereobp::server {

enum class CallState : uint8_t {
  kUnused,   // No request has arrived yet.
  kIdle,     // Every request has been answered.
  kBusy,     // A frame is waiting or running.
  kWriting,  // A response is being sent, which completes only if the client reads.
};

// A snapshot of one call.
struct CallActivity {
  std::string_view peer;
  CallState state = CallState::kBusy;
  Seconds state_duration = {};  // The time since the call was opened, or a request or response was last transferred.
  size_t writing_bytes = 0;     // In kWriting: the size of the frame whose response is being sent.
  bool holds_frame_memory = false;
  bool holds_history = false;
};

enum class EvictionCause : uint8_t { kIdle, kNotReading, kPeerShare };

struct Eviction {
  size_t call_index = 0;
  EvictionCause cause = EvictionCause::kIdle;
};

// Returns kIdle or kNotReading if the call has waited for its client for at least `timeout`. A response gets one more
// second per 10 MB, because gRPC does not report the progress of a write.
std::optional<EvictionCause> FindInactivity(const CallActivity& call, Seconds timeout);

// Selects the call that a new call from `new_peer` replaces in a full server. Eligible are:
//  - an inactive call, unless its peer has a lower PeerCounter::GetRank than `new_peer`;
//  - any call of a host that has at least two calls more than the new call's host;
//  - an unused call of the same host, on a connection that has at least two calls more than the new call's.
// The host with the most calls loses one: an inactive call if it has any, from its connection with the most calls, and
// unused before used.
std::optional<Eviction> SelectCallToReplace(std::span<const CallActivity> calls, std::string_view new_peer,
                                            Seconds timeout);

// Selects an inactive call that holds a history, from the host with the most histories.
std::optional<Eviction> SelectHistoryToEvict(std::span<const CallActivity> calls, Seconds timeout);

}  // namespace stereobp::server
