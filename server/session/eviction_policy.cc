#include "server/session/eviction_policy.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "server/base/peer.h"

namespace stereobp::server {
namespace {

constexpr double kMinReadBytesPerSecond = 10e6;

std::optional<Eviction> SelectHighestRanked(const std::vector<Eviction>& candidates,
                                            std::span<const CallActivity> calls, const PeerCounter& counter) {
  if (candidates.empty()) return std::nullopt;
  return std::ranges::max(candidates, {}, [&](const Eviction& candidate) {
    const CallActivity& call = calls[candidate.call_index];
    const bool is_unused = call.state == CallState::kUnused;
    return std::tuple(counter.GetHostCount(call.peer), is_unused || candidate.cause != EvictionCause::kPeerShare,
                      counter.GetConnectionCount(call.peer), is_unused, call.state_duration);
  });
}

}  // namespace

std::optional<EvictionCause> FindInactivity(const CallActivity& call, Seconds timeout) {
  const Seconds transfer_time(static_cast<double>(call.writing_bytes) / kMinReadBytesPerSecond);
  if (call.state == CallState::kBusy || call.state_duration < timeout + transfer_time) return std::nullopt;
  return call.state == CallState::kWriting ? EvictionCause::kNotReading : EvictionCause::kIdle;
}

std::optional<Eviction> SelectCallToReplace(std::span<const CallActivity> calls, std::string_view new_peer,
                                            Seconds timeout) {
  PeerCounter counter;
  for (const CallActivity& call : calls) counter.Add(call.peer);
  const auto [new_host_count, new_connection_count] = counter.GetRank(new_peer);
  std::vector<Eviction> candidates;
  for (size_t i = 0; i < calls.size(); ++i) {
    const auto [host_count, connection_count] = counter.GetRank(calls[i].peer);
    if (counter.GetRank(calls[i].peer) < counter.GetRank(new_peer)) continue;
    const bool is_excess_unused_call = calls[i].state == CallState::kUnused &&
                                       GetPeerHost(calls[i].peer) == GetPeerHost(new_peer) &&
                                       connection_count >= new_connection_count + 2;
    if (const std::optional<EvictionCause> cause = FindInactivity(calls[i], timeout)) {
      candidates.push_back({i, *cause});
    } else if (host_count >= new_host_count + 2 || is_excess_unused_call) {
      candidates.push_back({i, EvictionCause::kPeerShare});
    }
  }
  return SelectHighestRanked(candidates, calls, counter);
}

std::optional<Eviction> SelectHistoryToEvict(std::span<const CallActivity> calls, Seconds timeout) {
  PeerCounter counter;
  std::vector<Eviction> candidates;
  for (size_t i = 0; i < calls.size(); ++i) {
    if (!calls[i].holds_history) continue;
    counter.Add(calls[i].peer);
    if (const std::optional<EvictionCause> cause = FindInactivity(calls[i], timeout)) candidates.push_back({i, *cause});
  }
  return SelectHighestRanked(candidates, calls, counter);
}

}  // namespace stereobp::server
