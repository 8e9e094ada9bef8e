#include "server/grpc/grpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <stdexcept>
#include <utility>

#include "proto/transport/channel_settings.h"
#include "server/base/log.h"
#include "server/base/log_rate_limiter.h"
#include "server/grpc/authenticator.h"
#include "server/grpc/health_service.h"
#include "server/grpc/reactors.h"
#include "server/grpc/reflection_service.h"
#include "server/grpc/stereo_service.h"
#include "server/grpc/unknown_method_service.h"

namespace stereobp::server {

// NOLINTNEXTLINE(misc-use-internal-linkage): GCC rejects a member of GrpcServer::Impl with an internal type.
struct RunningServer {
  std::unique_ptr<grpc::Server> server;
  ConnectionAcceptor::Handler connection_handler;
};

namespace {

constexpr unsigned kCertificatePollSeconds = 1;
constexpr Seconds kSelfCheckPeriod{0.4};

// Rate-limited, because any peer can make gRPC log an error, for example by failing a TLS handshake.
void ForwardGrpcLog(gpr_log_func_args* entry) {
  static LogRateLimiter limiter(/*burst_size=*/10, /*lines_per_s=*/1);
  if (entry->severity != GPR_LOG_SEVERITY_ERROR) {
    LogEvent(LogLevel::kDebug, "grpc", {{"message", entry->message}});
  } else if (limiter.TryAcquire(Clock::now())) {
    LogEvent(LogLevel::kWarning, "grpc", {{"message", entry->message}});
  }
}

// With TLS, the files are reloaded when they change, so renewing a certificate needs no restart.
std::shared_ptr<grpc::ServerCredentials> MakeCredentials(const TlsFiles& tls) {
  namespace experimental = grpc::experimental;
  if (tls.certificate.empty()) return grpc::InsecureServerCredentials();
  experimental::TlsServerCredentialsOptions options(std::make_shared<experimental::FileWatcherCertificateProvider>(
      tls.key, tls.certificate, tls.client_ca, kCertificatePollSeconds));
  options.watch_identity_key_cert_pairs();
  if (!tls.client_ca.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return experimental::TlsServerCredentials(options);
}

void ConfigureTransport(const Limits& limits, grpc::ServerBuilder& builder) {
  for (const auto& [name, value] : transport::kChannelSettings) builder.AddChannelArgument(name, value);
  if (limits.max_stream_age_s > 0) {
    // Open streams continue, but the next stream needs a new connection, for which the client resolves the name again.
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, static_cast<int>(limits.max_stream_age_s * 1000));
  }
  builder.SetMaxReceiveMessageSize(static_cast<int>(limits.max_message_bytes));
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(limits.GetNetworkBudgetBytes()));
}

RunningServer StartServer(grpc::ServerBuilder& builder, const std::shared_ptr<grpc::ServerCredentials>& credentials,
                          const Limits& limits) {
  // Bounds the calls that gRPC allocates before a handler can reject them. It exceeds the sum of the handlers' limits,
  // so that a client receives their status instead of waiting.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS,
                             limits.max_streams + 2 * QueryLimiter::kMaxCallsPerConnection);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, transport::kKeepaliveTimeoutMs);
  // Compression is disabled, because gRPC applies the size limit to a message only before decompressing it.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  const std::shared_ptr acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) throw std::runtime_error("gRPC failed to start the server");
  return {std::move(server), [acceptor](int descriptor) {
            grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters parameters;
            parameters.fd = descriptor;
            acceptor->HandleNewConnection(&parameters);
          }};
}

}  // namespace

// The services are declared before the servers, which they must outlive.
struct GrpcServer::Impl {
  Impl(const TokenSet& tokens, SessionManager& session_manager)
      : limits(session_manager.context().limits),
        authenticator(tokens, session_manager.context().metrics, session_manager.context().log_limiter),
        query_limiter(session_manager.context()),
        stereo_service(session_manager, authenticator, query_limiter) {}

  const Limits& limits;
  const Authenticator authenticator;
  QueryLimiter query_limiter;
  StereoServiceImpl stereo_service;
  HealthServiceImpl health_service{query_limiter};
  ReflectionServiceV1 reflection_v1_service{authenticator, query_limiter};
  ReflectionServiceV1Alpha reflection_v1alpha_service{authenticator, query_limiter};
  UnknownMethodService unknown_method_service{authenticator};
  RunningServer main;

  // For StartProbeServer. A service instance can be registered with only one server.
  HealthServiceImpl probe_health_service{query_limiter};
  RunningServer probe;

  std::unique_ptr<grpc::health::v1::Health::Stub> self_check_stub;
  Clock::time_point next_self_check_time;
};

GrpcServer::GrpcServer(const TlsFiles& tls, const TokenSet& tokens, SessionManager& session_manager)
    : impl_(std::make_unique<Impl>(tokens, session_manager)) {
  gpr_set_log_function(ForwardGrpcLog);
  grpc::ServerBuilder builder;
  ConfigureTransport(impl_->limits, builder);
  builder.RegisterService(&impl_->stereo_service);
  builder.RegisterService(&impl_->health_service);
  builder.RegisterService(&impl_->reflection_v1_service);
  builder.RegisterService(&impl_->reflection_v1alpha_service);
  builder.RegisterCallbackGenericService(&impl_->unknown_method_service);
  impl_->main = StartServer(builder, MakeCredentials(tls), impl_->limits);
  impl_->self_check_stub = grpc::health::v1::Health::NewStub(impl_->main.server->InProcessChannel({}));
}

GrpcServer::~GrpcServer() = default;

ConnectionAcceptor::Handler GrpcServer::GetConnectionHandler() const { return impl_->main.connection_handler; }

ConnectionAcceptor::Handler GrpcServer::StartProbeServer() {
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(kMaxQueryBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(16 * kMiB));
  builder.RegisterService(&impl_->probe_health_service);
  impl_->probe = StartServer(builder, grpc::InsecureServerCredentials(), impl_->limits);
  return impl_->probe.connection_handler;
}

void GrpcServer::KeepCallbackThreadsAwake(Clock::time_point now) {
  if (now < impl_->next_self_check_time) return;
  impl_->next_self_check_time = AddDuration(now, kSelfCheckPeriod);
  struct SelfCheckCall {
    grpc::ClientContext context;
    grpc::health::v1::HealthCheckRequest request;
    grpc::health::v1::HealthCheckResponse response;
  };
  const auto call = std::make_shared<SelfCheckCall>();
  impl_->self_check_stub->async()->Check(&call->context, &call->request, &call->response,
                                         [call](const grpc::Status&) {});
}

void GrpcServer::SetNotServing() {
  impl_->health_service.SetNotServing();
  impl_->probe_health_service.SetNotServing();
}

void GrpcServer::Shutdown(Seconds timeout) {
  impl_->main.server->Shutdown(std::chrono::system_clock::now() +
                               std::chrono::round<std::chrono::milliseconds>(timeout));
}

}  // namespace stereobp::server
