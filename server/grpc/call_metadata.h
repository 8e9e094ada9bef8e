// Reads the headers, peer address and deadline of a gRPC call.
#pragma once

#include <grpcpp/server_context.h>

#include <string_view>

#include "server/session/call.h"

namespace stereobp::server {

// Returns "" if the call has no such header. The result is valid as long as `context`.
std::string_view GetHeader(const grpc::CallbackServerContext& context, std::string_view name);

CallInfo MakeCallInfo(const grpc::CallbackServerContext& context, bool is_unary);
// Also sets CallInfo::cancel, which keeps a reference to the call.
CallInfo MakeCancellableCallInfo(grpc::CallbackServerContext& context, bool is_unary);

}  // namespace stereobp::server
