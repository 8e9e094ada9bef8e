// Sends stereo pairs to a stereobp server, one at a time or as a stream that survives server restarts.
//
// Link stereobp::remote_client, which depends only on gRPC and protobuf. stereobp/client.h adds conversions from and to
// image views, and a client that matches in this process; those need the engine.
//
// Requests and responses are the service's protobuf messages (proto/stereobp/v1). If a frame cannot be matched, its
// response has a non-zero status. Exceptions report failures of the connection or of the whole stream. docs/client.md
// has examples.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "stereobp/errors.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp {

inline constexpr char kDefaultAddress[] = "127.0.0.1:50051";

// The server is unreachable or rejected the call, or the stream was canceled.
class ServiceError : public std::runtime_error {
 public:
  ServiceError(int code, const std::string& message) : std::runtime_error(message), code_(code) {}

  // The numeric gRPC status code.
  [[nodiscard]] int Code() const { return code_; }

 private:
  int code_;
};

struct StreamOptions {
  // The maximum number of frames in flight: in transit, at the server, or completed but not yet returned by Receive.
  int window = 8;
  // If frames are sent faster than they are matched, keeps the newest and completes the others with ABORTED.
  bool live = false;
  // Determines the stream's fraction of a busy server's compute time.
  v1::Priority priority = v1::PRIORITY_NORMAL;
  // Balances the frames over all servers that the address resolves to. If false, the stream uses one server at a time,
  // which params.temporal requires.
  bool spread = false;
};

struct FrameResult {
  v1::MatchResponse response;
  std::chrono::nanoseconds latency = {};  // From when Send accepted the frame until its response arrived.
};

// A pipelined sequence of frames. Receive returns exactly one result for each frame sent, in order, even if servers are
// stopped or added in the meantime. All methods are thread-safe. Destroying a stream discards its outstanding frames.
class Stream {
 public:
  virtual ~Stream() = default;

  // Blocks while Full() is true. A request without `params` or `calibration` inherits the last value sent on this
  // stream, even an invalid one. Its deadline_ms is measured from when Send accepts it. Throws ServiceError if the
  // stream has failed, and std::logic_error after Close.
  virtual void Send(v1::MatchRequest request) = 0;

  // Returns whether Send would block until the next Receive. A thread that calls both must check this to avoid a
  // deadlock. Always false for a live stream.
  [[nodiscard]] virtual bool Full() const = 0;

  // Ends the input. The results of the frames already sent can still be received.
  virtual void Close() = 0;

  // Blocks until the next frame's result is available. Returns std::nullopt once the stream is closed and all results
  // have been received. If the stream has failed, throws ServiceError on reaching the first frame without a result.
  virtual std::optional<FrameResult> Receive() = 0;

  // Fails the stream with CANCELLED, which unblocks Send and Receive.
  virtual void Cancel() = 0;
};

// Thread-safe. A stream may outlive the client that opened it.
class Client {
 public:
  virtual ~Client() = default;

  // Matches one frame and blocks until its response is available.
  virtual v1::MatchResponse Match(v1::MatchRequest request) = 0;

  // Throws InvalidArgument if options.window is less than 1.
  virtual std::unique_ptr<Stream> OpenStream(const StreamOptions& options) = 0;
};

class RemoteClient : public Client {
 public:
  // Both throw ServiceError if the server does not respond within `timeout`.
  virtual v1::GetServerInfoResponse GetServerInfo(std::chrono::milliseconds timeout) = 0;
  virtual bool IsServing(std::chrono::milliseconds timeout) = 0;
};

// Certificates and keys are PEM text, not paths.
struct TlsOptions {
  std::string trusted_certificates = {};  // Empty: the system's trust store.
  std::string certificate = {};           // The client certificate for mutual TLS. Requires `private_key`.
  std::string private_key = {};
  std::string server_name = {};  // The name expected in the server's certificate. Empty: the address's host name.
};

struct ConnectOptions {
  // HOST:PORT, unix:PATH, or another gRPC target, such as ipv4:10.0.0.1:50051,10.0.0.2:50051.
  std::string address = kDefaultAddress;
  std::optional<TlsOptions> tls = {};
  std::string token = {};  // The bearer token. Empty: none is sent.
  // How long to retry before any server has been reached.
  std::chrono::milliseconds connect_timeout{0};
  // How long to retry after a failure, once a server has been reached.
  std::chrono::milliseconds reconnect_timeout{60'000};
};

// The connection is established on first use. Throws InvalidArgument for invalid options.
std::unique_ptr<RemoteClient> Connect(const ConnectOptions& options);

}  // namespace stereobp
