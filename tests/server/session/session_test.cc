// Sessions together with the worker pool, on fake matchers and a fake transport.
#include <gmock/gmock.h>

#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tests/server/session/fake_call.h"
#include "tests/server/session/fake_frames.h"
#include "tests/support/wait_until.h"

namespace stereobp::test {
namespace {

using server::Clock;
using server::Seconds;
using testing::ElementsAre;
using testing::HasSubstr;

class SessionTest : public testing::Test {
 protected:
  ~SessionTest() override { state_.is_unblocked = true; }

  server::SessionManager& StartServer(int worker_count, const server::Limits& limits = {},
                                      Seconds hang_timeout = Seconds(600)) {
    return session_manager_.emplace(MakeFakeMatcherSet(worker_count, state_), limits, hang_timeout);
  }

  void WaitForStartedFrames(int count) {
    ASSERT_TRUE(WaitUntil([&] { return state_.started_count == count; }));
  }

  void WaitForIdlePool() {
    ASSERT_TRUE(WaitUntil([&] { return session_manager_->context().worker_pool.GetStats().running_count == 0; }));
  }

  static std::vector<std::string> ReceiveOutcomes(FakeCall& call, int count) {
    std::vector<std::string> outcomes(count);
    for (std::string& outcome : outcomes) outcome = FormatOutcome(call.ReceiveResponse());
    return outcomes;
  }

  FakeMatcherState state_;
  std::optional<server::SessionManager> session_manager_;
};

TEST_F(SessionTest, ResponsesAreOrderedWhenFramesFinishOutOfOrder) {
  FakeCall call(StartServer(2));
  call.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock}));
  call.SendRequest(MakeFakeRequest(2));
  call.SendRequest(MakeFakeRequest(3, {.action = FakeAction::kLogicError}));
  call.SendRequest(MakeFakeRequest(4));
  call.CloseRequestStream();
  WaitForStartedFrames(4);
  state_.is_unblocked = true;
  EXPECT_THAT(ReceiveOutcomes(call, 4), ElementsAre("1", "2", "3:13", "4"));
  EXPECT_EQ(call.WaitForFinalStatus().code(), 0);
}

v1::MatchRequest MakeTemporalRequest(uint64_t id, const FakeFrameOptions& options = {}) {
  v1::MatchRequest request = MakeFakeRequest(id, options);
  request.mutable_params()->set_temporal(true);
  return request;
}

TEST_F(SessionTest, TemporalFramesAreSerializedOnlyWithinTheirStream) {
  FakeCall temporal_call(StartServer(3));
  temporal_call.SendRequest(MakeTemporalRequest(1, {.action = FakeAction::kBlock}));
  temporal_call.SendRequest(MakeTemporalRequest(2));
  FakeCall other(*session_manager_);
  other.SendRequest(MakeTemporalRequest(3));
  EXPECT_EQ(FormatOutcome(other.ReceiveResponse()), "3");
  WaitForStartedFrames(2);
  EXPECT_EQ(session_manager_->context().worker_pool.GetStats().queued_count, 1);
  state_.is_unblocked = true;
  EXPECT_THAT(ReceiveOutcomes(temporal_call, 2), ElementsAre("1", "2"));
}

TEST_F(SessionTest, HistoriesCountAgainstMemoryLimitUntilDiscarded) {
  const size_t history_bytes = StreamHistory::BytesFor({64, 64}, {.temporal = true});
  // The frame budget is 3/16 of the memory, and the history quota is half of that, so exactly one history fits.
  FakeCall first(StartServer(1, {.max_host_memory_bytes = 14 * history_bytes}));
  FakeCall second(*session_manager_);
  const auto match_frame = [&](FakeCall& call, bool temporal) {
    v1::MatchRequest request = MakeFakeRequest(1, {.side_px = 64});
    request.mutable_params()->set_temporal(temporal);
    call.SendRequest(request);
    const v1::MatchResponse response = call.ReceiveResponse();
    WaitForIdlePool();
    return response.status();
  };
  EXPECT_EQ(match_frame(first, true).code(), 0);
  EXPECT_EQ(session_manager_->context().memory_budget.GetReservedBytes(), history_bytes);
  EXPECT_THAT(match_frame(second, true).message(), HasSubstr("history"));
  EXPECT_EQ(match_frame(second, false).code(), 0);
  EXPECT_EQ(match_frame(first, false).code(), 0);
  EXPECT_EQ(session_manager_->context().memory_budget.GetReservedBytes(), 0);
  EXPECT_EQ(match_frame(second, true).code(), 0);
}

TEST_F(SessionTest, DiscardedHistoryDoesNotCountAgainstHistoryQuota) {
  const size_t history_bytes = StreamHistory::BytesFor({64, 64}, {.temporal = true});
  // The history quota is slightly less than two histories.
  FakeCall call(StartServer(1, {.max_host_memory_bytes = 21 * history_bytes}));
  call.SendRequest(MakeTemporalRequest(1, {.action = FakeAction::kBlock, .side_px = 64}));
  v1::MatchRequest reset_request = MakeTemporalRequest(2, {.side_px = 64});
  reset_request.set_reset_history(true);
  call.SendRequest(reset_request);
  state_.is_unblocked = true;
  EXPECT_THAT(ReceiveOutcomes(call, 2), ElementsAre("1", "2"));
}

TEST_F(SessionTest, RequestWithoutParamsUsesLastParamsEvenIfInvalid) {
  FakeCall call(StartServer(1, {.max_disparities = 100}));
  const auto get_disparity_count = [&](std::optional<int> disparity_count) {
    v1::MatchRequest request = MakeFakeRequest(1);
    if (disparity_count) request.mutable_params()->set_num_disparities(*disparity_count);
    call.SendRequest(request);
    const v1::MatchResponse response = call.ReceiveResponse();
    return response.status().code() == 0 ? response.range().num_disparities() : -response.status().code();
  };
  EXPECT_EQ(get_disparity_count(24), 24);
  EXPECT_EQ(get_disparity_count(std::nullopt), 24);
  EXPECT_EQ(get_disparity_count(0), -3);
  EXPECT_EQ(get_disparity_count(std::nullopt), -3);
  EXPECT_EQ(get_disparity_count(101), -8);
  EXPECT_EQ(get_disparity_count(std::nullopt), -3);
  EXPECT_EQ(get_disparity_count(32), 32);
  EXPECT_EQ(get_disparity_count(std::nullopt), 32);
}

TEST_F(SessionTest, UnsentResponsesPauseReading) {
  constexpr size_t kFrameBytes = 64 * 64 * (1 + 1 + 4);
  for (const server::Limits& limits :
       {server::Limits{.max_stream_frames = 3}, server::Limits{.max_stream_bytes = (3 * kFrameBytes) + 1000}}) {
    state_.is_unblocked = false;
    FakeCall call(StartServer(1, limits));
    for (int id = 1; id <= 3; ++id)
      call.SendRequest(MakeFakeRequest(id, {.action = FakeAction::kBlock, .side_px = 64}));
    EXPECT_FALSE(call.IsReadPending());
    state_.is_unblocked = true;
    WaitForIdlePool();
    EXPECT_FALSE(call.IsReadPending());
    EXPECT_EQ(FormatOutcome(call.ReceiveResponse()), "1");
    EXPECT_TRUE(call.IsReadPending());
  }
}

TEST_F(SessionTest, LiveStreamDropsStaleResultsOfSlowReader) {
  FakeCall call(StartServer(1));
  for (int id = 1; id <= 40; ++id) {
    call.SendRequest(MakeFakeRequest(id, {.is_live = id == 1}));
    WaitForIdlePool();
  }
  const std::vector<std::string> outcomes = ReceiveOutcomes(call, 40);
  EXPECT_EQ(outcomes.front(), "1");
  for (int id = 2; id < 40; ++id) EXPECT_EQ(outcomes[id - 1], std::to_string(id) + ":10");
  EXPECT_EQ(outcomes.back(), "40");
}

TEST_F(SessionTest, InvalidLiveFrameDoesNotReplaceValidOne) {
  FakeCall call(StartServer(1));
  call.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock, .is_live = true}));
  call.SendRequest(MakeFakeRequest(2));
  call.SendRequest(MakeFakeRequest(3, {.side_px = 0}));
  state_.is_unblocked = true;
  EXPECT_THAT(ReceiveOutcomes(call, 3), ElementsAre("1", "2", "3:3"));
}

// The frame budget is 187,500 bytes. A fake request and its response take 6 bytes per pixel, so one 150x150 frame fits.
constexpr server::Limits kSmallMemoryLimits{.max_host_memory_bytes = 1'000'000};

TEST_F(SessionTest, FramesWaitForMemoryInOrderUnlessMuchSmaller) {
  server::SessionManager& session_manager = StartServer(2, kSmallMemoryLimits);
  FakeCall first(session_manager);
  FakeCall second(session_manager);
  FakeCall unary_call(session_manager, {.is_unary = true});
  FakeCall camera(session_manager);
  first.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock, .side_px = 130}));
  second.SendRequest(MakeFakeRequest(2, {.side_px = 150}));
  unary_call.SendRequest(MakeFakeRequest(3, {.side_px = 110}));  // Fits, but must not bypass frame 2.
  EXPECT_FALSE(second.IsReadPending());
  camera.SendRequest(MakeFakeRequest(4, {.side_px = 20}));
  EXPECT_EQ(FormatOutcome(camera.ReceiveResponse()), "4");
  EXPECT_THAT(session_manager.FormatMetrics(), HasSubstr("\nstereobp_queued_frames 2\n"));
  state_.is_unblocked = true;
  EXPECT_EQ(FormatOutcome(first.ReceiveResponse()), "1");
  EXPECT_EQ(FormatOutcome(second.ReceiveResponse()), "2");
  EXPECT_EQ(FormatOutcome(unary_call.ReceiveResponse()), "3");
  second.SendRequest(MakeFakeRequest(5));
  EXPECT_EQ(FormatOutcome(second.ReceiveResponse()), "5");
}

TEST_F(SessionTest, NewestLiveFrameReplacesPendingRequest) {
  for (const server::Limits& limits :
       {server::Limits{.max_stream_frames = 1}, server::Limits{.max_stream_bytes = 1}, kSmallMemoryLimits}) {
    state_.is_unblocked = false;
    FakeCall call(StartServer(2, limits));
    call.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock, .side_px = 150, .is_live = true}));
    for (int id = 2; id <= 4; ++id) call.SendRequest(MakeFakeRequest(id, {.side_px = 150}));
    call.CloseRequestStream();
    EXPECT_EQ(session_manager_->context().worker_pool.GetStats().running_count, 1);
    state_.is_unblocked = true;
    EXPECT_THAT(ReceiveOutcomes(call, 4), ElementsAre("1", "2:10", "3:10", "4"));
  }
}

TEST_F(SessionTest, NewerLiveFrameKeepsPositionInMemoryQueue) {
  server::SessionManager& session_manager = StartServer(2, kSmallMemoryLimits);
  FakeCall first(session_manager);
  FakeCall camera(session_manager);
  FakeCall later(session_manager);
  first.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock, .side_px = 150}));
  camera.SendRequest(MakeFakeRequest(2, {.side_px = 150, .is_live = true}));
  later.SendRequest(MakeFakeRequest(3, {.side_px = 150}));
  camera.SendRequest(MakeFakeRequest(4, {.side_px = 149}));
  state_.is_unblocked = true;
  EXPECT_EQ(FormatOutcome(first.ReceiveResponse()), "1");
  EXPECT_THAT(ReceiveOutcomes(camera, 2), ElementsAre("2:10", "4"));
  EXPECT_EQ(FormatOutcome(later.ReceiveResponse()), "3");
}

TEST_F(SessionTest, FrameLargerThanBudgetIsRejectedWithLimit) {
  FakeCall call(StartServer(1, kSmallMemoryLimits));
  v1::MatchRequest request = MakeFakeRequest(1, {.side_px = 170});
  request.mutable_outputs()->set_confidence(true);
  call.SendRequest(request);
  EXPECT_THAT(call.ReceiveResponse().status().message(), HasSubstr("allows at most 187500"));
}

TEST_F(SessionTest, PendingRequestEndsOnDeadlineCancellationOrStop) {
  server::Limits limits = kSmallMemoryLimits;
  limits.eviction_timeout_s = 10'000;
  server::SessionManager& session_manager = StartServer(1, limits);
  FakeCall non_reading(session_manager);
  non_reading.SendRequest(MakeFakeRequest(1, {.side_px = 170}));
  WaitForIdlePool();
  FakeCall call(session_manager);
  v1::MatchRequest request = MakeFakeRequest(2, {.side_px = 170});
  request.set_deadline_ms(1'000'000);
  call.SendRequest(request);
  FakeCall(session_manager).SendRequest(request);
  session_manager.CheckTimeouts(server::AddDuration(Clock::now(), Seconds(900)));
  EXPECT_EQ(session_manager.context().memory_budget.GetWaiterCount(), 1);
  for (const double age_s : {1000, 1001})
    session_manager.CheckTimeouts(server::AddDuration(Clock::now(), Seconds(age_s)));
  EXPECT_EQ(FormatOutcome(call.ReceiveResponse()), "2:4");
  call.SendRequest(request);
  session_manager.context().worker_pool.Stop("stopped");
  session_manager.CheckTimeouts(server::kInfiniteFuture);
  EXPECT_EQ(FormatOutcome(call.ReceiveResponse()), "2:14");
  EXPECT_EQ(state_.started_count, 1);
}

TEST_F(SessionTest, CalibrationPersistsUntilReplacedEvenIfInvalid) {
  FakeCall call(StartServer(1));
  const auto get_applied_baseline = [&](const std::optional<double> baseline_m) {
    v1::MatchRequest request = MakeFakeRequest(1);
    if (baseline_m) {
      request.mutable_calibration()->mutable_rectified()->set_focal_px(10);
      request.mutable_calibration()->mutable_rectified()->set_baseline_m(*baseline_m);
    }
    call.SendRequest(request);
    const v1::MatchResponse response = call.ReceiveResponse();
    return response.status().code() == 0 ? std::optional(response.geometry().baseline_m()) : std::nullopt;
  };
  EXPECT_EQ(get_applied_baseline(0.5), 0.5);
  EXPECT_EQ(get_applied_baseline({}), 0.5);
  EXPECT_EQ(get_applied_baseline(0), std::nullopt);
  EXPECT_EQ(get_applied_baseline({}), std::nullopt);
  EXPECT_EQ(get_applied_baseline(0.25), 0.25);
}

TEST_F(SessionTest, StreamDrainsAtMaximumAge) {
  server::SessionManager& session_manager = StartServer(1, {.max_stream_age_s = 1000});
  FakeCall call(session_manager);
  call.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock}));
  session_manager.CheckTimeouts(server::AddDuration(Clock::now(), Seconds(999)));
  call.SendRequest(MakeFakeRequest(2));
  for (const double age_s : {1000, 1001})
    session_manager.CheckTimeouts(server::AddDuration(Clock::now(), Seconds(age_s)));
  call.SendRequest(MakeFakeRequest(3));  // Completes the read that was already outstanding, and is not accepted.
  state_.is_unblocked = true;
  EXPECT_THAT(ReceiveOutcomes(call, 2), ElementsAre("1", "2"));
  EXPECT_EQ(call.WaitForFinalStatus().code(), 14);
  EXPECT_EQ(state_.started_count, 2);
}

TEST_F(SessionTest, HungFrameGetsOneResponseEvenIfItFinishes) {
  FakeCall call(StartServer(1, {}, Seconds(0.05)));
  call.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock}));
  ASSERT_TRUE(WaitUntil([&] { return session_manager_->context().worker_pool.GetStopReason().has_value(); }));
  EXPECT_EQ(FormatOutcome(call.ReceiveResponse()), "1:14");
  state_.is_unblocked = true;
  WaitForIdlePool();
  EXPECT_THAT(call.WaitForFinalStatus().message(), HasSubstr("a worker is hung"));
}

// Sends random frames and checks each response, then cancels the call at a random point.
void RunRandomCall(server::SessionManager& session_manager, std::mt19937& random) {
  const bool is_unary = random() % 4 == 0;
  FakeCall call(session_manager, {.is_unary = is_unary, .peer = "one connection"});
  const bool is_live = random() % 2 == 0;
  const uint64_t frame_count = is_unary ? 1 : random() % 20;
  const uint64_t read_count = random() % 2 == 0 ? frame_count : random() % (frame_count + 1);
  for (uint64_t sent_count = 0, received_count = 0; received_count < read_count;) {
    if (sent_count < frame_count && (sent_count == received_count || call.IsReadPending())) {
      const auto side_px = static_cast<uint32_t>(random() % 5 * 50);
      v1::MatchRequest request =
          MakeFakeRequest(sent_count++, {.sleep_ms = random() % 8 == 0, .side_px = side_px, .is_live = is_live});
      request.set_deadline_ms(random() % 4);
      call.SendRequest(request);
    } else {
      const std::string id = std::to_string(received_count++);
      ASSERT_THAT(FormatOutcome(call.ReceiveResponse()),
                  testing::AnyOf(id, id + ":3", id + ":4", is_live ? id + ":10" : id));
    }
  }
}

TEST_F(SessionTest, ConcurrentRandomCallsLeakNoResources) {
  const server::Limits limits{.max_host_memory_bytes = 3'000'000, .eviction_timeout_s = 10'000};
  server::SessionManager& session_manager = StartServer(4, limits);
  {
    std::vector<std::jthread> clients(5);
    for (int seed = 0; std::jthread& client : clients) {
      client = std::jthread([&, random = std::mt19937(seed++)]() mutable {
        for (int i = 0; i < 60; ++i) {
          RunRandomCall(session_manager, random);
          session_manager.CheckTimeouts(Clock::now());
          EXPECT_LE(session_manager.context().worker_pool.GetStats().memory.host_bytes,
                    limits.GetWorkerBudget().host_bytes);
        }
      });
    }
  }
  WaitForIdlePool();
  EXPECT_GT(state_.started_count, 300);
  EXPECT_EQ(session_manager.context().worker_pool.GetStats().memory.host_bytes, state_.allocated_bytes);
  EXPECT_EQ(session_manager.context().memory_budget.GetReservedBytes(), 0);
  EXPECT_THAT(session_manager.FormatMetrics(), HasSubstr("\nstereobp_queued_frames 0\n"));
}

}  // namespace
}  // namespace stereobp::test
