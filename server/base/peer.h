// Identifies clients for the limits that divide a resource among them.
//
// A peer is one connection, in gRPC's notation: "ipv4:192.0.2.1:40000", "ipv6:[::1]:40000" or "unix:". Its host is the
// same without the port. All Unix socket connections are one peer.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace stereobp::server {

inline std::string_view GetPeerHost(std::string_view peer) { return peer.substr(0, peer.rfind(':')); }

// Counts the units of a resource, such as open calls, per host and per connection. Not thread-safe.
class PeerCounter {
 public:
  void Add(std::string_view peer, int count = 1) {
    AddToCount(host_counts_, GetPeerHost(peer), count);
    AddToCount(connection_counts_, peer, count);
  }

  [[nodiscard]] int GetHostCount(std::string_view peer) const { return GetCount(host_counts_, GetPeerHost(peer)); }
  [[nodiscard]] int GetConnectionCount(std::string_view peer) const { return GetCount(connection_counts_, peer); }
  // The peer with the greatest rank is evicted first.
  [[nodiscard]] std::pair<int, int> GetRank(std::string_view peer) const {
    return {GetHostCount(peer), GetConnectionCount(peer)};
  }

 private:
  using Counts = std::map<std::string, int, std::less<>>;

  static void AddToCount(Counts& counts, std::string_view key, int count) {
    const auto entry = counts.try_emplace(std::string(key)).first;
    entry->second += count;
    if (entry->second == 0) counts.erase(entry);
  }
  static int GetCount(const Counts& counts, std::string_view key) {
    const auto entry = counts.find(key);
    return entry == counts.end() ? 0 : entry->second;
  }

  Counts host_counts_;
  Counts connection_counts_;
};

}  // namespace stereobp::server
