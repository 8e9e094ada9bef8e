// The reactors and helpers for calls that carry no frame. A reactor is the per-call object of gRPC's callback API; each
// reactor in this directory deletes itself when its call is done.
#pragma once

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>
#include <grpcpp/support/status.h>

#include <expected>
#include <functional>
#include <optional>
#include <string>

#include "server/grpc/query_limiter.h"

namespace stereobp::server {

// "Raw" is gRPC's term for a method whose messages are passed as serialized bytes.
using RawStreamReactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// Returns a reactor that finishes its call with `status`, without reading a request.
RawStreamReactor* MakeRejectionReactor(const grpc::Status& status);

// A query is a small request that is handled immediately, on gRPC's thread: server info, reflection or health. It is
// limited to this size, because parsing can take twenty times a message's size in memory.
inline constexpr size_t kMaxQueryBytes = 4096;

// Returns the contents of `buffer`, or nullopt if it exceeds kMaxQueryBytes.
std::optional<std::string> CopyQueryBytes(const grpc::ByteBuffer& buffer);
// Returns the INVALID_ARGUMENT status for a query that is too large or malformed.
grpc::Status MakeInvalidQueryStatus(size_t query_bytes);
grpc::ByteBuffer CopyToByteBuffer(const std::string& bytes);

// Maps a serialized request to the serialized response, or to the status that finishes the call.
using QueryResult = std::expected<std::string, grpc::Status>;
using QueryHandler = std::function<QueryResult(const std::string&)>;

// Returns a reactor that responds to one query if `is_unary`, and otherwise to each query of the stream in order. It
// rejects the call if `limiter` does.
RawStreamReactor* MakeQueryReactor(QueryLimiter& limiter, grpc::CallbackServerContext& context, bool is_unary,
                                   QueryHandler handler);

}  // namespace stereobp::server
