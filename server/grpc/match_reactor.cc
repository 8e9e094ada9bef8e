#include "server/grpc/match_reactor.h"

#include <format>
#include <memory>
#include <random>
#include <string>
#include <utility>

#include "proto/transport/framing.h"
#include "proto/transport/server_id.h"
#include "server/session/outcome_recorder.h"

namespace stereobp::server {
namespace {

grpc::Status ToGrpcStatus(const v1::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), status.message()};
}

const std::string& GetServerId() {
  static const std::string server_id = std::format("{:08x}{:08x}", std::random_device()(), std::random_device()());
  return server_id;
}

// Forwards gRPC's completions to the session, and the session's operations to gRPC.
class MatchReactor final : public RawStreamReactor, private CallTransport {
 public:
  MatchReactor(SessionManager& session_manager, const CallInfo& call, grpc::CallbackServerContext& context)
      : session_manager_(session_manager) {
    auto session = session_manager_.OpenSession(call, *this);
    if (!session) {
      LogRejectedCall(call, session.error().message(), session_manager_.context().log_limiter);
      Finish(ToGrpcStatus(session.error()));
      return;
    }
    session_ = std::move(*session);
    // Tells the client that its call is accepted, before a frame can stop the server.
    context.AddInitialMetadata(transport::kServerIdHeader, GetServerId());
    StartSendInitialMetadata();
    session_->Start();
  }

 private:
  // CallTransport
  void ReadRequest() override { StartRead(&request_buffer_); }
  void WriteResponse(v1::MatchResponse response, bool allow_buffering) override {
    grpc::WriteOptions options;
    if (allow_buffering) options.set_buffer_hint();
    StartWrite(SerializeResponse(std::move(response)), options);
  }
  void WriteResponseAndFinish(v1::MatchResponse response) override {
    StartWriteAndFinish(SerializeResponse(std::move(response)), {}, grpc::Status::OK);
  }
  void FinishCall(const v1::Status& status) override { Finish(ToGrpcStatus(status)); }

  // RawStreamReactor
  void OnReadDone(bool ok) override {
    ok ? session_->OnRequest(transport::ExtractBytes(request_buffer_)) : session_->OnRequestsEnded();
  }
  void OnWriteDone(bool ok) override {
    response_buffer_.Clear();
    ok ? session_->OnResponseWritten() : session_->OnCancelled();
  }
  void OnCancel() override {
    if (session_) session_->OnCancelled();
  }
  void OnDone() override {
    session_manager_.CloseSession(session_);
    delete this;
  }

  // The images return to the buffer pool when gRPC has sent them.
  const grpc::ByteBuffer* SerializeResponse(v1::MatchResponse response) {
    response_buffer_ = transport::SerializeToByteBuffer(
        std::move(response),
        [pool = session_manager_.buffer_pool()](std::string buffer) { pool->Release(std::move(buffer)); });
    session_manager_.context().metrics.RecordSentBytes(response_buffer_.Length());
    return &response_buffer_;
  }

  SessionManager& session_manager_;
  std::shared_ptr<Session> session_;  // Null if the call was rejected.
  grpc::ByteBuffer request_buffer_;
  grpc::ByteBuffer response_buffer_;
};

}  // namespace

RawStreamReactor* MakeMatchReactor(SessionManager& session_manager, const CallInfo& call,
                                   grpc::CallbackServerContext& context) {
  return new MatchReactor(session_manager, call, context);
}

}  // namespace stereobp::server
