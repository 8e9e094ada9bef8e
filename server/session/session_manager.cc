#include "server/session/session_manager.h"

#include <algorithm>
#include <format>
#include <utility>

#include "proto/transport/status.h"
#include "server/base/peer.h"

namespace stereobp::server {
namespace {

v1::GetServerInfoResponse MakeServerInfo(const MatcherSet& matcher_set, const Limits& limits,
                                         const convert::CustomPresets& custom_presets) {
  v1::GetServerInfoResponse info;
  info.set_version(STEREOBP_VERSION);
  info.set_backend(matcher_set.backend);
  info.set_backend_reason(matcher_set.selection_reason);
  for (const std::unique_ptr<Matcher>& matcher : matcher_set.matchers) info.add_workers(matcher->Description());
  for (const Preset& preset : Presets()) info.add_presets(std::string(preset.name));
  for (const auto& [name, params] : custom_presets) info.add_presets(name);
  *info.mutable_limits() = ToMessage(limits);
  return info;
}

// The buffer pool and the rectification map cache each take a part of the frame budget.
size_t ComputeBufferPoolBytes(const Limits& limits) {
  return std::min<size_t>(limits.GetFrameBudgetBytes() / 8, 128 * kMiB);
}

size_t ComputeMapCacheBytes(const Limits& limits) {
  return std::min<size_t>(limits.GetFrameBudgetBytes() / 8, 512 * kMiB);
}

}  // namespace

SessionManager::SessionManager(MatcherSet matcher_set, const Limits& limits, Seconds hang_timeout,
                               convert::CustomPresets custom_presets, std::vector<Shape> shapes)
    : limits_(limits),
      shapes_(std::move(shapes)),
      custom_presets_(std::move(custom_presets)),
      server_info_(MakeServerInfo(matcher_set, limits, custom_presets_)),
      metrics_(server_info_.version(), server_info_.backend()),
      buffer_pool_(std::make_shared<BufferPool>(ComputeBufferPoolBytes(limits))),
      map_cache_(ComputeMapCacheBytes(limits)),
      memory_budget_(limits.GetFrameBudgetBytes() - ComputeBufferPoolBytes(limits) - ComputeMapCacheBytes(limits)),
      worker_pool_(std::move(matcher_set), {.memory_budget = limits.GetWorkerBudget(), .hang_timeout = hang_timeout}) {}

std::expected<std::shared_ptr<Session>, v1::Status> SessionManager::OpenSession(CallInfo call,
                                                                                CallTransport& call_transport) {
  Snapshot snapshot;  // Declared before `lock`, because destroying a session calls into the transport.
  std::optional<Eviction> eviction;
  std::unique_lock lock(mutex_);
  if (drain_reason_) {
    metrics_.RecordRejectedCall(RejectionCause::kDraining);
    return std::unexpected(transport::MakeStatus(transport::StatusCode::kUnavailable, *drain_reason_));
  }
  std::string shortage;
  if (std::cmp_greater_equal(sessions_.size(), limits_.max_streams)) {
    shortage = std::format("this server has reached its limit of {} open calls (--max-streams)", limits_.max_streams);
    snapshot = TakeSnapshot(Clock::now());
    eviction = SelectCallToReplace(snapshot.activities, call.peer, Seconds(limits_.eviction_timeout_s));
    if (!eviction) {
      metrics_.RecordRejectedCall(RejectionCause::kTooManyStreams);
      return std::unexpected(transport::MakeStatus(transport::StatusCode::kResourceExhausted, shortage));
    }
    sessions_.erase(snapshot.sessions[eviction->call_index]);
  }
  std::shared_ptr<Flow> flow = GetOrCreateFlow(call);
  auto session = std::make_shared<Session>(context_, std::move(call), std::move(flow), call_transport);
  sessions_.insert(session);
  lock.unlock();
  if (eviction) EvictSession(snapshot, *eviction, shortage);
  return session;
}

void SessionManager::CloseSession(const std::shared_ptr<Session>& session) {
  const std::scoped_lock lock(mutex_);
  sessions_.erase(session);
}

int SessionManager::GetSessionCount() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(sessions_.size());
}

std::set<std::string> SessionManager::GetPeersWithSessions() const {
  std::set<std::string> peers;
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<Session>& session : sessions_) peers.insert(session->call().peer);
  return peers;
}

void SessionManager::StartDraining(const std::string& reason) {
  {
    const std::scoped_lock lock(mutex_);
    drain_reason_ = reason;
  }
  for (const std::shared_ptr<Session>& session : CopySessions()) session->ScheduleDrain(Clock::now(), reason);
}

void SessionManager::CheckTimeouts(Clock::time_point now) {
  for (const std::shared_ptr<Session>& session : CopySessions()) session->CheckTimeouts(now);
  if (!worker_pool_.GetStopReason()) EvictCallsForMemory(now);
  const std::scoped_lock lock(mutex_);
  std::erase_if(unary_flows_by_peer_, [](const auto& entry) { return entry.second.expired(); });
}

std::string SessionManager::FormatMetrics() {
  GaugeValues gauges{.worker_count = server_info_.workers_size(),
                     .worker_pool = worker_pool_.GetStats(),
                     .frame_memory_bytes = memory_budget_.GetReservedBytes(),
                     .dropped_log_line_count = GetDroppedLogLineCount()};
  gauges.worker_pool.queued_count += memory_budget_.GetWaiterCount();
  {
    const std::scoped_lock lock(mutex_);
    gauges.is_ready = !drain_reason_;
    gauges.open_stream_count = static_cast<int>(sessions_.size());
  }
  return metrics_.FormatText(gauges);
}

SessionManager::Snapshot SessionManager::TakeSnapshot(Clock::time_point now) const {
  Snapshot snapshot{.sessions = {sessions_.begin(), sessions_.end()}, .activities = {}};
  for (const std::shared_ptr<Session>& session : sessions_) snapshot.activities.push_back(session->GetActivity(now));
  return snapshot;
}

void SessionManager::EvictCallsForMemory(Clock::time_point now) {
  const bool has_history_shortage = memory_budget_.ConsumeHistoryShortage();
  if (!has_history_shortage && memory_budget_.GetWaiterCount() == 0) return;
  std::unique_lock lock(mutex_);
  const Snapshot snapshot = TakeSnapshot(now);
  lock.unlock();
  const Seconds timeout(limits_.eviction_timeout_s);
  const auto evict = [&](Eviction eviction, std::string_view shortage) {
    lock.lock();
    const bool was_open = sessions_.erase(snapshot.sessions[eviction.call_index]) > 0;
    lock.unlock();
    if (was_open) EvictSession(snapshot, eviction, shortage);
  };
  for (size_t i = 0; i < snapshot.activities.size(); ++i) {
    const CallActivity& call = snapshot.activities[i];
    if (call.holds_frame_memory && FindInactivity(call, timeout) == EvictionCause::kNotReading &&
        memory_budget_.IsDelayingWaiter(GetPeerHost(call.peer))) {
      evict({i, EvictionCause::kNotReading}, "other frames are waiting for its memory (--max-memory)");
    }
  }
  if (!has_history_shortage) return;
  if (const std::optional<Eviction> eviction = SelectHistoryToEvict(snapshot.activities, timeout)) {
    evict(*eviction, "another stream needs the memory of its history (--max-memory)");
  }
}

void SessionManager::EvictSession(const Snapshot& snapshot, Eviction eviction, std::string_view shortage) {
  std::string reason = "this client has more than its share of the calls";
  if (eviction.cause != EvictionCause::kPeerShare) {
    reason = std::format("this call has not {} for {:.1f} s (--eviction-timeout is {})",
                         eviction.cause == EvictionCause::kIdle ? "sent a frame" : "read a response",
                         snapshot.activities[eviction.call_index].state_duration.count(), limits_.eviction_timeout_s);
  }
  EvictCall(snapshot.sessions[eviction.call_index]->call(), eviction.cause, std::format("{}, and {}", reason, shortage),
            metrics_, log_limiter_);
}

// The concurrent unary calls of one connection share a flow, so that a client gains no core time by making many.
std::shared_ptr<Flow> SessionManager::GetOrCreateFlow(const CallInfo& call) {
  if (!call.is_unary) return std::make_shared<Flow>();
  std::weak_ptr<Flow>& entry = unary_flows_by_peer_[call.peer];
  std::shared_ptr<Flow> flow = entry.lock();
  if (!flow) entry = flow = std::make_shared<Flow>();
  return flow;
}

std::vector<std::shared_ptr<Session>> SessionManager::CopySessions() const {
  const std::scoped_lock lock(mutex_);
  return {sessions_.begin(), sessions_.end()};
}

}  // namespace stereobp::server
