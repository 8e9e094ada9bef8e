// Serves /metrics over HTTP, from one event loop, so that an idle or slow connection delays no other.
#pragma once

#include <functional>
#include <memory>
#include <string>

struct MHD_Daemon;  // NOLINT(readability-identifier-naming)

namespace stereobp::server {

class MetricsEndpoint {
 public:
  // Calls `format_metrics` for each scrape, on the endpoint's own thread. Throws std::runtime_error if that cannot
  // start.
  explicit MetricsEndpoint(std::function<std::string()> format_metrics);
  MetricsEndpoint(const MetricsEndpoint&) = delete;
  MetricsEndpoint& operator=(const MetricsEndpoint&) = delete;

  // A ConnectionAcceptor::Handler.
  void ServeConnection(int descriptor);

 private:
  std::function<std::string()> format_metrics_;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> http_server_;
};

}  // namespace stereobp::server
