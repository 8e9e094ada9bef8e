// The server without its network layer: owns the worker pool, the memory budget and the metrics, and creates a session
// for each call.
#pragma once

#include <expected>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/session/session.h"

namespace stereobp::server {

// Thread-safe.
class SessionManager {
 public:
  SessionManager(MatcherSet matcher_set, const Limits& limits, Seconds hang_timeout,
                 convert::CustomPresets custom_presets = {}, std::vector<Shape> shapes = {});

  // Returns a new session, or the status with which the call is rejected. At --max-streams, it may evict
  // another call; see SelectCallToReplace. The caller must call Session::Start, and
  // CloseSession after the call has finished.
  std::expected<std::shared_ptr<Session>, v1::Status> OpenSession(CallInfo call, CallTransport& call_transport);
  void CloseSession(const std::shared_ptr<Session>& session);
  [[nodiscard]] int GetSessionCount() const;
  [[nodiscard]] std::set<std::string> GetPeersWithSessions() const;

  // Rejects new calls, and asks the clients of open streams to reconnect.
  void StartDraining(const std::string& reason);
  // Must be called at intervals of tens of milliseconds. Calls Session::CheckTimeouts, and evicts the inactive
  // calls whose memory other calls need.
  void CheckTimeouts(Clock::time_point now);

  // Returns the metrics in Prometheus's text exposition format.
  std::string FormatMetrics();

  [[nodiscard]] const v1::GetServerInfoResponse& server_info() const { return server_info_; }
  [[nodiscard]] const SessionContext& context() const { return context_; }
  // Shared, because gRPC may release a response's buffers after this object has been destroyed.
  [[nodiscard]] const std::shared_ptr<BufferPool>& buffer_pool() const { return buffer_pool_; }

 private:
  // The sessions, and their activities in the same order.
  struct Snapshot {
    std::vector<std::shared_ptr<Session>> sessions;
    std::vector<CallActivity> activities;
  };

  // These two require `mutex_`.
  [[nodiscard]] Snapshot TakeSnapshot(Clock::time_point now) const;
  std::shared_ptr<Flow> GetOrCreateFlow(const CallInfo& call);
  void EvictCallsForMemory(Clock::time_point now);
  // `shortage` describes the resource that other calls need.
  void EvictSession(const Snapshot& snapshot, Eviction eviction, std::string_view shortage);
  // Except for GetActivity, sessions must be called without `mutex_`, because they may finish and call CloseSession.
  [[nodiscard]] std::vector<std::shared_ptr<Session>> CopySessions() const;

  const Limits limits_;
  const std::vector<Shape> shapes_;
  const convert::CustomPresets custom_presets_;
  const v1::GetServerInfoResponse server_info_;
  Metrics metrics_;
  LogRateLimiter log_limiter_{/*burst_size=*/50, /*lines_per_s=*/5};
  const std::shared_ptr<BufferPool> buffer_pool_;
  MapCache map_cache_;
  FrameMemoryBudget memory_budget_;

  mutable std::mutex mutex_;
  std::set<std::shared_ptr<Session>> sessions_;
  std::map<std::string, std::weak_ptr<Flow>> unary_flows_by_peer_;
  std::optional<std::string> drain_reason_;

  WorkerPool worker_pool_;  // Declared after everything that its tasks use, so that it is destroyed first.
  const SessionContext context_{.limits = limits_,
                                .custom_presets = custom_presets_,
                                .worker_pool = worker_pool_,
                                .memory_budget = memory_budget_,
                                .buffer_pool = *buffer_pool_,
                                .map_cache = map_cache_,
                                .metrics = metrics_,
                                .log_limiter = log_limiter_,
                                .shapes = shapes_};
};

}  // namespace stereobp::server
