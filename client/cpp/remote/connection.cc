#include "client/cpp/remote/connection.h"

#include <grpcpp/create_channel.h>

#include <algorithm>
#include <format>
#include <utility>

#include "proto/transport/channel_settings.h"

namespace stereobp::client {
namespace {

constexpr std::chrono::seconds kResolveInterval{5};

std::shared_ptr<grpc::ChannelCredentials> MakeCredentials(const std::optional<TlsOptions>& tls) {
  if (!tls) return grpc::InsecureChannelCredentials();
  if (tls->certificate.empty() != tls->private_key.empty()) {
    throw InvalidArgument(std::format("tls.{} is empty, but mutual TLS requires both a certificate and its private key",
                                      tls->certificate.empty() ? "certificate" : "private_key"));
  }
  return grpc::SslCredentials({.pem_root_certs = tls->trusted_certificates,
                               .pem_private_key = tls->private_key,
                               .pem_cert_chain = tls->certificate});
}

// The token is a secret, so the error message gives an index instead of the value.
void ValidateToken(const std::string& token) {
  const auto invalid = std::ranges::find_if(token, [](char character) { return character <= ' ' || character > '~'; });
  if (invalid == token.end()) return;
  throw InvalidArgument(std::format(
      "token has an invalid character at index {}; it must be printable ASCII, without spaces or line breaks",
      invalid - token.begin()));
}

}  // namespace

Connection::Connection(const ConnectOptions& options) : options_(options), credentials_(MakeCredentials(options.tls)) {
  if (options.address.empty()) {
    throw InvalidArgument("address is empty, but must be HOST:PORT, unix:PATH or another gRPC target");
  }
  ValidateToken(options.token);
  channel_ = CreateChannel();
  next_resolve_time_ = std::chrono::steady_clock::now() + kResolveInterval;
}

grpc::ChannelArguments MakeChannelArguments() {
  grpc::ChannelArguments arguments;
  for (const transport::ChannelSetting& setting : transport::kChannelSettings) {
    arguments.SetInt(setting.name, setting.value);
  }
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetLoadBalancingPolicyName("round_robin");
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);  // RemoteStream implements its own retries.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5000);  // Despite its name, the timeout of one attempt.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  return arguments;
}

std::shared_ptr<grpc::Channel> Connection::CreateChannel() const {
  grpc::ChannelArguments arguments = MakeChannelArguments();
  if (options_.tls && !options_.tls->server_name.empty()) arguments.SetSslTargetNameOverride(options_.tls->server_name);
  return grpc::CreateCustomChannel(options_.address, credentials_, arguments);
}

// A gRPC channel resolves its address again only after it loses a connection, so it never discovers an added server.
// The channel is therefore replaced periodically. The replacement reuses the open connections, because gRPC shares them
// between channels that have equal arguments.
std::shared_ptr<grpc::Channel> Connection::GetChannel() {
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (!replacement_channel_ && now >= next_resolve_time_) {
    replacement_channel_ = CreateChannel();
    replacement_channel_->GetState(/*try_to_connect=*/true);
  } else if (replacement_channel_ && replacement_channel_->GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_READY) {
    channel_ = std::move(replacement_channel_);
    next_resolve_time_ = now + kResolveInterval;
  }
  return channel_;
}

void Connection::AddToken(grpc::ClientContext& context) const {
  if (options_.token.empty()) return;
  context.AddMetadata(std::string(transport::kTokenHeader), std::string(transport::kTokenPrefix) + options_.token);
}

std::chrono::milliseconds Connection::GetRetryTimeout() const {
  return server_reached_ ? options_.reconnect_timeout : options_.connect_timeout;
}

ServiceError Connection::MakeError(const grpc::Status& status) const {
  const char* problem = "error from the server";
  std::string details = status.error_message();
  if (status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::DEADLINE_EXCEEDED) {
    problem = server_reached_ ? "lost the connection to the server" : "cannot reach a server";
  } else if (status.error_code() == grpc::UNIMPLEMENTED) {
    problem = "there is no stereobp service";
    if (details.empty())
      details = "the address belongs to another gRPC service, or is a server's --health-listen address";
  }
  if (details.empty()) details = std::format("gRPC status {}", std::to_underlying(status.error_code()));
  return {status.error_code(), std::format("{} at {}: {}", problem, options_.address, details)};
}

}  // namespace stereobp::client
