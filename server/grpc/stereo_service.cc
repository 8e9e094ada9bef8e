#include "server/grpc/stereo_service.h"

#include <string>

#include "server/grpc/call_metadata.h"
#include "server/grpc/match_reactor.h"

namespace stereobp::server {

StereoServiceImpl::StereoServiceImpl(SessionManager& session_manager, const Authenticator& authenticator,
                                     QueryLimiter& query_limiter)
    : session_manager_(session_manager), authenticator_(authenticator), query_limiter_(query_limiter) {
  ServeMethodAsStream("Match", [this](auto* context) { return StartMatchCall(*context, /*is_unary=*/true); });
  ServeMethodAsStream("GetServerInfo", [this](auto* context) { return StartServerInfoCall(*context); });
}

RawStreamReactor* StereoServiceImpl::MatchStream(grpc::CallbackServerContext* context) {
  return StartMatchCall(*context, /*is_unary=*/false);
}

RawStreamReactor* StereoServiceImpl::StartMatchCall(grpc::CallbackServerContext& context, bool is_unary) {
  if (const grpc::Status status = authenticator_.AuthenticateCall(context); !status.ok()) {
    return MakeRejectionReactor(status);
  }
  return MakeMatchReactor(session_manager_, MakeCancellableCallInfo(context, is_unary), context);
}

RawStreamReactor* StereoServiceImpl::StartServerInfoCall(grpc::CallbackServerContext& context) {
  if (const grpc::Status status = authenticator_.AuthenticateCall(context); !status.ok()) {
    return MakeRejectionReactor(status);
  }
  return MakeQueryReactor(query_limiter_, context, /*is_unary=*/true,
                          [this](const std::string&) { return session_manager_.server_info().SerializeAsString(); });
}

}  // namespace stereobp::server
