// The log of a server process with fake matchers.
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <csignal>
#include <sstream>

#include "tests/server/grpc/connection.h"

namespace stereobp::test {
namespace {

using testing::HasSubstr;

TEST(Logging, JsonLinesHaveTraceIdAndAreRateLimited) {
  FakeServer server({"--log-format", "json"});
  Connection connection(server);
  const std::string trace_id = "0123456789abcdef0123456789abcdef";
  Stream stream(connection, {{"traceparent", "00-" + trace_id + "-0123456789abcdef-01"}});
  v1::MatchRequest invalid_request = MakeFakeRequest(1);
  invalid_request.mutable_params()->set_preset(R"("}, {"event": "forged\)");
  for (int i = 0; i < 200; ++i) stream.SendRequest(invalid_request);
  stream.CloseRequestStream();
  EXPECT_EQ(stream.ReadToEnd().size(), 201);

  server.SendSignal(SIGTERM);  // Flushes the log.
  ASSERT_EQ(server.WaitForExit(), 0);
  int failure_count = 0;
  std::istringstream lines(server.ReadLog());
  for (std::string line; std::getline(lines, line);) {
    google::protobuf::Struct event;
    ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(line, &event).ok()) << line;
    if (event.fields().at("event").string_value() != "frame failed") continue;
    ++failure_count;
    EXPECT_EQ(event.fields().at("trace_id").string_value(), trace_id);
    EXPECT_THAT(event.fields().at("error").string_value(), HasSubstr(invalid_request.params().preset()));
  }
  EXPECT_GE(failure_count, 5);
  EXPECT_LT(failure_count, 20);
}

TEST(Logging, InvalidatedFramesAreCountedAndLoggedWithTheirCause) {
  FakeServer server;
  Connection connection(server);
  Stream stream(connection);
  v1::MatchRequest blank_request = MakeFakeRequest(1, {.side_px = 128});
  blank_request.clear_checks();
  for (int i = 0; i < 200; ++i) {
    stream.SendRequest(blank_request);
    stream.ReceiveResponse();
  }
  EXPECT_EQ(server.GetMetric(R"(stereobp_frames_total{outcome="invalidated"})"), 200);
  EXPECT_EQ(server.GetMetric(R"(stereobp_frames_total{outcome="ok"})"), 0);

  stream.Cancel();
  server.SendSignal(SIGTERM);
  ASSERT_EQ(server.WaitForExit(), 0);
  int invalidation_count = 0;
  std::istringstream lines(server.ReadLog());
  for (std::string line; std::getline(lines, line);) {
    if (!line.contains("frame invalidated")) continue;
    ++invalidation_count;
    EXPECT_THAT(line, HasSubstr(R"(cause="blank_view")"));
  }
  EXPECT_GE(invalidation_count, 5);
  EXPECT_LT(invalidation_count, 20);
}

}  // namespace
}  // namespace stereobp::test
