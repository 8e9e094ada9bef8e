// Draining, shutdown and injected failures, on a server process with fake matchers.
#include <chrono>
#include <csignal>
#include <thread>

#include "tests/server/grpc/connection.h"

namespace stereobp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Lifecycle, SigtermCompletesAcceptedFramesAndEndsIdleStreams) {
  FakeServer server({"--workers", "1"});
  Connection connection(server);
  EXPECT_EQ(connection.CheckHealth("stereobp.v1.StereoService"), "SERVING");
  Stream idle(connection);
  Stream busy(connection);
  Stream closing(connection);
  busy.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock}));
  ASSERT_TRUE(server.WaitForMetric("stereobp_busy_workers", 1));
  for (int id = 2; id <= 3; ++id) busy.SendRequest(MakeFakeRequest(id));
  closing.SendRequest(MakeFakeRequest(4));
  closing.CloseRequestStream();
  ASSERT_TRUE(server.WaitForMetric("stereobp_queued_frames", 3));

  server.SendSignal(SIGTERM);
  ASSERT_TRUE(server.WaitForMetric("stereobp_ready", 0));
  EXPECT_EQ(connection.CheckHealth(), "NOT_SERVING");
  EXPECT_EQ(connection.CheckHealth("stereobp.v1.StereoService"), "NOT_SERVING");
  EXPECT_EQ(FormatOutcome(connection.Match(MakeFakeRequest(9))), "0:14");
  EXPECT_THAT(idle.ReadToEnd(), ElementsAre("end:14"));
  server.SendSignal(SIGUSR1);
  EXPECT_TRUE(busy.ReceiveResponse().draining());
  EXPECT_THAT(busy.ReadToEnd(), ElementsAre("2", "3", "end:14"));
  EXPECT_THAT(closing.ReadToEnd(), ElementsAre("4", "end:0"));
  EXPECT_EQ(server.WaitForExit(), 0) << server.ReadLog();
}

TEST(Lifecycle, GracePeriodAbortsUnfinishedFrames) {
  FakeServer server({"--workers", "1", "--grace-period", "1"});
  Connection connection(server);
  Stream stream(connection);
  stream.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock}));
  stream.SendRequest(MakeFakeRequest(2));
  ASSERT_TRUE(server.WaitForMetric("stereobp_queued_frames", 1));
  server.SendSignal(SIGTERM);
  EXPECT_THAT(stream.ReadToEnd(), ElementsAre("1:14", "2:14", "end:14"));
  EXPECT_EQ(server.WaitForExit(), 0);
}

TEST(Lifecycle, NonReadingClientDoesNotPreventExit) {
  FakeServer server({"--grace-period", "0.5"});
  Connection connection(server);
  Stream non_reading(connection);
  non_reading.SendRequest(MakeFakeRequest(1, {.side_px = 2000}));
  ASSERT_TRUE(server.WaitForMetric(R"(stereobp_frames_total{outcome="ok"})", 1));
  server.SendSignal(SIGTERM);
  EXPECT_EQ(server.WaitForExit(), 0) << server.ReadLog();
}

TEST(Lifecycle, StreamAtMaximumAgeDrainsWithoutFrameLoss) {
  const FakeServer server({"--max-stream-age", "0.1"});
  Connection connection(server);
  for (int generation = 0; generation < 2; ++generation) {
    Stream stream(connection);
    int id = 0;
    stream.SendRequest(MakeFakeRequest(id));
    do {
      ASSERT_TRUE(stream.SendRequest(MakeFakeRequest(++id, {.sleep_ms = 5})));
    } while (!stream.ReceiveResponse().draining());
    stream.CloseRequestStream();
    EXPECT_THAT(stream.ReadToEnd(), ElementsAre(std::to_string(id), "end:0"));
  }
}

TEST(Lifecycle, DeviceOutOfMemoryFailsOneFrame) {
  const FakeServer server;
  Connection connection(server);
  Stream stream(connection);
  stream.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kOutOfDeviceMemory}));
  stream.SendRequest(MakeFakeRequest(2));
  stream.CloseRequestStream();
  EXPECT_THAT(stream.ReadToEnd(), ElementsAre("1:8", "2", "end:0"));
  EXPECT_EQ(connection.CheckHealth(), "SERVING");
}

TEST(Lifecycle, DeviceErrorFailsPendingFramesAndExits) {
  FakeServer server({"--workers", "1"});
  Connection connection(server);
  const Stream idle(connection);
  Stream stream(connection);
  stream.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock}));
  stream.SendRequest(MakeFakeRequest(2, {.action = FakeAction::kDeviceError}));
  stream.SendRequest(MakeFakeRequest(3));
  ASSERT_TRUE(server.WaitForMetric("stereobp_queued_frames", 2));
  server.SendSignal(SIGUSR1);
  EXPECT_THAT(stream.ReadToEnd(), ElementsAre("1", "2:14", "3:14", "end:14"));
  EXPECT_TRUE(WaitUntil([&] { return connection.CheckHealth() == "NOT_SERVING"; }));
  EXPECT_EQ(server.WaitForExit(), 1);
  EXPECT_THAT(server.ReadLog(), HasSubstr("a device failed: an illegal memory access"));
}

TEST(Lifecycle, HungWorkerFailsPendingFramesAndExits) {
  FakeServer server({"--workers", "1", "--hang-timeout", "0.8"});
  Connection connection(server);
  Stream stream(connection);
  stream.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock}));
  stream.SendRequest(MakeFakeRequest(2));
  EXPECT_THAT(stream.ReadToEnd(), ElementsAre("1:14", "2:14", "end:14"));
  EXPECT_EQ(server.WaitForExit(), 1);
  EXPECT_THAT(server.ReadLog(),
              HasSubstr("a worker is hung: worker 0 has made no progress for 0.8 s (--hang-timeout)"));
}

TEST(Lifecycle, SlowFrameWithProgressOrSuspendedProcessIsNotHung) {
  const FakeServer server({"--hang-timeout", "0.5"});
  Connection connection(server);
  Stream stream(connection);
  stream.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kRunWithProgress}));
  ASSERT_TRUE(server.WaitForMetric("stereobp_busy_workers", 1));
  for (const int signal : {SIGSTOP, SIGCONT}) {
    server.SendSignal(signal);
    std::this_thread::sleep_for(std::chrono::milliseconds(800));
  }
  server.SendSignal(SIGUSR1);
  EXPECT_EQ(FormatOutcome(stream.ReceiveResponse()), "1");
}

TEST(Lifecycle, RepeatedSighupDrainsLikeOneSigterm) {
  std::signal(SIGHUP, SIG_DFL);  // The server would inherit the disposition that nohup sets.
  FakeServer server;
  Connection connection(server);
  Stream stream(connection);
  stream.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock}));
  stream.CloseRequestStream();
  ASSERT_TRUE(server.WaitForMetric("stereobp_busy_workers", 1));
  server.SendSignal(SIGHUP);
  ASSERT_TRUE(server.WaitForMetric("stereobp_ready", 0));
  server.SendSignal(SIGHUP);
  EXPECT_EQ(connection.CheckHealth(), "NOT_SERVING");
  server.SendSignal(SIGUSR1);
  EXPECT_THAT(stream.ReadToEnd(), ElementsAre("1", "end:0"));
  EXPECT_EQ(server.WaitForExit(), 0) << server.ReadLog();
}

}  // namespace
}  // namespace stereobp::test
