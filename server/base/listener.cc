#include "server/base/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <format>
#include <set>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "proto/transport/channel_settings.h"

namespace stereobp::server {
namespace {

// IPv4 and IPv6 addresses store the port at the same offset.
union IpAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr generic;
};

// Appends a listening socket to `descriptors`. Returns 0, or an errno value.
int OpenListeningSocket(const sockaddr* address, socklen_t address_size, std::vector<int>& descriptors) {
  const int descriptor = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (descriptor < 0) return errno;
  const auto set_option = [&](int level, int name, int value) {
    setsockopt(descriptor, level, name, &value, sizeof(value));
  };
  if (address->sa_family != AF_UNIX) {
    set_option(SOL_SOCKET, SO_REUSEADDR, 1);  // Ignores a previous server's connections in the TIME_WAIT state.
    // Accepted sockets inherit these two.
    set_option(IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(IPPROTO_TCP, TCP_USER_TIMEOUT, transport::kKeepaliveTimeoutMs);
  }
  if (address->sa_family == AF_INET6) set_option(IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(descriptor, address, address_size) != 0 || listen(descriptor, SOMAXCONN) != 0) {
    const int error = errno;
    close(descriptor);
    return error;
  }
  descriptors.push_back(descriptor);
  return 0;
}

bool IsWildcard(const IpAddress& address) {
  return address.generic.sa_family == AF_INET ? address.v4.sin_addr.s_addr == INADDR_ANY
                                              : IN6_IS_ADDR_UNSPECIFIED(&address.v6.sin6_addr);
}

bool IsMissingOnThisMachine(int error) { return error == EADDRNOTAVAIL || error == EAFNOSUPPORT; }

int OpenTcpSocket(const IpAddress& address, std::vector<int>& descriptors) {
  if (!IsWildcard(address)) return OpenListeningSocket(&address.generic, sizeof(address), descriptors);
  IpAddress wildcard{};
  wildcard.v6.sin6_family = AF_INET6;
  wildcard.v6.sin6_port = address.v6.sin6_port;
  const int error = OpenListeningSocket(&wildcard.generic, sizeof(wildcard), descriptors);
  if (!IsMissingOnThisMachine(error)) return error;
  wildcard.v4.sin_family = AF_INET;
  return OpenListeningSocket(&wildcard.generic, sizeof(wildcard), descriptors);
}

bool HasListeningProcess(const sockaddr_un& address) {
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  const bool is_listening =
      connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0 || errno == EAGAIN;
  close(probe);
  return is_listening;
}

}  // namespace

// Delegating makes the destructor run if the body throws.
Listener::Listener(const ListenAddress& address) : Listener() {
  bound_address_ = address.text();
  const int error = address.is_unix_socket() ? ListenOnUnixSocket(address.unix_path()) : ListenOnTcpPort(address);
  if (error != 0) {
    throw std::runtime_error(std::format("cannot listen on {} ({}): {}", address.text(), address.flag(),
                                         std::generic_category().message(error)));
  }
}

Listener::Listener(Listener&& other) noexcept
    : descriptors_(std::exchange(other.descriptors_, {})),
      unix_path_(std::exchange(other.unix_path_, {})),
      bound_address_(std::move(other.bound_address_)) {}

Listener::~Listener() {
  if (!unix_path_.empty()) unlink(unix_path_.c_str());
  std::ranges::for_each(descriptors_, close);
}

int Listener::ListenOnUnixSocket(const std::string& path) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, path.size());
  std::error_code ignored_error;
  if (std::filesystem::is_socket(path, ignored_error) && !HasListeningProcess(address)) unlink(path.c_str());
  const int error = OpenListeningSocket(reinterpret_cast<sockaddr*>(&address), sizeof(address), descriptors_);
  if (error == 0) unix_path_ = path;
  return error;
}

int Listener::ListenOnTcpPort(const ListenAddress& address) {
  int error = 0;
  in_port_t bound_port = 0;
  std::set<std::string_view> seen_addresses;  // A hosts file may list an address twice.
  for (const addrinfo* entry = address.resolved_addresses(); entry != nullptr; entry = entry->ai_next) {
    if (!seen_addresses.emplace(reinterpret_cast<const char*>(entry->ai_addr), entry->ai_addrlen).second) continue;
    IpAddress ip_address{};
    std::memcpy(&ip_address, entry->ai_addr, entry->ai_addrlen);
    if (bound_port != 0) ip_address.v6.sin6_port = bound_port;
    error = OpenTcpSocket(ip_address, descriptors_);
    if (IsMissingOnThisMachine(error)) continue;
    if (error != 0) return error;
    socklen_t address_size = sizeof(ip_address);
    getsockname(descriptors_.back(), &ip_address.generic, &address_size);
    bound_port = ip_address.v6.sin6_port;
  }
  if (descriptors_.empty()) return error;
  bound_address_ = address.text().substr(0, address.text().rfind(':') + 1) + std::to_string(ntohs(bound_port));
  return 0;
}

}  // namespace stereobp::server
