// Implements gRPC server reflection, with which tools such as grpcurl discover the services. gRPC's own reflection
// plugin is unsuitable: it has no authentication, occupies a thread per call, and parses requests as large as a frame.
#pragma once

#include <grpc/reflection/v1/reflection.grpc.pb.h>
#include <grpc/reflection/v1alpha/reflection.grpc.pb.h>

#include <string>

#include "server/grpc/authenticator.h"
#include "server/grpc/reactors.h"

namespace stereobp::server {

// Maps a serialized ServerReflectionRequest to the serialized response. Versions v1 and v1alpha of the protocol
// have the same wire format.
QueryResult HandleReflectionQuery(const std::string& request_bytes);

template <class Generated>
using RawReflectionService =
    Generated::template WithRawCallbackMethod_ServerReflectionInfo<typename Generated::Service>;

// `Generated` is the generated ServerReflection class of either protocol version.
template <class Generated>
class ReflectionServiceImpl final : public RawReflectionService<Generated> {
 public:
  // Both arguments must outlive this object.
  ReflectionServiceImpl(const Authenticator& authenticator, QueryLimiter& limiter)
      : authenticator_(authenticator), limiter_(limiter) {}

  using RawReflectionService<Generated>::ServerReflectionInfo;
  RawStreamReactor* ServerReflectionInfo(grpc::CallbackServerContext* context) override {
    const grpc::Status status = authenticator_.AuthenticateCall(*context);
    return status.ok() ? MakeQueryReactor(limiter_, *context, /*is_unary=*/false, HandleReflectionQuery)
                       : MakeRejectionReactor(status);
  }

 private:
  const Authenticator& authenticator_;
  QueryLimiter& limiter_;
};

using ReflectionServiceV1 = ReflectionServiceImpl<grpc::reflection::v1::ServerReflection>;
using ReflectionServiceV1Alpha = ReflectionServiceImpl<grpc::reflection::v1alpha::ServerReflection>;

}  // namespace stereobp::server
