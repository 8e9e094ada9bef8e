// Connects a Match or MatchStream call to its Session, without copying the images of a response.
#pragma once

#include <grpcpp/server_context.h>

#include "server/grpc/reactors.h"
#include "server/session/call.h"
#include "server/session/session_manager.h"

namespace stereobp::server {

// Opens a session for an authenticated call. If `session_manager` rejects it, the reactor finishes the call at once.
RawStreamReactor* MakeMatchReactor(SessionManager& session_manager, const CallInfo& call,
                                   grpc::CallbackServerContext& context);

}  // namespace stereobp::server
