// The network layer: configures gRPC's TLS and transport limits, and registers the services.
#pragma once

#include <memory>

#include "server/base/clock.h"
#include "server/base/connection_acceptor.h"
#include "server/base/credentials.h"
#include "server/session/session_manager.h"

namespace stereobp::server {

// Not thread-safe.
class GrpcServer {
 public:
  // `tokens` and `session_manager` must outlive this object. The server opens no listener of its own.
  GrpcServer(const TlsFiles& tls, const TokenSet& tokens, SessionManager& session_manager);
  ~GrpcServer();

  // Returns the handler for connections to all services. It may be called from any thread until Shutdown.
  [[nodiscard]] ConnectionAcceptor::Handler GetConnectionHandler() const;
  // Returns a handler that serves only the health service, without TLS. May be called at most once.
  ConnectionAcceptor::Handler StartProbeServer();

  // Must be called several times per second. The threads that run gRPC 1.51's callbacks sleep for 100 ms after each
  // second without an event, which delays a frame that arrives then. A periodic in-process health check prevents that.
  void KeepCallbackThreadsAwake(Clock::time_point now);

  // Makes all further health checks return NOT_SERVING.
  void SetNotServing();
  // Closes the connections, and cancels the calls that are still open after `timeout`.
  void Shutdown(Seconds timeout);

 private:
  struct Impl;
  const std::unique_ptr<Impl> impl_;
};

}  // namespace stereobp::server
