// Tests the remote stream against a fake server that randomly injects each transient failure that the protocol allows.
#include <gmock/gmock.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <gtest/gtest.h>

#include <mutex>
#include <random>

#include "stereobp/client.h"
#include "stereobp/v1/stereo.grpc.pb.h"
#include "tests/client/cpp/frames.h"

namespace stereobp {
namespace {

class FaultInjectingServer final : public v1::StereoService::Service {
 public:
  explicit FaultInjectingServer(unsigned fault_percent) : fault_percent_(fault_percent) {
    int port = 0;
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                  .RegisterService(this)
                  .BuildAndStart();
    address_ = "127.0.0.1:" + std::to_string(port);
  }
  ~FaultInjectingServer() override { server_->Shutdown(); }

  const std::string& address() const { return address_; }

  v1::MatchRequest GetLastRequest() {
    const std::lock_guard lock(mutex_);
    return last_request_;
  }

  grpc::Status Match(grpc::ServerContext*, const v1::MatchRequest* request, v1::MatchResponse* response) override {
    return HandleRequest(*request, *response).value_or(grpc::Status::OK);
  }

  grpc::Status MatchStream(grpc::ServerContext*,
                           grpc::ServerReaderWriter<v1::MatchResponse, v1::MatchRequest>* stream) override {
    for (v1::MatchRequest request; stream->Read(&request);) {
      v1::MatchResponse response;
      if (const std::optional<grpc::Status> final_status = HandleRequest(request, response)) return *final_status;
      stream->Write(response);
    }
    return grpc::Status::OK;
  }

 private:
  // Returns a status if the call must end without a response to `request`.
  std::optional<grpc::Status> HandleRequest(const v1::MatchRequest& request, v1::MatchResponse& response) {
    const std::lock_guard lock(mutex_);
    last_request_ = request;
    response = in_process_client_->Match(request);
    if (random_() % 100 >= fault_percent_) return std::nullopt;
    switch (random_() % 4) {
      case 0:
        return grpc::Status(grpc::UNAVAILABLE, "injected failure");
      case 1:
        return grpc::Status::CANCELLED;
      case 2:
        response.clear_disparity();
        response.mutable_status()->set_code(grpc::UNAVAILABLE);
        return std::nullopt;
      default:
        response.set_draining(true);
        return std::nullopt;
    }
  }

  const unsigned fault_percent_;
  std::mutex mutex_;
  std::mt19937 random_{7};
  v1::MatchRequest last_request_;
  std::unique_ptr<Client> in_process_client_ = MakeInProcessClient(MakeCpuMatcher(1));
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
};

TEST(RemoteStream, DeliversEachFrameOnceAndInOrderDespiteFailures) {
  const FaultInjectingServer server(25);
  const auto client = Connect({.address = server.address()});
  for (const bool spread : {false, true}) {
    for (const int window : {1, 8}) {
      test::ExpectLosslessStream(*client->OpenStream({.window = window, .spread = spread}), 100);
    }
  }
}

TEST(RemoteStream, SendsTheRequestUnchangedWithTheStreamOptions) {
  FaultInjectingServer server(0);
  const auto stream = Connect({.address = server.address()})->OpenStream({.live = true, .priority = v1::PRIORITY_HIGH});
  v1::MatchRequest request = test::MakeNumberedFrame(0);
  request.mutable_outputs()->set_confidence(true);
  request.set_deadline_ms(600'000);
  stream->Send(request);
  ASSERT_TRUE(stream->Receive().value().response.has_confidence());

  const v1::MatchRequest received_request = server.GetLastRequest();
  EXPECT_THAT(received_request.deadline_ms(), testing::AllOf(testing::Gt(1), testing::Le(600'000)));
  request.set_deadline_ms(received_request.deadline_ms());
  request.mutable_stream_options()->set_mode(v1::STREAM_MODE_LIVE);
  request.mutable_stream_options()->set_priority(v1::PRIORITY_HIGH);
  EXPECT_TRUE(received_request.SerializeAsString() == request.SerializeAsString());
}

TEST(RemoteStream, CanBeDestroyedWithFramesInFlight) {
  const FaultInjectingServer server(25);
  const auto client = Connect({.address = server.address()});
  for (int iteration = 0; iteration < 40; ++iteration) {
    const auto stream = client->OpenStream({.spread = iteration % 2 == 0});
    for (int frame_id = 0; frame_id < iteration % 7; ++frame_id) stream->Send(test::MakeNumberedFrame(frame_id));
    if (iteration % 7 > 3) {
      EXPECT_EQ(stream->Receive().value().response.frame_id(), 0);
    }
  }
}

}  // namespace
}  // namespace stereobp
