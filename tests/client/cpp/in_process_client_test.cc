#include <gmock/gmock.h>
#include <grpcpp/support/status.h>
#include <gtest/gtest.h>

#include <future>
#include <semaphore>
#include <thread>

#include "stereobp/client.h"
#include "stereobp/errors.h"
#include "tests/client/cpp/frames.h"

namespace stereobp {
namespace {

using test::MakeNumberedFrame;

// Lets a test wait until a match has started, and decide when matches may finish.
struct MatchBarrier {
  std::counting_semaphore<> match_started{0};
  std::promise<void> release;
  std::shared_future<void> released = release.get_future();
};

// Each call of Match blocks until the barrier is released.
class BlockingMatcher final : public Matcher {
 public:
  explicit BlockingMatcher(MatchBarrier& barrier) : barrier_(barrier) {}

  MatchSummary Match(const StereoPair&, const Params&, const MatchOutputs&, const MatchOptions&) override {
    barrier_.match_started.release();
    barrier_.released.wait();
    return {};
  }
  void ComputeDepth(const MatchOutputs&, const MatchOptions&) override {}
  MemoryUse MemoryNeeded(const StereoPair&, const Params&) const override { return {}; }
  MemoryUse MemoryHeld() const override { return {}; }
  void ReleaseMemory() override {}
  std::string Description() const override { return "blocking"; }

 private:
  MatchBarrier& barrier_;
};

std::vector<int> CloseAndReceiveStatusCodes(Stream& stream) {
  stream.Close();
  std::vector<int> codes;
  while (const std::optional<FrameResult> result = stream.Receive()) {
    EXPECT_EQ(result->response.frame_id(), codes.size());
    codes.push_back(result->response.status().code());
  }
  return codes;
}

TEST(InProcessClient, DeliversEveryFrameInOrderForAnyWindowSize) {
  for (const int window : {1, 3, 100}) {
    test::ExpectLosslessStream(*MakeInProcessClient()->OpenStream({.window = window}), 20);
  }
  EXPECT_THROW(MakeInProcessClient()->OpenStream({.window = 0}), InvalidArgument);
}

TEST(InProcessClient, InvalidFrameGetsAnErrorAndTheStreamContinues) {
  const auto stream = MakeInProcessClient()->OpenStream({});
  stream->Send({});
  stream->Send(MakeNumberedFrame(1));
  EXPECT_THAT(CloseAndReceiveStatusCodes(*stream), testing::ElementsAre(grpc::INVALID_ARGUMENT, grpc::OK));
  EXPECT_THROW(stream->Send({}), std::logic_error);
}

TEST(InProcessClient, LiveStreamKeepsTheNewestFrameAndNeverBlocks) {
  MatchBarrier barrier;
  const auto stream =
      MakeInProcessClient(std::make_unique<BlockingMatcher>(barrier))->OpenStream({.window = 1, .live = true});
  stream->Send(MakeNumberedFrame(0));
  barrier.match_started.acquire();
  for (const int frame_id : {1, 2, 3}) stream->Send(MakeNumberedFrame(frame_id));
  barrier.release.set_value();
  EXPECT_THAT(CloseAndReceiveStatusCodes(*stream),
              testing::ElementsAre(grpc::OK, grpc::ABORTED, grpc::ABORTED, grpc::OK));
}

TEST(InProcessClient, ExpiredFrameIsNotMatched) {
  MatchBarrier barrier;
  const auto stream = MakeInProcessClient(std::make_unique<BlockingMatcher>(barrier))->OpenStream({});
  stream->Send(MakeNumberedFrame(0));
  v1::MatchRequest expiring_request = MakeNumberedFrame(1);
  expiring_request.set_deadline_ms(1);
  stream->Send(expiring_request);
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  barrier.release.set_value();
  EXPECT_THAT(CloseAndReceiveStatusCodes(*stream), testing::ElementsAre(grpc::OK, grpc::DEADLINE_EXCEEDED));
}

TEST(InProcessClient, CancelUnblocksSendAndKeepsCompletedResults) {
  MatchBarrier barrier;
  barrier.release.set_value();
  const auto stream = MakeInProcessClient(std::make_unique<BlockingMatcher>(barrier))->OpenStream({.window = 2});
  for (const int frame_id : {0, 1}) {
    stream->Send(MakeNumberedFrame(frame_id));
    barrier.match_started.acquire();
  }
  ASSERT_TRUE(stream->Full());
  std::future<void> blocked_send = std::async(std::launch::async, [&] { stream->Send(MakeNumberedFrame(2)); });
  stream->Cancel();
  EXPECT_THROW(blocked_send.get(), ServiceError);
  EXPECT_EQ(stream->Receive().value().response.frame_id(), 0);
}

}  // namespace
}  // namespace stereobp
