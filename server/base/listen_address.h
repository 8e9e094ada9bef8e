// Parses and checks the addresses that the server listens on, so that a bad one fails at startup with a clear error.
#pragma once

#include <memory>
#include <string>

struct addrinfo;  // NOLINT(readability-identifier-naming)

namespace stereobp::server {

// HOST:PORT, [IPV6]:PORT or unix:PATH.
class ListenAddress {
 public:
  // Resolves the host name. Throws std::runtime_error, with `flag` in the message, if `text` is not a valid address.
  ListenAddress(const std::string& flag, const std::string& text);

  [[nodiscard]] bool is_unix_socket() const { return !unix_path_.empty(); }
  // True for a Unix socket, and for a host that resolves only to loopback addresses.
  [[nodiscard]] bool is_local() const { return is_local_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& flag() const { return flag_; }
  [[nodiscard]] const std::string& unix_path() const { return unix_path_; }
  // A linked list, which is null for a Unix socket.
  [[nodiscard]] const addrinfo* resolved_addresses() const { return resolved_addresses_.get(); }

 private:
  std::string flag_;
  std::string text_;
  std::string unix_path_;
  std::shared_ptr<addrinfo> resolved_addresses_;
  bool is_local_ = true;
};

}  // namespace stereobp::server
