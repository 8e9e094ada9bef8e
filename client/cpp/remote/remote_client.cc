// Implements RemoteClient with gRPC's generic stubs, so the library needs no generated service code.
#include "stereobp/remote_client.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include "client/cpp/remote/connection.h"
#include "client/cpp/remote/remote_stream.h"

namespace stereobp {
namespace {

class GrpcClient final : public RemoteClient {
 public:
  explicit GrpcClient(const ConnectOptions& options)
      : connection_(std::make_shared<client::Connection>(options)),
        wait_for_ready_(options.connect_timeout.count() > 0) {}

  // A spread stream of one frame is one unary Match call, with the stream's retry logic.
  v1::MatchResponse Match(v1::MatchRequest request) override {
    const std::unique_ptr<Stream> stream = OpenStream({.spread = true});
    stream->Send(std::move(request));
    stream->Close();
    return std::move(stream->Receive().value().response);
  }

  std::unique_ptr<Stream> OpenStream(const StreamOptions& options) override {
    return client::OpenRemoteStream(connection_, options);
  }

  v1::GetServerInfoResponse GetServerInfo(std::chrono::milliseconds timeout) override {
    return CallUnaryMethod<v1::GetServerInfoResponse>("/stereobp.v1.StereoService/GetServerInfo", timeout);
  }

  // The response is parsed as a v1::Status, whose `code` has the same wire format as HealthCheckResponse.status: a
  // varint in field 1.
  bool IsServing(std::chrono::milliseconds timeout) override {
    constexpr int kServing = 1;
    return CallUnaryMethod<v1::Status>("/grpc.health.v1.Health/Check", timeout).code() == kServing;
  }

 private:
  // Sends an empty request and blocks until the response arrives.
  template <class Response>
  Response CallUnaryMethod(const char* method, std::chrono::milliseconds timeout) {
    grpc::CompletionQueue completion_queue;
    grpc::ClientContext context;
    connection_->AddToken(context);
    context.set_deadline(std::chrono::system_clock::now() + timeout);
    context.set_wait_for_ready(wait_for_ready_);
    const auto call = grpc::TemplatedGenericStub<v1::GetServerInfoRequest, Response>(connection_->GetChannel())
                          .PrepareUnaryCall(&context, method, {}, &completion_queue);
    Response response;
    grpc::Status status;
    call->StartCall();
    call->Finish(&response, &status, /*tag=*/&status);
    void* tag = nullptr;
    bool ok = false;
    completion_queue.Next(&tag, &ok);
    if (!status.ok()) throw connection_->MakeError(status);
    connection_->MarkServerReached();
    return response;
  }

  std::shared_ptr<client::Connection> connection_;
  bool wait_for_ready_;
};

}  // namespace

std::unique_ptr<RemoteClient> Connect(const ConnectOptions& options) { return std::make_unique<GrpcClient>(options); }

}  // namespace stereobp
