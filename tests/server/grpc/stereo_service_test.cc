// The stereo service of the production server executable, with the real engine.
#include <csignal>
#include <sstream>

#include "proto/convert/frame.h"
#include "proto/convert/images.h"
#include "proto/convert/params.h"
#include "stereobp/synthetic.h"
#include "tests/server/grpc/connection.h"

namespace stereobp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

v1::MatchRequest MakeSceneRequest(int seed) {
  const SyntheticScene scene = RenderSyntheticScene(
      {.width = 161 + seed, .height = 67, .range = {.min = 0, .count = 24}, .seed = static_cast<uint32_t>(seed)});
  v1::MatchRequest request;
  request.set_frame_id(seed);
  convert::CopyImage(scene.Pair().left, *request.mutable_left());
  convert::CopyImage(scene.Pair().right, *request.mutable_right());
  request.mutable_params()->set_num_disparities(24 + seed);
  request.mutable_outputs()->set_confidence(seed % 3 == 0);
  if (seed % 2 == 0) request.mutable_outputs()->set_disparity_format(v1::PIXEL_FORMAT_FIXED16);
  return request;
}

void ExpectSameAsInProcess(const v1::MatchRequest& request, v1::MatchResponse response) {
  v1::MatchResponse expected =
      convert::ProcessRequest(request, convert::ResolveParams(request.params()), *MakeCpuMatcher(1));
  EXPECT_EQ(response.status().message(), "");
  EXPECT_GT(response.timing().compute_us(), 0);
  expected.clear_timing();
  response.clear_timing();
  EXPECT_TRUE(response.SerializeAsString() == expected.SerializeAsString()) << "frame " << request.frame_id();
}

TEST(StereoService, MatchesInProcessResultOverTcpAndUnixSockets) {
  const std::string unix_address = "unix:" + testing::TempDir() + "stereobp-" + std::to_string(getpid());
  for (const std::string& address : {std::string("127.0.0.1:0"), unix_address}) {
    ServerProcess server({"--listen", address, "--backend", "cpu"});
    Connection connection(server);
    ExpectSameAsInProcess(MakeSceneRequest(0), connection.Match(MakeSceneRequest(0)));
    Stream stream(connection);
    for (int seed = 1; seed <= 6; ++seed) stream.SendRequest(MakeSceneRequest(seed));
    stream.CloseRequestStream();
    for (int seed = 1; seed <= 6; ++seed) ExpectSameAsInProcess(MakeSceneRequest(seed), stream.ReceiveResponse());
    EXPECT_THAT(stream.ReadToEnd(), ElementsAre("end:0"));

    ServerProcess second_server({"--listen", server.address()});
    EXPECT_EQ(second_server.WaitForExit(), 1);
    EXPECT_THAT(second_server.ReadLog(), HasSubstr("cannot listen on " + server.address()));
    EXPECT_EQ(connection.CheckHealth(), "SERVING");
    server.SendSignal(SIGTERM);
    EXPECT_EQ(server.WaitForExit(), 0) << server.ReadLog();
  }
}

TEST(StereoService, InvalidFramesGetErrorResponsesAndStreamContinues) {
  const ServerProcess server;
  Connection connection(server);
  Stream stream(connection);
  const auto get_error_message = [&](const auto& corrupt_request) {
    v1::MatchRequest request = MakeSceneRequest(1);
    corrupt_request(request);
    stream.SendRequest(request);
    const v1::MatchResponse response = stream.ReceiveResponse();
    EXPECT_EQ(response.status().code(), grpc::INVALID_ARGUMENT);
    EXPECT_EQ(response.frame_id(), 1);
    return response.status().message();
  };
  using Request = v1::MatchRequest;
  EXPECT_THAT(get_error_message([](Request& r) { r.mutable_left()->set_width(1U << 31); }),
              HasSubstr("left.width is 2147483648"));
  EXPECT_THAT(get_error_message([](Request& r) { r.mutable_right()->mutable_data()->resize(9); }),
              HasSubstr("right.data is 9"));
  EXPECT_THAT(get_error_message([](Request& r) { r.mutable_params()->set_preset("best"); }), HasSubstr("balanced"));
  EXPECT_THAT(
      get_error_message([](Request& r) { r.mutable_stream_options()->set_mode(static_cast<v1::StreamMode>(9)); }),
      HasSubstr("stream_options.mode is 9"));
  stream.SendRequest(MakeSceneRequest(2));
  ExpectSameAsInProcess(MakeSceneRequest(2), stream.ReceiveResponse());

  v1::Status malformed_request;
  malformed_request.set_message("\x7F\x7F");
  v1::MatchResponse response;
  EXPECT_TRUE(connection.CallUnary(kMatchMethod, malformed_request, response).ok());
  EXPECT_THAT(response.status().message(), HasSubstr("well-formed MatchRequest"));
  EXPECT_EQ(connection.CallUnary(kUnknownMethod, malformed_request, response).error_code(), grpc::UNIMPLEMENTED);

  EXPECT_EQ(server.GetMetric(R"(stereobp_frames_total{outcome="invalid"})"), 5);
  EXPECT_EQ(server.GetMetric(R"(stereobp_frames_total{outcome="ok"})"), 1);
  EXPECT_EQ(server.GetMetric(R"(stereobp_frame_seconds_count{stage="compute"})"), 1);
  EXPECT_GT(server.GetMetric("stereobp_sent_bytes_total"), 163 * 67 * 2);
  std::istringstream lines(server.ScrapeMetrics());
  for (std::string line; std::getline(lines, line);)
    EXPECT_TRUE(line.starts_with("#") || line.starts_with("stereobp_")) << line;
}

}  // namespace
}  // namespace stereobp::test
