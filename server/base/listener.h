// The listening sockets of one ListenAddress.
#pragma once

#include <string>
#include <vector>

#include "server/base/listen_address.h"

namespace stereobp::server {

class Listener {
 public:
  // Listens on each IP address of the host that this machine has, all with the same port. A wildcard address accepts
  // both IPv4 and IPv6. Replaces a Unix socket's file only if no process listens on it. Throws std::runtime_error, with
  // the system's reason, if the address cannot be bound.
  explicit Listener(const ListenAddress& address);
  Listener(Listener&& other) noexcept;
  // Closes the sockets, and removes a Unix socket's file.
  ~Listener();

  // Non-blocking sockets.
  [[nodiscard]] const std::vector<int>& descriptors() const { return descriptors_; }
  // The listen address, with port 0 replaced by the bound port.
  [[nodiscard]] const std::string& bound_address() const { return bound_address_; }

 private:
  Listener() = default;

  // These return 0, or an errno value.
  int ListenOnUnixSocket(const std::string& path);
  int ListenOnTcpPort(const ListenAddress& address);

  std::vector<int> descriptors_;
  std::string unix_path_;
  std::string bound_address_;
};

}  // namespace stereobp::server
