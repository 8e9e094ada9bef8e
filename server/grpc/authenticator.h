// Checks the bearer token of a call before any of its requests is read. Every service except health uses it.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include "server/base/credentials.h"
#include "server/base/log_rate_limiter.h"
#include "server/session/metrics.h"

namespace stereobp::server {

// Thread-safe.
class Authenticator {
 public:
  // All arguments must outlive this object.
  Authenticator(const TokenSet& tokens, Metrics& metrics, LogRateLimiter& log_limiter)
      : tokens_(tokens), metrics_(metrics), log_limiter_(log_limiter) {}

  // Returns OK, or counts and logs the rejection and returns UNAUTHENTICATED.
  [[nodiscard]] grpc::Status AuthenticateCall(const grpc::CallbackServerContext& context) const;

 private:
  const TokenSet& tokens_;
  Metrics& metrics_;
  LogRateLimiter& log_limiter_;
};

}  // namespace stereobp::server
