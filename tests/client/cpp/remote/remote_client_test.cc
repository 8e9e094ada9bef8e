// Tests the client library against real server processes. tests/client/conformance_test.py has the tests that it shares
// with the Python client.
#include <gmock/gmock.h>
#include <grpcpp/support/status.h>
#include <gtest/gtest.h>

#include <csignal>
#include <thread>

#include "engine/io/file.h"
#include "stereobp/client.h"
#include "tests/client/cpp/frames.h"
#include "tests/support/certificates.h"
#include "tests/support/server_process.h"
#include "tests/support/temporary_directory.h"
#include "tests/support/wait_until.h"

namespace stereobp {
namespace {

using namespace std::chrono_literals;
using test::ExpectLosslessStream;
using test::MakeNumberedFrame;
using test::ServerProcess;

using Flags = std::vector<std::string>;

constexpr char kMatchedFramesMetric[] = R"(stereobp_frames_total{outcome="ok"})";

// Matches one frame. Returns the code of its status, or of the ServiceError that was thrown.
int MatchAndGetStatusCode(const ConnectOptions& options) {
  try {
    return Connect(options)->Match(MakeNumberedFrame(0)).status().code();
  } catch (const ServiceError& error) {
    return error.Code();
  }
}

TEST(RemoteClient, StreamsOverTcpAndUnixSockets) {
  const test::TemporaryDirectory directory;
  for (const std::string& listen_address : {std::string("127.0.0.1:0"), "unix:" + directory / "socket"}) {
    const ServerProcess server({"--listen", listen_address});
    const auto client = Connect({.address = server.address()});
    EXPECT_TRUE(client->IsServing(60s));
    EXPECT_THAT(client->GetServerInfo(60s).presets(), testing::Contains("balanced"));
    ExpectLosslessStream(*client->OpenStream({}), 30);
  }
}

TEST(RemoteClient, TemporalStreamEqualsTheInProcessResult) {
  const ServerProcess server({"--workers", "3"});
  const auto stream_video = [](Client& client) {
    const std::unique_ptr<Stream> stream = client.OpenStream({});
    for (int frame = 0; frame < 7; ++frame) {
      const SyntheticScene scene =
          RenderSyntheticScene({.width = 90, .height = 60, .range = {0, 11}, .frame = frame, .noise_stddev = 3});
      v1::MatchRequest request = MakeRequest(scene.Pair());
      if (frame == 0) request.mutable_params()->set_temporal(true);
      request.set_reset_history(frame == 4);
      if (frame == 4) request.clear_right();  // reset_history must take effect although the frame is invalid.
      stream->Send(std::move(request));
    }
    stream->Close();
    std::vector<std::string> disparity_maps;
    while (const std::optional<FrameResult> result = stream->Receive()) {
      const size_t frame = disparity_maps.size();
      EXPECT_EQ(result->response.history_kept() > 0.2, frame != 0 && frame != 4 && frame != 5) << frame;
      disparity_maps.push_back(result->response.disparity().data());
    }
    v1::MatchRequest unary_request = MakeNumberedFrame(0);
    unary_request.mutable_params()->set_temporal(true);
    EXPECT_THAT(client.Match(unary_request).status().message(), testing::HasSubstr("not part of a stream"));
    return disparity_maps;
  };
  EXPECT_TRUE(stream_video(*Connect({.address = server.address()})) == stream_video(*MakeInProcessClient()));
}

// With a window of 1, the frame with reset_history stays pending until the previous result is received, so the next
// frame replaces it.
TEST(RemoteClient, HistoryResetOfADroppedFrameAppliesToTheNextFrame) {
  const ServerProcess server;
  const auto stream = Connect({.address = server.address()})->OpenStream({.window = 1, .live = true});
  v1::MatchRequest request = MakeNumberedFrame(0);
  request.mutable_params()->set_temporal(true);
  stream->Send(request);
  stream->Receive();
  stream->Send(request);
  ASSERT_TRUE(test::WaitUntil([&] { return server.GetMetric(kMatchedFramesMetric) == 2; }));
  for (const bool reset : {true, false}) {
    request.set_reset_history(reset);
    stream->Send(request);
  }
  EXPECT_EQ(stream->Receive()->response.history_kept(), 1);
  EXPECT_EQ(stream->Receive()->response.status().code(), grpc::ABORTED);
  const v1::MatchResponse next_response = stream->Receive()->response;
  EXPECT_EQ(next_response.status().code(), 0);
  EXPECT_EQ(next_response.history_kept(), 0);
}

// The frames in flight total several times the server's memory limits for frames and for network buffers.
TEST(RemoteClient, ManyLosslessStreamsLoseNoFramesUnderALowMemoryLimit) {
  ServerProcess server({"--max-memory", "32MiB"});
  const auto client = Connect({.address = server.address()});
  const std::vector<uint8_t> pixels(size_t{600} * 300);
  const ImageView view = {.data = pixels.data(), .width = 600, .height = 300};
  v1::MatchRequest request = MakeRequest({view, view});
  request.mutable_params()->set_num_disparities(1);
  std::vector<std::unique_ptr<Stream>> streams(30);
  for (std::unique_ptr<Stream>& stream : streams) {
    stream = client->OpenStream({});
    for (int i = 0; i < 4; ++i) stream->Send(request);
  }
  for (const std::unique_ptr<Stream>& stream : streams) {
    for (int i = 0; i < 4; ++i) EXPECT_EQ(stream->Receive().value().response.status().message(), "");
  }
  streams.clear();
  server.SendSignal(SIGTERM);
  EXPECT_EQ(server.WaitForExit(), 0) << server.ReadLog();
}

TEST(RemoteClient, FramesInheritInvalidParamsUntilValidOnesAreSent) {
  const ServerProcess server;
  const std::unique_ptr<Client> clients[] = {Connect({.address = server.address()}), MakeInProcessClient()};
  for (const std::unique_ptr<Client>& client : clients) {
    const auto stream = client->OpenStream({});
    const auto send_frame = [&](std::optional<int> num_disparities) {
      v1::MatchRequest request = MakeNumberedFrame(1);
      if (num_disparities) request.mutable_params()->set_num_disparities(*num_disparities);
      stream->Send(std::move(request));
      return stream->Receive().value().response;
    };
    EXPECT_EQ(send_frame(11).range().num_disparities(), 11);
    EXPECT_EQ(send_frame(0).status().code(), grpc::INVALID_ARGUMENT);
    EXPECT_EQ(send_frame(std::nullopt).status().code(), grpc::INVALID_ARGUMENT);
    EXPECT_EQ(send_frame(12).range().num_disparities(), 12);
    EXPECT_EQ(send_frame(std::nullopt).range().num_disparities(), 12);
  }
}

TEST(RemoteClient, LosesNoFramesAcrossServerRestarts) {
  std::optional<ServerProcess> server(std::in_place);
  const std::string address = server->address();
  const auto stream = Connect({.address = address})->OpenStream({});
  ExpectLosslessStream(*stream, 80, [&](uint64_t frame_id) {
    if (frame_id != 20 && frame_id != 50) return;
    server->SendSignal(frame_id == 20 ? SIGKILL : SIGTERM);
    EXPECT_EQ(server->WaitForExit(), frame_id == 20 ? 128 + SIGKILL : 0);
    server.emplace(Flags{"--listen", address});
  });
}

TEST(RemoteClient, StartsANewCallAtTheMaximumStreamAge) {
  const ServerProcess server({"--max-stream-age", "0.03"});
  ExpectLosslessStream(*Connect({.address = server.address()})->OpenStream({}), 100,
                       [](uint64_t) { std::this_thread::sleep_for(2ms); });
  EXPECT_EQ(server.GetMetric(kMatchedFramesMetric), 100);
}

TEST(RemoteClient, SpreadsFramesOverReplicasThatStartAndStop) {
  std::array<std::optional<ServerProcess>, 3> replicas;
  std::string target = "ipv4:";
  for (auto& replica : replicas) target += replica.emplace().address() + ",";
  target.pop_back();
  const std::string delayed_replica_address = replicas[2]->address();
  replicas[2].reset();
  const auto client = Connect({.address = target});
  const auto receives_frames = [&](const ServerProcess& replica) {
    return test::WaitUntil([&] {
      ExpectLosslessStream(*client->OpenStream({.spread = true}), 12);
      return replica.GetMetric(kMatchedFramesMetric) > 0;
    });
  };
  EXPECT_TRUE(receives_frames(*replicas[0]));
  EXPECT_TRUE(receives_frames(*replicas[1]));
  ExpectLosslessStream(*client->OpenStream({.spread = true}), 90, [&](uint64_t frame_id) {
    if (frame_id == 20) replicas[0].reset();
    if (frame_id == 40) replicas[2].emplace(Flags{"--listen", delayed_replica_address});
    if (frame_id == 60) replicas[1]->SendSignal(SIGTERM);
  });
  EXPECT_GT(replicas[2]->GetMetric(kMatchedFramesMetric), 0);
}

TEST(RemoteClient, FailsAfterTheReconnectTimeout) {
  const test::TemporaryDirectory directory;
  const std::string address = "unix:" + directory / "socket";
  std::optional<ServerProcess> server(std::in_place, Flags{"--listen", address});
  const auto stream = Connect({.address = address, .reconnect_timeout = 100ms})->OpenStream({});
  stream->Send(MakeNumberedFrame(0));
  ASSERT_TRUE(stream->Receive());
  server.reset();
  stream->Send(MakeNumberedFrame(1));
  EXPECT_THAT([&] { stream->Receive(); },
              testing::ThrowsMessage<ServiceError>(testing::HasSubstr("lost the connection")));
  EXPECT_EQ(MatchAndGetStatusCode({.address = address}), grpc::UNAVAILABLE);
}

TEST(RemoteClient, MutualTlsAuthenticatesClientAndServer) {
  const test::CertificateAuthority authority;
  const test::CertificateAuthority untrusted_authority;
  const test::Identity server_identity = authority.IssueIdentity("server");
  const test::Identity client_identity = authority.IssueIdentity("client");
  const ServerProcess server({"--tls-cert", server_identity.certificate, "--tls-key", server_identity.key,
                              "--tls-client-ca", authority.certificate()});
  const auto match_with_tls = [&](const std::function<void(TlsOptions&)>& modify_options) {
    TlsOptions tls = {.trusted_certificates = io::ReadTextFile(authority.certificate()),
                      .certificate = io::ReadTextFile(client_identity.certificate),
                      .private_key = io::ReadTextFile(client_identity.key)};
    modify_options(tls);
    return MatchAndGetStatusCode({.address = server.address(), .tls = tls, .reconnect_timeout = 0s});
  };
  EXPECT_EQ(match_with_tls([](TlsOptions&) {}), grpc::OK);
  EXPECT_EQ(match_with_tls([](TlsOptions& tls) { tls.certificate = tls.private_key = ""; }), grpc::UNAVAILABLE);
  EXPECT_EQ(match_with_tls([](TlsOptions& tls) { tls.server_name = "another.invalid"; }), grpc::UNAVAILABLE);
  EXPECT_EQ(match_with_tls([&](TlsOptions& tls) {
              tls.trusted_certificates = io::ReadTextFile(untrusted_authority.certificate());
            }),
            grpc::UNAVAILABLE);
}

}  // namespace
}  // namespace stereobp
