// Implements grpc.health.v1.Health, which load balancers and probes call without a token.
#pragma once

#include <grpc/health/v1/health.grpc.pb.h>

#include <mutex>
#include <set>
#include <string>

#include "server/grpc/streamed_methods.h"

namespace stereobp::server {

using RawHealthService = grpc::health::v1::Health::WithRawCallbackMethod_Check<
    grpc::health::v1::Health::WithRawCallbackMethod_Watch<grpc::health::v1::Health::Service>>;

// Reports one status for both "" (the whole server) and stereobp.v1.StereoService. Other service names are unknown.
// Thread-safe.
class HealthServiceImpl final : public WithStreamedMethods<RawHealthService, grpc::health::v1::HealthCheckRequest> {
 public:
  // `limiter` must outlive this object.
  explicit HealthServiceImpl(QueryLimiter& limiter);

  // Changes the status from SERVING to NOT_SERVING permanently, and notifies the open Watch calls.
  void SetNotServing();

 private:
  using ServingStatus = grpc::health::v1::HealthCheckResponse::ServingStatus;
  class WatchReactor;

  QueryResult HandleCheck(const std::string& request_bytes);
  // Requires `mutex_`.
  [[nodiscard]] ServingStatus GetServingStatus(const std::string& service_name) const;

  std::mutex mutex_;  // Also guards the state of each WatchReactor.
  bool is_serving_ = true;
  std::set<WatchReactor*> watchers_;
};

}  // namespace stereobp::server
