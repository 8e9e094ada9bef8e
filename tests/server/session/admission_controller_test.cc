#include "server/session/admission_controller.h"

#include <gmock/gmock.h>

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "proto/convert/status.h"
#include "stereobp/errors.h"
#include "tests/server/scheduling/fake_matcher.h"
#include "tests/server/session/fake_frames.h"
#include "tests/support/wait_until.h"

namespace stereobp::server {
namespace {

class AdmissionControllerTest : public testing::Test {
 protected:
  // A frame whose request and response each have half of `frame_bytes`.
  static AdmissionCandidate MakeCandidate(size_t frame_bytes, bool is_live = false, size_t history_bytes = 0) {
    return {.request_bytes = frame_bytes / 2,
            .cost = {.output_bytes = frame_bytes / 2, .history_bytes = history_bytes},
            .is_live = is_live};
  }

  std::optional<AdmissionGrant> TryAdmit(AdmissionController& admission, const AdmissionCandidate& candidate,
                                         const StreamUsage& usage = {}) {
    return admission.TryAdmit(candidate, encoded_request_, usage, [this] { was_retried_ = true; });
  }

  const Limits limits_{.max_pixels = 100, .max_stream_frames = 2, .max_stream_bytes = 300};
  const transport::ReceivedBytes encoded_request_{.chunks = {"request"}, .owner = std::make_shared<int>()};
  std::atomic<bool> was_retried_ = false;
  FrameMemoryBudget budget_{1000};
  AdmissionController admission_{limits_, budget_, /*is_unary=*/false};
  AdmissionController other_admission_{limits_, budget_, /*is_unary=*/false};
};

TEST_F(AdmissionControllerTest, ValidateFrameChecksRequestAndLimits) {
  test::FakeMatcherState state;
  const MatcherSet set = test::MakeFakeMatcherSet(1, state);
  const auto validate_frame = [&](uint32_t side_px) {
    return admission_.ValidateFrame(test::MakeFakeRequest(1, {.side_px = side_px}), {}, *set.matchers[0]);
  };
  EXPECT_EQ(validate_frame(10).pixel_count, 100);
  EXPECT_THROW(validate_frame(11), convert::LimitExceeded);
  EXPECT_THROW(validate_frame(0), InvalidArgument);
  EXPECT_EQ(budget_.GetReservedBytes(), 0);
}

TEST_F(AdmissionControllerTest, GrantReservesRequestAndResponseSeparately) {
  std::optional<AdmissionGrant> grant = TryAdmit(admission_, MakeCandidate(100));
  ASSERT_TRUE(grant);
  EXPECT_EQ(grant->frame_bytes, 100);
  EXPECT_EQ(budget_.GetReservedBytes(), 100);
  grant->request_reservation.reset();
  EXPECT_EQ(budget_.GetReservedBytes(), 50);
  grant.reset();
  EXPECT_EQ(budget_.GetReservedBytes(), 0);
}

TEST_F(AdmissionControllerTest, FrameLargerThanBudgetThrows) {
  EXPECT_THROW(TryAdmit(admission_, MakeCandidate(1002)), convert::LimitExceeded);
  EXPECT_FALSE(admission_.has_pending_request());
}

TEST_F(AdmissionControllerTest, StreamCapacityDependsOnFrameCountBytesAndHeadroom) {
  const auto grant = TryAdmit(admission_, MakeCandidate(100));
  EXPECT_TRUE(admission_.HasStreamCapacity({.frame_count = 1, .bytes = 200}));
  EXPECT_FALSE(admission_.HasStreamCapacity({.frame_count = 1, .bytes = 201}));
  EXPECT_FALSE(admission_.HasStreamCapacity({.frame_count = 2, .bytes = 100}));
  const auto other_grant = TryAdmit(other_admission_, MakeCandidate(302));  // 100 + 302 + 100 > 1000 / 2.
  EXPECT_FALSE(admission_.HasStreamCapacity({.frame_count = 1, .bytes = 100}));
  EXPECT_TRUE(admission_.HasStreamCapacity({}));
}

TEST_F(AdmissionControllerTest, PendingRequestIsRetriedWhenMemoryIsReleased) {
  std::optional<AdmissionGrant> other_grant = TryAdmit(other_admission_, MakeCandidate(600));
  AdmissionCandidate candidate = MakeCandidate(600);
  candidate.deadline = Clock::now();
  ASSERT_FALSE(TryAdmit(admission_, candidate));
  EXPECT_TRUE(admission_.is_waiting_for_memory());
  EXPECT_FALSE(admission_.CanRetryPendingRequest({}));
  EXPECT_EQ(admission_.pending_deadline(), candidate.deadline);
  EXPECT_EQ(admission_.pending_request().owner, encoded_request_.owner);
  EXPECT_EQ(admission_.ExtractObsoleteRequest().owner, nullptr);

  other_grant.reset();
  ASSERT_TRUE(test::WaitUntil([&] { return was_retried_.load(); }));
  EXPECT_TRUE(TryAdmit(admission_, candidate));
  EXPECT_FALSE(admission_.has_pending_request());
  EXPECT_EQ(budget_.GetWaiterCount(), 0);
  EXPECT_EQ(admission_.ExtractObsoleteRequest().owner, encoded_request_.owner);
}

TEST_F(AdmissionControllerTest, OnlyLiveFrameWaitsForStreamCapacity) {
  constexpr StreamUsage kFullStream{.frame_count = 2, .bytes = 20};
  EXPECT_TRUE(TryAdmit(admission_, MakeCandidate(10), kFullStream));
  ASSERT_FALSE(TryAdmit(admission_, MakeCandidate(10, /*is_live=*/true), kFullStream));
  EXPECT_FALSE(admission_.is_waiting_for_memory());
  EXPECT_FALSE(admission_.CanRetryPendingRequest(kFullStream));
  EXPECT_TRUE(admission_.CanRetryPendingRequest({.frame_count = 1, .bytes = 10}));
}

TEST_F(AdmissionControllerTest, SupersedingKeepsQueuePositionAndCancellingReleasesIt) {
  const auto other_grant = TryAdmit(other_admission_, MakeCandidate(600));
  ASSERT_FALSE(TryAdmit(admission_, MakeCandidate(600, /*is_live=*/true)));
  admission_.SupersedePendingRequest();
  EXPECT_FALSE(admission_.has_pending_request());
  EXPECT_EQ(budget_.GetWaiterCount(), 1);
  ASSERT_FALSE(TryAdmit(admission_, MakeCandidate(500, /*is_live=*/true)));
  EXPECT_EQ(budget_.GetWaiterCount(), 1);
  admission_.CancelPendingRequest();
  EXPECT_FALSE(admission_.has_pending_request());
  EXPECT_EQ(budget_.GetWaiterCount(), 0);
}

TEST_F(AdmissionControllerTest, HistoryIsSharedUntilResetOrResized) {
  const auto admit_frame = [&](size_t history_bytes) {
    return TryAdmit(admission_, MakeCandidate(10, /*is_live=*/false, history_bytes)).value().history;
  };
  std::shared_ptr<ReservedHistory> first_history = admit_frame(300);
  EXPECT_EQ(admit_frame(300), first_history);
  admission_.ResetHistory();
  EXPECT_NE(admit_frame(300), first_history);
  EXPECT_EQ(budget_.GetReservedBytes(), 600);
  first_history.reset();
  EXPECT_EQ(admit_frame(200)->bytes, 200);
  EXPECT_EQ(budget_.GetReservedBytes(), 200);
  EXPECT_EQ(admit_frame(0), nullptr);
  EXPECT_EQ(budget_.GetReservedBytes(), 0);
}

TEST_F(AdmissionControllerTest, UnaryCallReservesNoHistory) {
  AdmissionController unary_admission(limits_, budget_, /*is_unary=*/true);
  EXPECT_EQ(TryAdmit(unary_admission, MakeCandidate(10, /*is_live=*/false, 300)).value().history, nullptr);
  EXPECT_EQ(budget_.GetReservedBytes(), 0);
}

}  // namespace
}  // namespace stereobp::server
