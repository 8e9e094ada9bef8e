#include "server/grpc/reactors.h"

#include <format>
#include <utility>

namespace stereobp::server {
namespace {

class RejectionReactor final : public RawStreamReactor {
  void OnDone() override { delete this; }
};

class QueryReactor final : public RawStreamReactor {
 public:
  QueryReactor(QueryLimiter::Registration registration, bool is_unary, QueryHandler handler)
      : registration_(std::move(registration)), is_unary_(is_unary), handler_(std::move(handler)) {
    StartRead(&buffer_);
  }

 private:
  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    const std::optional<std::string> request = CopyQueryBytes(buffer_);
    if (!request) return Finish(MakeInvalidQueryStatus(buffer_.Length()));
    const QueryResult response = handler_(*request);
    if (!response) return Finish(response.error());
    buffer_ = CopyToByteBuffer(*response);
    is_unary_ ? StartWriteAndFinish(&buffer_, {}, grpc::Status::OK) : StartWrite(&buffer_);
  }
  void OnWriteDone(bool ok) override {
    buffer_.Clear();
    ok ? StartRead(&buffer_) : Finish(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

  const QueryLimiter::Registration registration_;
  const bool is_unary_;
  const QueryHandler handler_;
  grpc::ByteBuffer buffer_;  // Holds a request and then its response.
};

}  // namespace

RawStreamReactor* MakeRejectionReactor(const grpc::Status& status) {
  RawStreamReactor* reactor = new RejectionReactor;
  reactor->Finish(status);
  return reactor;
}

std::optional<std::string> CopyQueryBytes(const grpc::ByteBuffer& buffer) {
  grpc::Slice slice;
  if (buffer.Length() > kMaxQueryBytes || !buffer.DumpToSingleSlice(&slice).ok()) return std::nullopt;
  return std::string(slice.begin(), slice.end());
}

grpc::Status MakeInvalidQueryStatus(size_t query_bytes) {
  return {grpc::INVALID_ARGUMENT,
          std::format("the request has {} bytes, but this method requires a well-formed message of at most {} bytes",
                      query_bytes, kMaxQueryBytes)};
}

grpc::ByteBuffer CopyToByteBuffer(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

RawStreamReactor* MakeQueryReactor(QueryLimiter& limiter, grpc::CallbackServerContext& context, bool is_unary,
                                   QueryHandler handler) {
  auto registration = limiter.RegisterCall(context);
  if (!registration) return MakeRejectionReactor(registration.error());
  return new QueryReactor(std::move(*registration), is_unary, std::move(handler));
}

}  // namespace stereobp::server
