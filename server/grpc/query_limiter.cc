#include "server/grpc/query_limiter.h"

#include <algorithm>
#include <format>
#include <utility>

#include "server/grpc/call_metadata.h"
#include "server/session/outcome_recorder.h"

namespace stereobp::server {

void QueryLimiter::RegistrationDeleter::operator()(QueryLimiter* limiter) const {
  Calls::node_type call;
  const std::scoped_lock lock(limiter->mutex_);
  call = limiter->ExtractCall(call_id);
}

std::expected<QueryLimiter::Registration, grpc::Status> QueryLimiter::RegisterCall(
    grpc::CallbackServerContext& server_context) {
  CallInfo call = MakeCancellableCallInfo(server_context, /*is_unary=*/false);
  std::unique_lock lock(mutex_);
  if (counter_.GetConnectionCount(call.peer) >= kMaxCallsPerConnection) {
    lock.unlock();
    const std::string error =
        std::format("this connection has reached its limit of {} open health, reflection and server info calls",
                    kMaxCallsPerConnection);
    context_.metrics.RecordRejectedCall(RejectionCause::kTooManyQueries);
    LogRejectedCall(call, error, context_.log_limiter);
    return std::unexpected(grpc::Status(grpc::RESOURCE_EXHAUSTED, error));
  }
  Calls::node_type victim;
  if (std::cmp_greater_equal(calls_.size(), max_call_count_)) {
    const auto get_rank = [&](const auto& entry) { return counter_.GetRank(entry.second.peer); };
    victim = ExtractCall(std::ranges::max_element(calls_, {}, get_rank)->first);
  }
  const uint64_t call_id = next_call_id_++;
  counter_.Add(call.peer);
  calls_.emplace(call_id, std::move(call));
  lock.unlock();
  if (victim) {
    EvictCall(victim.mapped(), EvictionCause::kPeerShare,
              std::format("the server has reached its limit of {} open health, reflection and server info calls, and "
                          "this client has the most",
                          max_call_count_),
              context_.metrics, context_.log_limiter);
  }
  return Registration(this, {call_id});
}

QueryLimiter::Calls::node_type QueryLimiter::ExtractCall(uint64_t call_id) {
  Calls::node_type call = calls_.extract(call_id);
  if (call) counter_.Add(call.mapped().peer, -1);
  return call;
}

}  // namespace stereobp::server
