#include "server/run.h"

#include <absl/strings/str_join.h>
#include <malloc.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <format>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "proto/convert/params_file.h"
#include "proto/transport/malloc_settings.h"
#include "server/base/resources.h"
#include "server/flags.h"
#include "server/grpc/grpc_server.h"
#include "server/metrics_endpoint.h"
#include "server/stop_signals.h"
#include "stereobp/pipeline.h"

namespace stereobp::server {
namespace {

// The descriptors beyond --max-streams: for connections without a frame call, and for files.
constexpr int kMinSpareDescriptors = 128;
constexpr int kMaxSpareDescriptors = 1024;

TokenSet LoadTokens(const Flags& flags) {
  TokenSet tokens;
  if (const char* token = std::getenv("STEREOBP_TOKEN")) tokens.AddTokens(token, "STEREOBP_TOKEN");
  if (!flags.token_file.empty()) {
    const std::string source = "--token-file " + flags.token_file;
    std::ifstream file(flags.token_file, std::ios::binary);
    if (!file) throw std::runtime_error(source + " cannot be read");
    tokens.AddTokens(std::string(std::istreambuf_iterator<char>(file), {}), source);
  }
  return tokens;
}

// Throws std::runtime_error if other machines could use `address` without authentication, or read its tokens.
void CheckAccessControl(const ListenAddress& address, const Flags& flags, const TokenSet& tokens) {
  if (address.is_local()) return;
  if (tokens.empty() && flags.tls.client_ca.empty() && !flags.no_auth) {
    throw std::runtime_error(
        std::format("--listen {} is reachable from other machines, so it requires a token (--token-file or "
                    "STEREOBP_TOKEN), mutual TLS (--tls-client-ca) or --no-auth",
                    address.text()));
  }
  if (!tokens.empty() && flags.tls.certificate.empty() && !flags.allow_plaintext_tokens) {
    throw std::runtime_error(
        std::format("--listen {} is reachable from other machines, so tokens require TLS (--tls-cert and --tls-key) "
                    "or, if a proxy or a service mesh encrypts the traffic, --allow-plaintext-tokens",
                    address.text()));
  }
}

struct Listeners {
  std::vector<Listener> grpc;
  std::optional<Listener> health;
  std::optional<Listener> metrics;
};

// Throws std::runtime_error for an address that is invalid, unsafe or in use.
Listeners OpenListeners(const Flags& flags, const TokenSet& tokens) {
  Listeners listeners;
  for (const std::string& text : flags.listen_addresses) {
    const ListenAddress address("--listen", text);
    CheckAccessControl(address, flags, tokens);
    listeners.grpc.emplace_back(address);
  }
  if (!flags.health_address.empty()) listeners.health.emplace(ListenAddress("--health-listen", flags.health_address));
  if (!flags.metrics_address.empty())
    listeners.metrics.emplace(ListenAddress("--metrics-listen", flags.metrics_address));
  return listeners;
}

Limits ResolveLimits(const Flags& flags, int worker_count) {
  Limits limits = flags.limits;
  limits.max_stream_frames = flags.max_stream_frames.value_or(std::max(limits.max_stream_frames, 2 * worker_count));
  // Otherwise streams could hold every descriptor, and no connection could be evicted for a new client or a probe.
  const int descriptor_limit = GetDescriptorLimit();
  const int max_streams = std::max(descriptor_limit - kMinSpareDescriptors, descriptor_limit / 2);
  if (limits.max_streams > max_streams) {
    limits.max_streams = max_streams;
    LogEvent(LogLevel::kWarning, "--max-streams lowered to fit the descriptor limit",
             {{"max_streams", std::to_string(max_streams)}, {"descriptor_limit", std::to_string(descriptor_limit)}});
  }
  return limits;
}

ConnectionAcceptor::Options MakeAcceptorOptions(SessionManager& session_manager) {
  const SessionContext& context = session_manager.context();
  return {.max_descriptor_count = context.limits.max_streams + kMaxSpareDescriptors,
          .get_busy_peers = [&] { return session_manager.GetPeersWithSessions(); },
          .on_drop =
              [&](ConnectionDropCause cause, const std::string& peer) {
                context.metrics.RecordDroppedConnection(cause);
                if (!context.log_limiter.TryAcquire(Clock::now())) return;
                LogEvent(LogLevel::kWarning,
                         cause == ConnectionDropCause::kEvicted ? "connection evicted" : "connection rejected",
                         {{"peer", peer}});
              }};
}

std::vector<Shape> LoadShapes(const Flags& flags) {
  if (flags.mesh_directory.empty()) return {};
  std::vector<Shape> shapes = ReadShapes(flags.mesh_directory);
  for (const Shape& shape : shapes) {
    LogEvent(LogLevel::kInfo, "mesh",
             {{"file", shape.name},
              {"length_m", std::to_string(shape.size_m[0])},
              {"height_m", std::to_string(shape.size_m[1])},
              {"width_m", std::to_string(shape.size_m[2])}});
  }
  return shapes;
}

convert::CustomPresets LoadCustomPresets(const Flags& flags) {
  return flags.preset_directory.empty() ? convert::CustomPresets()
                                        : convert::ReadPresetDirectory(flags.preset_directory);
}

void RunPeriodicTasks(SessionManager& session_manager, GrpcServer& grpc_server) {
  session_manager.CheckTimeouts(Clock::now());
  grpc_server.KeepCallbackThreadsAwake(Clock::now());
}

// The last three phases of the grace period each have this duration: sending the responses of aborted frames, closing
// the connections, and exiting.
Seconds ComputeFinalPhaseDuration(Seconds grace_period) { return std::min(grace_period / 8, Seconds(1)); }

// Responds to all accepted requests and closes the connections, within `grace_period`. Another SIGTERM or SIGINT
// skips the remainder of the current wait.
void DrainServer(const std::string& reason, Seconds grace_period, const StopSignals& signals,
                 SessionManager& session_manager, GrpcServer& grpc_server,
                 std::optional<ConnectionAcceptor>& acceptor) {
  const Seconds phase_duration = ComputeFinalPhaseDuration(grace_period);
  const Clock::time_point exit_deadline = AddDuration(Clock::now(), grace_period);
  const auto wait_for_calls = [&](Clock::time_point deadline) {
    while (session_manager.GetSessionCount() > 0 && Clock::now() < deadline && !signals.PollForImmediateStop()) {
      RunPeriodicTasks(session_manager, grpc_server);
    }
  };
  grpc_server.SetNotServing();
  session_manager.StartDraining(reason);
  wait_for_calls(AddDuration(exit_deadline, -3 * phase_duration));
  session_manager.context().worker_pool.Stop(reason);
  session_manager.CheckTimeouts(kInfiniteFuture);
  wait_for_calls(AddDuration(Clock::now(), phase_duration));
  acceptor.reset();
  grpc_server.Shutdown(phase_duration);
}

// A malloc arena cannot reuse memory that another arena has freed, so each arena increases the peak resident memory
// under overload. This allows one arena per GiB of `max_memory_bytes`.
void LimitMallocArenas(uint64_t max_memory_bytes) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): called before any thread starts.
  mallopt(M_ARENA_MAX, static_cast<int>(std::max<uint64_t>(1, max_memory_bytes / (1024 * kMiB))));
}

// Destructors could exceed the grace period: a hung worker or a call to a failed GPU may never return, and
// gRPC's teardown takes two seconds.
[[noreturn]] void ExitWithoutDestructors(int exit_status) {
#ifdef __SANITIZE_ADDRESS__
  __lsan_do_leak_check();
#endif
  std::_Exit(exit_status);
}

// Throws if the server cannot start.
[[noreturn]] void ServeUntilExit(const Flags& flags, const StopSignals& signals,
                                 const MatcherSetFactory& make_matcher_set) {
  const TokenSet tokens = LoadTokens(flags);
  ValidateTlsFiles(flags.tls);
  Listeners listeners = OpenListeners(flags, tokens);
  std::vector<Shape> shapes = LoadShapes(flags);
  MatcherSet matcher_set = make_matcher_set(flags.matchers);
  const Limits limits = ResolveLimits(flags, static_cast<int>(matcher_set.matchers.size()));
  SessionManager session_manager(std::move(matcher_set), limits, Seconds(flags.hang_timeout_s),
                                 LoadCustomPresets(flags), std::move(shapes));
  GrpcServer grpc_server(flags.tls, tokens, session_manager);
  std::optional<MetricsEndpoint> metrics_endpoint;

  std::vector<ConnectionAcceptor::Endpoint> endpoints;
  const auto add_endpoint = [&](Listener& listener, ConnectionAcceptor::Handler handler) {
    return endpoints.emplace_back(std::move(listener), std::move(handler)).listener.bound_address();
  };
  std::vector<std::string> grpc_addresses;
  grpc_addresses.reserve(listeners.grpc.size());
  for (Listener& listener : listeners.grpc) {
    grpc_addresses.push_back(add_endpoint(listener, grpc_server.GetConnectionHandler()));
  }
  const std::string health_address =
      listeners.health ? add_endpoint(*listeners.health, grpc_server.StartProbeServer()) : "";
  std::string metrics_address;
  if (listeners.metrics) {
    metrics_endpoint.emplace([&] { return session_manager.FormatMetrics(); });
    metrics_address =
        add_endpoint(*listeners.metrics, [&](int descriptor) { metrics_endpoint->ServeConnection(descriptor); });
  }
  std::optional<ConnectionAcceptor> acceptor(std::in_place, std::move(endpoints), MakeAcceptorOptions(session_manager));

  const v1::GetServerInfoResponse& info = session_manager.server_info();
  LogEvent(LogLevel::kInfo, "serving",
           {{"listen", absl::StrJoin(grpc_addresses, ",")},
            {"metrics", metrics_address},
            {"health", health_address},
            {"version", info.version()},
            {"backend", info.backend()},
            {"reason", info.backend_reason()},
            {"workers", std::to_string(info.workers_size())},
            {"first_worker", info.workers(0)},
            {"max_memory", std::format("{}MiB", limits.max_host_memory_bytes / kMiB)}});

  WorkerPool& worker_pool = session_manager.context().worker_pool;
  while (!worker_pool.GetStopReason() && !signals.PollForStop()) RunPeriodicTasks(session_manager, grpc_server);

  const std::string reason = worker_pool.GetStopReason().value_or(kShutdownReason);
  LogEvent(reason == kShutdownReason ? LogLevel::kInfo : LogLevel::kError, "draining",
           {{"reason", reason}, {"open_calls", std::to_string(session_manager.GetSessionCount())}});
  DrainServer(reason, Seconds(flags.grace_period_s), signals, session_manager, grpc_server, acceptor);
  const int exit_status = worker_pool.GetStopReason() == kShutdownReason ? EXIT_SUCCESS : EXIT_FAILURE;
  LogEvent(LogLevel::kInfo, "stopped", {{"exit_status", std::to_string(exit_status)}});
  FlushLog(ComputeFinalPhaseDuration(Seconds(flags.grace_period_s)) / 2);
  ExitWithoutDestructors(exit_status);
}

}  // namespace

int RunServer(int argc, const char* const* argv, const MatcherSetFactory& make_matcher_set) {
  const std::expected<Flags, int> flags = ParseFlags(argc, argv);
  if (!flags) return flags.error();
  const StopSignals signals;
  RaiseDescriptorLimit();
  transport::RetainFreedMemory();
  LimitMallocArenas(flags->limits.max_host_memory_bytes);
  InitializeLog(flags->log_level, flags->log_format);
  DisableOpenCvThreads();
  try {
    ServeUntilExit(*flags, signals, make_matcher_set);
  } catch (const std::exception& error) {
    LogEvent(LogLevel::kError, "cannot start", {{"error", error.what()}});
    FlushLog(Seconds(5));
    return EXIT_FAILURE;
  }
}

}  // namespace stereobp::server
