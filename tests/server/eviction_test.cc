// The eviction of calls that hold resources without using them, on a server process with fake matchers.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <list>
#include <thread>

#include "tests/server/grpc/connection.h"

namespace stereobp::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

// Its request and response take 6 MB, so the 12 MiB frame budget of a 64 MiB server admits one at a time for a host.
constexpr FakeFrameOptions kLargeFrame{.side_px = 1000};

TEST(Eviction, NonReadingCallIsEvictedOnlyWhenAnotherNeedsItsMemory) {
  const FakeServer server({"--max-memory", "64MiB", "--eviction-timeout", "0.1"});
  Connection connection(server);
  Stream paused_camera(connection);
  Stream non_reading(connection);
  non_reading.SendRequest(MakeFakeRequest(1, kLargeFrame));
  ASSERT_TRUE(server.WaitForMetric(R"(stereobp_frames_total{outcome="ok"})", 1));
  std::this_thread::sleep_for(std::chrono::seconds(1));
  EXPECT_EQ(FormatOutcome(Connection(server).Match(MakeFakeRequest(2))), "2");
  EXPECT_EQ(server.GetMetric(R"(stereobp_evicted_calls_total{cause="not_reading"})"), 0);

  EXPECT_EQ(FormatOutcome(Connection(server).Match(MakeFakeRequest(3, kLargeFrame))), "3");
  EXPECT_EQ(server.GetMetric(R"(stereobp_evicted_calls_total{cause="not_reading"})"), 1);
  EXPECT_THAT(non_reading.ReadToEnd(), ElementsAre("end:14"));
  EXPECT_THAT(non_reading.final_message(), ContainsRegex("^evicted: this call has not read a response.*--max-memory"));
  EXPECT_TRUE(WaitUntil([&] { return server.ReadLog().contains("call evicted"); }));
  paused_camera.SendRequest(MakeFakeRequest(4));
  EXPECT_EQ(FormatOutcome(paused_camera.ReceiveResponse()), "4");
}

TEST(Eviction, NonReadingUnaryCallIsEvicted) {
  const FakeServer server({"--max-memory", "64MiB", "--eviction-timeout", "0.1"});
  Connection connection(server);
  CallContext context;
  const auto call = connection.StartRawCall(kMatchMethod, context);
  call->WriteLast(MakeFakeRequest(1, kLargeFrame), {});
  ASSERT_TRUE(server.WaitForMetric(R"(stereobp_frames_total{outcome="ok"})", 1));
  EXPECT_EQ(FormatOutcome(Connection(server).Match(MakeFakeRequest(2, kLargeFrame))), "2");
  EXPECT_EQ(server.GetMetric(R"(stereobp_evicted_calls_total{cause="not_reading"})"), 1);
  context.TryCancel();
}

TEST(Eviction, NonReadingHostLeavesMemoryForOtherHosts) {
  const std::string socket_address = "unix:" + testing::TempDir() + "stereobp-" + std::to_string(getpid());
  const FakeServer server(
      {"--max-memory", "64MiB", "--eviction-timeout", "1000", "--listen", "127.0.0.1:0," + socket_address});
  Connection non_reading_connection(socket_address, grpc::InsecureChannelCredentials());
  std::list<Stream> non_reading_streams;
  for (int id = 0; id < 16; ++id) {
    non_reading_streams.emplace_back(non_reading_connection).SendRequest(MakeFakeRequest(id, {.side_px = 600}));
  }
  ASSERT_TRUE(server.WaitForMetric(R"(stereobp_frame_seconds_count{stage="decode"})", 16));
  Connection camera(server.address().substr(0, server.address().find(',')), grpc::InsecureChannelCredentials());
  EXPECT_EQ(FormatOutcome(camera.Match(MakeFakeRequest(1, {.side_px = 600}))), "1");
  unlink(socket_address.substr(5).c_str());
}

TEST(Eviction, NewCallReplacesIdleStreamInFullServer) {
  const FakeServer server({"--max-streams", "2", "--eviction-timeout", "0.1"});
  Connection connection(server);
  Stream busy(connection);
  busy.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock}));
  ASSERT_TRUE(server.WaitForMetric("stereobp_busy_workers", 1));
  Stream idle(connection);
  EXPECT_TRUE(WaitUntil([&] { return FormatOutcome(connection.Match(MakeFakeRequest(2))) == "2"; }));
  EXPECT_THAT(idle.ReadToEnd(), ElementsAre("end:14"));
  EXPECT_THAT(idle.final_message(), ContainsRegex("^evicted: this call has not sent a frame.*--max-streams"));
  EXPECT_EQ(server.GetMetric(R"(stereobp_evicted_calls_total{cause="idle"})"), 1);
  server.SendSignal(SIGUSR1);
  EXPECT_EQ(FormatOutcome(busy.ReceiveResponse()), "1");
}

TEST(Eviction, IdleHistoryIsEvictedForAnotherStream) {
  const FakeServer server({"--max-memory", "32MiB", "--eviction-timeout", "0.1"});
  Connection connection(server);
  v1::MatchRequest request = MakeFakeRequest(1, {.side_px = 400});
  request.mutable_params()->set_temporal(true);
  const auto match_frame = [&](Stream& stream) {
    stream.SendRequest(request);
    return stream.ReceiveResponse().status();
  };
  Stream idle(connection);
  ASSERT_EQ(match_frame(idle).message(), "");
  Stream camera(connection);
  EXPECT_THAT(match_frame(camera).message(), HasSubstr("histories"));
  EXPECT_TRUE(WaitUntil([&] { return match_frame(camera).code() == 0; }));
  EXPECT_THAT(idle.ReadToEnd(), ElementsAre("end:14"));
}

}  // namespace
}  // namespace stereobp::test
