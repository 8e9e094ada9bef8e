#include "server/base/connection_acceptor.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <format>
#include <utility>

#include "server/base/peer.h"
#include "server/base/resources.h"

namespace stereobp::server {
namespace {

constexpr int kStopPollPeriodMs = 50;
constexpr std::chrono::milliseconds kOverloadBackoff{5};
constexpr std::chrono::milliseconds kEvictedCloseTimeout{500};

std::string FormatPeer(const sockaddr_storage& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const auto format_ip = [&](int family, const void* ip) { return inet_ntop(family, ip, text.data(), text.size()); };
  if (address.ss_family == AF_INET) {
    const auto& v4 = reinterpret_cast<const sockaddr_in&>(address);
    return std::format("ipv4:{}:{}", format_ip(AF_INET, &v4.sin_addr), ntohs(v4.sin_port));
  }
  if (address.ss_family != AF_INET6) return "unix:";
  const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address);
  if (IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr)) {
    return std::format("ipv4:{}:{}", format_ip(AF_INET, &v6.sin6_addr.s6_addr[12]), ntohs(v6.sin6_port));
  }
  return std::format("ipv6:[{}{}]:{}", format_ip(AF_INET6, &v6.sin6_addr),
                     v6.sin6_scope_id == 0 ? "" : std::format("%{}", v6.sin6_scope_id), ntohs(v6.sin6_port));
}

// Returns 0 unless `descriptor` is a socket.
ino_t GetSocketInode(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

// Returns false, without any effect, if `descriptor` no longer refers to the socket `inode`.
bool ShutDownSocket(int descriptor, ino_t inode) {
  // Another thread may close and reuse `descriptor` at any time, but not its duplicate.
  const int duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (duplicate < 0) return false;
  const bool is_same_socket = GetSocketInode(duplicate) == inode;
  if (is_same_socket) shutdown(duplicate, SHUT_RDWR);
  close(duplicate);
  return is_same_socket;
}

// Waits until a descriptor below `limit` is free, and moves the socket there. Returns `descriptor` on timeout.
int MoveDescriptorBelow(int descriptor, int limit) {
  for (auto time = kOverloadBackoff; time <= kEvictedCloseTimeout; time += kOverloadBackoff) {
    std::this_thread::sleep_for(kOverloadBackoff);
    const int duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0) continue;
    close(duplicate < limit ? descriptor : duplicate);
    if (duplicate < limit) return duplicate;
  }
  return descriptor;
}

}  // namespace

ConnectionAcceptor::ConnectionAcceptor(std::vector<Endpoint> endpoints, Options options)
    : endpoints_(std::move(endpoints)),
      options_(std::move(options)),
      thread_([this](const std::stop_token& stop_token) { RunAcceptLoop(stop_token); }) {}

void ConnectionAcceptor::RunAcceptLoop(const std::stop_token& stop_token) {
  std::vector<pollfd> sockets;
  std::vector<const Handler*> handlers;
  for (const Endpoint& endpoint : endpoints_) {
    for (const int descriptor : endpoint.listener.descriptors()) {
      sockets.push_back({.fd = descriptor, .events = POLLIN, .revents = 0});
      handlers.push_back(&endpoint.handler);
    }
  }
  while (!stop_token.stop_requested()) {
    if (poll(sockets.data(), sockets.size(), kStopPollPeriodMs) <= 0) continue;
    for (size_t i = 0; i < sockets.size(); ++i) {
      if (sockets[i].revents != 0) AcceptConnection(sockets[i].fd, *handlers[i]);
    }
  }
}

void ConnectionAcceptor::AcceptConnection(int listener_descriptor, const Handler& handler) {
  sockaddr_storage address{};
  socklen_t address_size = sizeof(address);
  int descriptor =
      accept4(listener_descriptor, reinterpret_cast<sockaddr*>(&address), &address_size, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (descriptor < 0) {
    if (errno != EAGAIN && errno != ECONNABORTED) std::this_thread::sleep_for(kOverloadBackoff);
    return;
  }
  std::string peer = FormatPeer(address);
  connections_.erase(descriptor);
  // The kernel assigns the lowest free number, so at least `descriptor` others are open. Half of the reserve is for new
  // connections while evicted ones close, and the other half for files.
  const int process_limit = GetDescriptorLimit();
  const int reserved_count = std::min(64, process_limit / 4);
  const int eviction_threshold = std::min(options_.max_descriptor_count, process_limit - reserved_count);
  const int rejection_threshold = eviction_threshold + reserved_count / 2;
  const bool has_evicted = descriptor >= eviction_threshold && EvictIdleConnection();
  // In a burst, evictions outpace the handlers that close the evicted connections.
  if (has_evicted && descriptor >= rejection_threshold)
    descriptor = MoveDescriptorBelow(descriptor, rejection_threshold);
  if (descriptor >= rejection_threshold) {
    close(descriptor);
    options_.on_drop(ConnectionDropCause::kRejected, peer);
    return;
  }
  connections_[descriptor] = {std::move(peer), GetSocketInode(descriptor), accepted_count_++};
  handler(descriptor);
}

bool ConnectionAcceptor::EvictIdleConnection() {
  const std::set<std::string> busy_peers = options_.get_busy_peers();
  std::vector<decltype(connections_)::iterator> candidates;
  std::map<std::string_view, int> idle_counts_by_host;
  for (auto entry = connections_.begin(); entry != connections_.end(); ++entry) {
    if (busy_peers.contains(entry->second.peer)) continue;
    candidates.push_back(entry);
    ++idle_counts_by_host[GetPeerHost(entry->second.peer)];
  }
  if (candidates.empty()) return false;
  const auto victim = std::ranges::min(candidates, {}, [&](auto entry) {
    return std::pair(-idle_counts_by_host.at(GetPeerHost(entry->second.peer)), entry->second.accept_index);
  });
  // If the victim was already closed, its descriptor is free for the next connection.
  if (ShutDownSocket(victim->first, victim->second.inode)) {
    options_.on_drop(ConnectionDropCause::kEvicted, victim->second.peer);
  }
  connections_.erase(victim);
  return true;
}

}  // namespace stereobp::server
