// Handles the calls that match no registered method. Unlike gRPC's default handler, it authenticates a call before it
// returns UNIMPLEMENTED.
#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include <format>

#include "server/grpc/authenticator.h"
#include "server/grpc/reactors.h"

namespace stereobp::server {

class UnknownMethodService final : public grpc::CallbackGenericService {
 public:
  // `authenticator` must outlive this object.
  explicit UnknownMethodService(const Authenticator& authenticator) : authenticator_(authenticator) {}

  RawStreamReactor* CreateReactor(grpc::GenericCallbackServerContext* context) override {
    if (const grpc::Status status = authenticator_.AuthenticateCall(*context); !status.ok()) {
      return MakeRejectionReactor(status);
    }
    // The name is truncated, because the status must fit in the client's limit on metadata size.
    return MakeRejectionReactor(
        {grpc::UNIMPLEMENTED, std::format("this server has no method {:.200}", context->method())});
  }

 private:
  const Authenticator& authenticator_;
};

}  // namespace stereobp::server
