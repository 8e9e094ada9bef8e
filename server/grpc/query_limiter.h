// Bounds the open calls that carry no frame: health checks and watches, reflection and server info. They do not count
// against --max-streams, and the health service requires no token.
#pragma once

#include <grpcpp/server_context.h>

#include <cstdint>
#include <expected>
#include <map>
#include <memory>
#include <mutex>

#include "server/base/peer.h"
#include "server/session/call.h"
#include "server/session/session_context.h"

namespace stereobp::server {

// A connection's calls beyond kMaxCallsPerConnection are rejected. Beyond the total limit, a new call evicts the oldest
// call of the peer that has the most, so that a probe always gets an answer. Thread-safe.
class QueryLimiter {
 public:
  static constexpr int kMaxCallsPerConnection = 256;

  struct RegistrationDeleter {
    uint64_t call_id;
    void operator()(QueryLimiter* limiter) const;
  };
  // An RAII handle: the call counts against the limits until this is reset.
  using Registration = std::unique_ptr<QueryLimiter, RegistrationDeleter>;

  // The total limit allows one health watch for each of --max-streams clients, and one full connection.
  explicit QueryLimiter(const SessionContext& context)
      : context_(context), max_call_count_(context.limits.max_streams + kMaxCallsPerConnection) {}

  // Returns the status with which the call is rejected, if it is.
  std::expected<Registration, grpc::Status> RegisterCall(grpc::CallbackServerContext& server_context);

 private:
  using Calls = std::map<uint64_t, CallInfo>;

  // Requires `mutex_`. The result is empty if the call was already evicted, and must be destroyed without the mutex.
  Calls::node_type ExtractCall(uint64_t call_id);

  const SessionContext context_;
  const int max_call_count_;
  std::mutex mutex_;
  Calls calls_;  // By call ID, which increases with time.
  PeerCounter counter_;
  uint64_t next_call_id_ = 0;
};

}  // namespace stereobp::server
