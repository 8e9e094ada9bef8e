#include "server/base/listen_address.h"

#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <format>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace stereobp::server {
namespace {

constexpr std::string_view kUnixScheme = "unix:";

bool IsValidPort(std::string_view text) {
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  return error == std::errc() && end == text.end();
}

std::string FormatNumericHost(const addrinfo& address) {
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(address.ai_addr, address.ai_addrlen, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return address.ai_family == AF_INET6 ? "[" + std::string(host.data()) + "]" : host.data();
}

}  // namespace

ListenAddress::ListenAddress(const std::string& flag, const std::string& text) : flag_(flag), text_(text) {
  const auto throw_invalid = [&](const std::string& rule) {
    throw std::runtime_error(std::format("{} is \"{}\", but {}", flag, text, rule));
  };
  if (text.starts_with(kUnixScheme)) {
    unix_path_ = text.substr(kUnixScheme.size());
    if (unix_path_.empty() || unix_path_.size() >= sizeof(sockaddr_un::sun_path)) {
      throw_invalid(std::format("the socket path must have from 1 to {} bytes", sizeof(sockaddr_un::sun_path) - 1));
    }
    return;
  }
  const size_t colon_index = text.rfind(':');
  if (colon_index == std::string::npos || colon_index == 0 ||
      !IsValidPort(std::string_view(text).substr(colon_index + 1))) {
    throw_invalid("must be HOST:PORT, such as 127.0.0.1:50051 for loopback or 0.0.0.0:50051 for all interfaces");
  }
  std::string host = text.substr(0, colon_index);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first_address = nullptr;
  if (const int error = getaddrinfo(host.c_str(), &text[colon_index + 1], &hints, &first_address); error != 0) {
    throw_invalid(std::format("its host cannot be resolved: {}", gai_strerror(error)));
  }
  resolved_addresses_.reset(first_address, freeaddrinfo);
  for (const addrinfo* address = first_address; address != nullptr; address = address->ai_next) {
    const std::string numeric_host = FormatNumericHost(*address);
    is_local_ = is_local_ && (numeric_host.starts_with("127.") || numeric_host == "[::1]");
  }
}

}  // namespace stereobp::server
