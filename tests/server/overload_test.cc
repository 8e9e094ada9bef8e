// Limits, fairness and backpressure, on an overloaded server process with fake matchers.
#include <atomic>
#include <csignal>
#include <list>
#include <random>
#include <thread>

#include "tests/server/grpc/connection.h"

namespace stereobp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kComputedFrameCount = R"(stereobp_frame_seconds_count{stage="compute"})";

TEST(Overload, NewestLiveFrameRunsAndDroppedFramesGetResponses) {
  const FakeServer server({"--workers", "1"});
  Connection connection(server);
  Stream stream(connection);
  stream.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock, .is_live = true}));
  for (int id = 2; id <= 4; ++id) stream.SendRequest(MakeFakeRequest(id));
  stream.SendRequest(MakeFakeRequest(5, {.side_px = 0}));  // Once this request is decoded, frame 4 has been queued.
  stream.CloseRequestStream();
  ASSERT_TRUE(server.WaitForMetric(R"(stereobp_frame_seconds_count{stage="decode"})", 5));
  server.SendSignal(SIGUSR1);
  EXPECT_THAT(stream.ReadToEnd(), ElementsAre("1", "2:10", "3:10", "4", "5:3", "end:0"));
  EXPECT_EQ(server.GetMetric(kComputedFrameCount), 2);
}

TEST(Overload, ExpiredAndCancelledFramesAreNotComputed) {
  const FakeServer server({"--workers", "1"});
  Connection connection(server);
  Stream blocking_stream(connection);
  blocking_stream.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock}));
  ASSERT_TRUE(server.WaitForMetric("stereobp_busy_workers", 1));

  v1::MatchRequest expiring_request = MakeFakeRequest(2);
  expiring_request.set_deadline_ms(20);
  const v1::MatchResponse expired = connection.Match(expiring_request);
  EXPECT_EQ(FormatOutcome(expired), "2:4");
  EXPECT_THAT(expired.status().message(), HasSubstr("deadline_ms is 20, and it expired before a worker started"));
  {
    Stream cancelled(connection);
    for (int id = 3; id <= 5; ++id) cancelled.SendRequest(MakeFakeRequest(id));
    ASSERT_TRUE(server.WaitForMetric("stereobp_queued_frames", 3));
  }
  ASSERT_TRUE(server.WaitForMetric(R"(stereobp_frames_total{outcome="cancelled"})", 3));
  server.SendSignal(SIGUSR1);
  EXPECT_EQ(FormatOutcome(blocking_stream.ReceiveResponse()), "1");
  EXPECT_EQ(FormatOutcome(connection.Match(MakeFakeRequest(6))), "6");
  EXPECT_EQ(server.GetMetric(kComputedFrameCount), 2);
}

TEST(Overload, CancelledOrExpiredRunningFrameFreesItsWorker) {
  const FakeServer server({"--workers", "1"});
  Connection connection(server);
  v1::MatchRequest endless_request = MakeFakeRequest(1, {.action = FakeAction::kRunWithProgress});
  {
    Stream cancelled(connection);
    cancelled.SendRequest(endless_request);
    ASSERT_TRUE(server.WaitForMetric("stereobp_busy_workers", 1));
  }
  EXPECT_EQ(FormatOutcome(connection.Match(MakeFakeRequest(2))), "2");

  Stream stream(connection);
  endless_request.set_deadline_ms(200);
  stream.SendRequest(endless_request);
  stream.SendRequest(MakeFakeRequest(3));
  const v1::MatchResponse expired = stream.ReceiveResponse();
  EXPECT_EQ(FormatOutcome(expired), "1:4");
  EXPECT_THAT(expired.status().message(), HasSubstr("deadline_ms is 200"));
  EXPECT_EQ(FormatOutcome(stream.ReceiveResponse()), "3");
}

TEST(Overload, LongFramesLeaveOneWorkerForShortFrames) {
  const FakeServer server({"--workers", "2"});
  Connection connection(server);
  Stream long_frame_stream(connection);
  v1::MatchRequest long_request = MakeFakeRequest(1, {.action = FakeAction::kBlock, .side_px = 1500});
  long_request.mutable_params()->set_num_disparities(1024);
  for (int i = 0; i < 3; ++i) long_frame_stream.SendRequest(long_request);
  ASSERT_TRUE(server.WaitForMetric("stereobp_queued_frames", 2));
  Stream short_frame_stream(connection);
  for (int id = 0; id < 5; ++id) {
    short_frame_stream.SendRequest(MakeFakeRequest(id));
    EXPECT_EQ(FormatOutcome(short_frame_stream.ReceiveResponse()), std::to_string(id));
  }
}

TEST(Overload, UnderestimatedFrameIsPreemptedAndRestarts) {
  const FakeServer server({"--workers", "2"});
  Connection connection(server);
  Stream slow_stream(connection);
  for (int id = 1; id <= 2; ++id)
    slow_stream.SendRequest(MakeFakeRequest(id, {.action = FakeAction::kRunWithProgress}));
  slow_stream.CloseRequestStream();
  ASSERT_TRUE(server.WaitForMetric("stereobp_busy_workers", 2));
  EXPECT_EQ(FormatOutcome(connection.Match(MakeFakeRequest(3))), "3");
  EXPECT_EQ(server.GetMetric("stereobp_queued_frames"), 1);
  server.SendSignal(SIGUSR1);
  EXPECT_THAT(slow_stream.ReadToEnd(), ElementsAre("1", "2", "end:0"));
}

TEST(Overload, HighPriorityBacklogFinishesFirst) {
  const FakeServer server({"--workers", "1"});
  Connection connection(server);
  Stream blocking_stream(connection);
  blocking_stream.SendRequest(MakeFakeRequest(0, {.action = FakeAction::kBlock}));
  ASSERT_TRUE(server.WaitForMetric("stereobp_busy_workers", 1));
  Stream low_priority(connection);
  Stream high_priority(connection);
  for (const auto& [stream, priority] :
       {std::pair{&low_priority, v1::PRIORITY_LOW}, {&high_priority, v1::PRIORITY_HIGH}}) {
    v1::MatchRequest request = MakeFakeRequest(1, {.sleep_ms = 20});
    request.mutable_stream_options()->set_priority(priority);
    for (int i = 0; i < 5; ++i) stream->SendRequest(request);
  }
  // The last frame of `low_priority` stops the server, so `high_priority` gets all its results only if they run first.
  low_priority.SendRequest(MakeFakeRequest(2, {.action = FakeAction::kDeviceError}));
  high_priority.SendRequest(MakeFakeRequest(1));
  ASSERT_TRUE(server.WaitForMetric("stereobp_queued_frames", 12));
  server.SendSignal(SIGUSR1);
  for (int i = 0; i < 6; ++i) EXPECT_EQ(FormatOutcome(high_priority.ReceiveResponse()), "1");
}

TEST(Overload, NonReadingClientUsesBoundedMemoryAndNoWorker) {
  const FakeServer server({"--workers", "1", "--max-stream-frames", "4"});
  Connection connection(server);
  Stream non_reading(connection);
  std::atomic<int> sent_count = 0;
  std::jthread sender([&] {
    const v1::MatchRequest request = MakeFakeRequest(1, {.side_px = 1000});
    while (sent_count < 200 && non_reading.SendRequest(request)) ++sent_count;
  });
  EXPECT_TRUE(server.WaitForMetric(kComputedFrameCount, 4));
  for (int id = 0; id < 50; ++id)
    EXPECT_EQ(FormatOutcome(Connection(server).Match(MakeFakeRequest(id))), std::to_string(id));
  EXPECT_LT(sent_count, 30);
  EXPECT_EQ(server.GetMetric(kComputedFrameCount), 54);
  non_reading.Cancel();
  EXPECT_TRUE(server.WaitForMetric("stereobp_frame_memory_bytes", 0));
  EXPECT_TRUE(server.WaitForMetric("stereobp_open_streams", 0));
}

TEST(Overload, EachLimitErrorReportsValueAndLimit) {
  const auto get_rejection_message = [](const std::vector<std::string>& flags, uint32_t side_px = 100) {
    const FakeServer server(flags);
    v1::MatchRequest request = MakeFakeRequest(1, {.side_px = side_px});
    request.mutable_params()->set_num_disparities(50);
    Connection connection(server);
    const v1::Status status = connection.Match(request).status();
    EXPECT_EQ(status.code(), grpc::RESOURCE_EXHAUSTED) << flags[0];
    EXPECT_EQ(FormatOutcome(connection.Match(MakeFakeRequest(2))), "2") << flags[0];
    EXPECT_EQ(server.GetMetric(kComputedFrameCount), 1);
    return status.message();
  };
  EXPECT_THAT(get_rejection_message({"--max-pixels", "9999"}),
              HasSubstr("is 10000, but this server allows at most 9999"));
  EXPECT_THAT(get_rejection_message({"--max-disparities", "49"}),
              HasSubstr("is 50, but this server allows at most 49"));
  EXPECT_THAT(get_rejection_message({"--max-work", "499999"}), HasSubstr("at most 499999 (--max-work)"));
  EXPECT_THAT(get_rejection_message({"--max-device-memory", "100KiB"}),
              HasSubstr("is 160000, but this server allows at most 102400"));
  EXPECT_THAT(get_rejection_message({"--max-memory", "32MiB"}, 1100),
              HasSubstr("is 19360000, but this server allows at most 16777216"));
  EXPECT_THAT(get_rejection_message({"--max-message-bytes", "16KiB"}), HasSubstr("16384"));
}

TEST(Overload, CallsOverLimitAreRejectedUntilOneCloses) {
  const FakeServer server({"--max-streams", "2", "--eviction-timeout", "1000"});
  Connection connection(server);
  Stream first(connection);
  const Stream second(connection);
  EXPECT_THAT(Stream(connection).ReadToEnd(), ElementsAre("end:8"));
  EXPECT_THAT(connection.Match(MakeFakeRequest(1)).status().message(), HasSubstr("--max-streams"));
  EXPECT_EQ(connection.CallWithoutRequest(kMatchMethod), grpc::RESOURCE_EXHAUSTED);
  first.Cancel();
  ASSERT_TRUE(server.WaitForMetric("stereobp_open_streams", 1));
  EXPECT_EQ(FormatOutcome(connection.Match(MakeFakeRequest(1))), "1");
}

// scripts/sanitize runs this with an AddressSanitizer build of the server, whose exit status then also reports leaks.
TEST(Overload, RandomCancellationLeaksNoResources) {
  FakeServer server({"--workers", "3"});
  const auto run_client = [&](int seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 40; ++round) {
      Connection connection(server);
      grpc::ClientContext short_deadline_context;
      short_deadline_context.set_deadline(std::chrono::system_clock::now() +
                                          std::chrono::microseconds(random() % 4000));
      v1::MatchResponse response;
      if (connection.stub().Match(&short_deadline_context, MakeFakeRequest(7, {.sleep_ms = 1}), &response).ok()) {
        EXPECT_THAT(FormatOutcome(response), testing::AnyOf("7", "7:4"));
      }
      Stream stream(connection);
      const uint64_t frame_count = random() % 10;
      for (uint64_t id = 0; id < frame_count; ++id) {
        const auto side_px = static_cast<uint32_t>(random() % 4 * 100);
        stream.SendRequest(
            MakeFakeRequest(id, {.sleep_ms = random() % 2 == 0, .side_px = side_px, .is_live = round % 2 == 0}));
      }
      if (random() % 2 == 0) stream.CloseRequestStream();
      for (uint64_t id = 0, read_count = random() % (frame_count + 1); id < read_count; ++id) {
        const std::string id_text = std::to_string(id);
        EXPECT_THAT(FormatOutcome(stream.ReceiveResponse()), testing::AnyOf(id_text, id_text + ":3", id_text + ":10"));
      }
    }
  };
  {
    std::list<std::jthread> clients;
    for (int seed = 0; seed < 4; ++seed) clients.emplace_back(run_client, seed);
  }
  EXPECT_TRUE(server.WaitForMetric("stereobp_open_streams", 0));
  EXPECT_TRUE(server.WaitForMetric("stereobp_frame_memory_bytes", 0));
  EXPECT_GT(server.GetMetric(R"(stereobp_frames_total{outcome="cancelled"})"), 0);
  server.SendSignal(SIGTERM);
  EXPECT_EQ(server.WaitForExit(), 0) << server.ReadLog();
}

}  // namespace
}  // namespace stereobp::test
