#include "server/metrics_endpoint.h"

#include <microhttpd.h>

#include <climits>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace stereobp::server {
namespace {

constexpr unsigned kIdleTimeoutSeconds = 10;

MHD_Result HandleHttpRequest(void* format_metrics, MHD_Connection* connection, const char* path, const char* /*method*/,
                             const char* /*version*/, const char* /*upload_data*/, size_t* /*upload_size*/,
                             void** /*request_state*/) {
  const bool is_scrape = std::string_view(path) == "/metrics";
  std::string body =
      is_scrape ? (*static_cast<std::function<std::string()>*>(format_metrics))() : "the only path is /metrics\n";
  const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> response(
      MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY), MHD_destroy_response);
  if (!response) return MHD_NO;
  MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8");
  return MHD_queue_response(connection, is_scrape ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, response.get());
}

}  // namespace

MetricsEndpoint::MetricsEndpoint(std::function<std::string()> format_metrics)
    : format_metrics_(std::move(format_metrics)),
      // ConnectionAcceptor limits the number of connections.
      http_server_(
          MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_USE_ITC, /*port=*/0, nullptr,
                           nullptr, HandleHttpRequest, &format_metrics_, MHD_OPTION_CONNECTION_LIMIT, unsigned{INT_MAX},
                           MHD_OPTION_CONNECTION_TIMEOUT, kIdleTimeoutSeconds, MHD_OPTION_END),
          MHD_stop_daemon) {
  if (!http_server_) throw std::runtime_error("cannot start the HTTP server for --metrics-listen");
}

void MetricsEndpoint::ServeConnection(int descriptor) {
  sockaddr_storage address{};
  socklen_t address_size = sizeof(address);
  getpeername(descriptor, reinterpret_cast<sockaddr*>(&address), &address_size);
  // Closes the socket if it fails.
  MHD_add_connection(http_server_.get(), descriptor, reinterpret_cast<sockaddr*>(&address), address_size);
}

}  // namespace stereobp::server
