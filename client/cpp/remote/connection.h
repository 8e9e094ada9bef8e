// The gRPC channel, credentials and retry timeout for one address. A client and all of its streams share one
// Connection. The address may resolve to several servers.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/channel_arguments.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>

#include "stereobp/remote_client.h"

namespace stereobp::client {

// Returns the settings of every channel. The conformance suite checks that the Python client has the same ones.
grpc::ChannelArguments MakeChannelArguments();

// Thread-safe.
class Connection {
 public:
  // Throws InvalidArgument for invalid options.
  explicit Connection(const ConnectOptions& options);

  // Returns the channel for the next call. It balances calls round-robin over the address's servers, including those
  // added since the connection was created.
  std::shared_ptr<grpc::Channel> GetChannel();

  // Adds the bearer token, if there is one, to the metadata of a call.
  void AddToken(grpc::ClientContext& context) const;

  void MarkServerReached() { server_reached_ = true; }

  // Returns reconnect_timeout after MarkServerReached, and connect_timeout before.
  [[nodiscard]] std::chrono::milliseconds GetRetryTimeout() const;

  // Converts the status of a failed call to an exception whose message includes the address.
  [[nodiscard]] ServiceError MakeError(const grpc::Status& status) const;

 private:
  [[nodiscard]] std::shared_ptr<grpc::Channel> CreateChannel() const;

  const ConnectOptions options_;
  const std::shared_ptr<grpc::ChannelCredentials> credentials_;
  std::atomic<bool> server_reached_ = false;

  std::mutex mutex_;  // Guards the members below.
  std::shared_ptr<grpc::Channel> channel_;
  std::shared_ptr<grpc::Channel> replacement_channel_;  // Replaces channel_ once it is connected.
  std::chrono::steady_clock::time_point next_resolve_time_;
};

}  // namespace stereobp::client
