#include "server/session/frame_memory_budget.h"

#include <gmock/gmock.h>

#include <future>
#include <mutex>

#include "proto/convert/status.h"

namespace stereobp::server {
namespace {

TEST(FrameMemoryBudget, RejectsWaiterWhenHistoryMakesItUnsatisfiable) {
  std::promise<void> retried;
  std::once_flag once;
  FrameMemoryBudget budget(100);
  const auto reservations = budget.TryReserve({.request_bytes = 30}, {});
  const FrameMemoryBudget::Demand large_demand{.request_bytes = 80};
  ASSERT_FALSE(budget.TryReserve(large_demand, {}));
  const auto queue_entry =
      budget.EnqueueWaiter(large_demand, [&] { std::call_once(once, [&] { retried.set_value(); }); });
  const auto history_reservations = budget.TryReserve({.history_bytes = 21}, {});
  retried.get_future().wait();
  EXPECT_THROW(budget.TryReserve(large_demand, queue_entry), convert::LimitExceeded);
}

}  // namespace
}  // namespace stereobp::server
