#include "server/session/response_queue.h"

#include <gmock/gmock.h>

#include "server/session/error_responses.h"

namespace stereobp::server {
namespace {

// Appends the slot of an admitted frame of 100 bytes.
ResponseSlot& AppendFrame(ResponseQueue& queue, uint64_t frame_id) {
  ResponseSlot& slot = queue.AppendSlot();
  slot.frame_id = frame_id;
  slot.frame_bytes = 100;
  return slot;
}

TEST(ResponseQueue, WritesInRequestOrderAndKeepsSlotUntilWriteFinishes) {
  ResponseQueue queue;
  ResponseSlot& first = AppendFrame(queue, 7);
  AppendFrame(queue, 5).SetResponse({});
  EXPECT_FALSE(queue.CanBeginWrite());
  first.SetResponse({});
  ASSERT_TRUE(queue.CanBeginWrite());
  EXPECT_EQ(queue.BeginWrite().frame_id(), 7);
  EXPECT_FALSE(queue.CanBeginWrite());
  EXPECT_FALSE(queue.CanCoalesceWrite());
  EXPECT_EQ(queue.ComputeUsage().bytes, 200);
  queue.FinishWrite();
  EXPECT_EQ(queue.ComputeUsage().bytes, 100);
  EXPECT_EQ(queue.FindSlot(0), nullptr);
  EXPECT_EQ(queue.FindSlot(1)->frame_id, 5);
  queue.Clear();
  EXPECT_EQ(queue.FindSlot(1), nullptr);
}

TEST(ResponseQueue, ErrorResponseHasNoUsageAndCanBeCoalesced) {
  ResponseQueue queue;
  AppendFrame(queue, 1).SetResponse(MakeDroppedResponse());
  ResponseSlot& second = AppendFrame(queue, 2);
  EXPECT_EQ(queue.ComputeUsage().frame_count, 1);
  queue.BeginWrite();
  EXPECT_FALSE(queue.CanCoalesceWrite());
  second.SetResponse({});
  EXPECT_TRUE(queue.CanCoalesceWrite());
}

TEST(ResponseQueue, DropsOnlyUnsentResultsOlderThanNewestRequest) {
  const Clock::time_point start_time = Clock::now();
  ResponseQueue queue;
  for (const double completion_s : {1, 2, 4, 5}) {
    ResponseSlot& slot = AppendFrame(queue, 0);
    slot.SetResponse({});
    slot.completion_time = AddDuration(start_time, Seconds(completion_s));
  }
  queue.back().arrival_time = AddDuration(start_time, Seconds(3));
  queue.BeginWrite();
  queue.DropStaleResults(queue.back());
  EXPECT_EQ(queue.ComputeUsage().frame_count, 3);
  EXPECT_EQ(transport::GetStatusCode(queue.FindSlot(1)->response->status()), transport::StatusCode::kAborted);
}

}  // namespace
}  // namespace stereobp::server
