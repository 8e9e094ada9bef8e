#include "server/grpc/authenticator.h"

#include "proto/transport/channel_settings.h"
#include "server/grpc/call_metadata.h"
#include "server/session/outcome_recorder.h"

namespace stereobp::server {

grpc::Status Authenticator::AuthenticateCall(const grpc::CallbackServerContext& context) const {
  if (tokens_.IsAuthorized(GetHeader(context, transport::kTokenHeader))) return grpc::Status::OK;
  const grpc::Status status(grpc::UNAUTHENTICATED,
                            "this server requires the header \"authorization: Bearer TOKEN\" with a valid token");
  metrics_.RecordRejectedCall(RejectionCause::kUnauthenticated);
  LogRejectedCall(MakeCallInfo(context, /*is_unary=*/false), status.error_message(), log_limiter_);
  return status;
}

}  // namespace stereobp::server
