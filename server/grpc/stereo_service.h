// Implements stereobp.v1.StereoService with gRPC's generated raw callback API.
//
// Raw methods pass serialized bytes. A request can therefore be measured before it is parsed, a malformed request
// receives a response like any other invalid frame, and a response is sent without copying its images.
#pragma once

#include "server/grpc/authenticator.h"
#include "server/grpc/reactors.h"
#include "server/grpc/streamed_methods.h"
#include "server/session/session_manager.h"
#include "stereobp/v1/stereo.grpc.pb.h"

namespace stereobp::server {

using RawStereoService =
    v1::StereoService::WithRawCallbackMethod_Match<v1::StereoService::WithRawCallbackMethod_MatchStream<
        v1::StereoService::WithRawCallbackMethod_GetServerInfo<v1::StereoService::Service>>>;

class StereoServiceImpl final : public WithStreamedMethods<RawStereoService, v1::MatchRequest> {
 public:
  // All arguments must outlive this object.
  StereoServiceImpl(SessionManager& session_manager, const Authenticator& authenticator, QueryLimiter& query_limiter);

  using RawStereoService::MatchStream;
  RawStreamReactor* MatchStream(grpc::CallbackServerContext* context) override;

 private:
  RawStreamReactor* StartMatchCall(grpc::CallbackServerContext& context, bool is_unary);
  RawStreamReactor* StartServerInfoCall(grpc::CallbackServerContext& context);

  SessionManager& session_manager_;
  const Authenticator& authenticator_;
  QueryLimiter& query_limiter_;
};

}  // namespace stereobp::server
