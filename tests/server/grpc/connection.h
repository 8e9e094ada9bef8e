// A minimal gRPC client for the end-to-end tests, independent of the client library.
#pragma once

#include <gmock/gmock.h>
#include <grpc/health/v1/health.grpc.pb.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/client_unary_call.h>

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "stereobp/v1/stereo.grpc.pb.h"
#include "tests/server/session/fake_frames.h"
#include "tests/support/server_process.h"

namespace stereobp::test {

inline constexpr const char* kMatchMethod = "/stereobp.v1.StereoService/Match";
inline constexpr const char* kUnknownMethod = "/stereobp.v1.StereoService/Other";
inline constexpr const char* kReflectionV1Method = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
inline constexpr const char* kReflectionV1AlphaMethod =
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";

using Headers = std::map<std::string, std::string>;

// A server process with fake matchers.
class FakeServer : public ServerProcess {
 public:
  explicit FakeServer(const std::vector<std::string>& flags = {}, const std::vector<std::string>& environment = {})
      : ServerProcess(flags, environment, STEREOBP_FAKE_SERVER_PATH) {}

  [[nodiscard]] testing::AssertionResult WaitForMetric(const std::string& series, double value) const {
    if (WaitUntil([&] { return GetMetric(series) == value; })) return testing::AssertionSuccess();
    return testing::AssertionFailure() << series << " did not reach " << value << "; it is " << GetMetric(series)
                                       << "\n"
                                       << ReadLog();
  }
};

// Sets a deadline, so that a server defect fails the test instead of hanging it.
struct CallContext : grpc::ClientContext {
  explicit CallContext(const Headers& headers = {}) {
    set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(90));
    for (const auto& [name, value] : headers) AddMetadata(name, value);
  }
};

// A channel that shares its TCP connection with no other channel.
class Connection {
 public:
  explicit Connection(const ServerProcess& server,
                      const std::shared_ptr<grpc::ChannelCredentials>& credentials = grpc::InsecureChannelCredentials(),
                      const grpc::ChannelArguments& arguments = {})
      : Connection(server.address(), credentials, arguments) {}

  Connection(const std::string& address, const std::shared_ptr<grpc::ChannelCredentials>& credentials,
             grpc::ChannelArguments arguments = {}) {
    arguments.SetMaxReceiveMessageSize(-1);
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);  // Otherwise the client buffers megabytes of unread data.
    channel_ = grpc::CreateCustomChannel(address, credentials, arguments);
    stub_ = v1::StereoService::NewStub(channel_);
  }

  // If the call itself fails, the result has the call's status and frame_id 0.
  v1::MatchResponse Match(const v1::MatchRequest& request, const Headers& headers = {}) {
    CallContext context(headers);
    v1::MatchResponse response;
    if (const grpc::Status status = stub_->Match(&context, request, &response); !status.ok()) {
      response.mutable_status()->set_code(status.error_code());
      response.mutable_status()->set_message(status.error_message());
    }
    return response;
  }

  grpc::StatusCode GetServerInfo(v1::GetServerInfoResponse& info) {
    CallContext context;
    return stub_->GetServerInfo(&context, {}, &info).error_code();
  }

  // Returns "SERVING", "NOT_SERVING" or the call's error message.
  std::string CheckHealth(const std::string& service = "") {
    namespace health = grpc::health::v1;
    health::HealthCheckRequest request;
    request.set_service(service);
    health::HealthCheckResponse response;
    const grpc::Status status = CallUnary("/grpc.health.v1.Health/Check", request, response);
    return status.ok() ? health::HealthCheckResponse::ServingStatus_Name(response.status()) : status.error_message();
  }

  // Calls any method as a unary method, with messages of any type.
  grpc::Status CallUnary(const char* method, const google::protobuf::MessageLite& request,
                         google::protobuf::MessageLite& response) {
    CallContext context;
    return grpc::internal::BlockingUnaryCall(channel_.get(), {method, grpc::internal::RpcMethod::NORMAL_RPC}, &context,
                                             request, &response);
  }

  // Sends only the headers of a call to `method`, and returns the status with which the server finishes it.
  grpc::StatusCode CallWithoutRequest(const char* method) {
    CallContext context;
    return StartRawCall(method, context)->Finish().error_code();
  }

  // Calls any method as a bidirectional stream.
  std::unique_ptr<grpc::ClientReaderWriter<v1::MatchRequest, v1::MatchResponse>> StartRawCall(const char* method,
                                                                                              CallContext& context) {
    using Factory = grpc::internal::ClientReaderWriterFactory<v1::MatchRequest, v1::MatchResponse>;
    return std::unique_ptr<grpc::ClientReaderWriter<v1::MatchRequest, v1::MatchResponse>>(
        Factory::Create(channel_.get(), {method, grpc::internal::RpcMethod::BIDI_STREAMING}, &context));
  }

  const std::shared_ptr<grpc::Channel>& channel() { return channel_; }
  v1::StereoService::Stub& stub() { return *stub_; }

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<v1::StereoService::Stub> stub_;
};

// A MatchStream call, which the destructor cancels.
class Stream {
 public:
  explicit Stream(Connection& connection, const Headers& headers = {})
      : context_(headers), call_(connection.stub().MatchStream(&context_)) {
    call_->WaitForInitialMetadata();
  }
  ~Stream() { Cancel(); }

  bool SendRequest(const v1::MatchRequest& request) { return call_->Write(request); }
  void CloseRequestStream() { call_->WritesDone(); }
  void Cancel() { context_.TryCancel(); }

  v1::MatchResponse ReceiveResponse() {
    v1::MatchResponse response;
    EXPECT_TRUE(call_->Read(&response));
    return response;
  }

  // Returns FormatOutcome of each remaining response, followed by "end:STATUS_CODE" for the call.
  std::vector<std::string> ReadToEnd() {
    std::vector<std::string> outcomes;
    for (v1::MatchResponse response; call_->Read(&response);) outcomes.push_back(FormatOutcome(response));
    const grpc::Status status = call_->Finish();
    final_message_ = status.error_message();
    outcomes.push_back("end:" + std::to_string(status.error_code()));
    return outcomes;
  }
  // The message of the call's status, after ReadToEnd.
  [[nodiscard]] const std::string& final_message() const { return final_message_; }

 private:
  std::string final_message_;
  CallContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::MatchRequest, v1::MatchResponse>> call_;
};

}  // namespace stereobp::test
