// The Stream implementation that sends frames to servers over gRPC, and resends them after transient failures.
#pragma once

#include <memory>

#include "client/cpp/remote/connection.h"
#include "stereobp/remote_client.h"

namespace stereobp::client {

std::unique_ptr<Stream> OpenRemoteStream(std::shared_ptr<Connection> connection, const StreamOptions& options);

}  // namespace stereobp::client
