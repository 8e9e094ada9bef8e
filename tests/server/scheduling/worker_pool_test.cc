#include "server/scheduling/worker_pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <memory>
#include <vector>

#include "tests/server/scheduling/fake_matcher.h"
#include "tests/support/wait_until.h"

namespace stereobp::test {
namespace {

// Matches one row of `width` pixels on a fake matcher.
struct RowTask : server::Task {
  explicit RowTask(int width) : pixels(width) {
    flow = std::make_shared<server::Flow>();
    memory = {kFakeBytesPerPixel * width, kFakeBytesPerPixel * width};
  }

  std::optional<std::string> Run(Matcher& matcher, int /*thread_count*/) override {
    const MutableImageView row{pixels.data(), static_cast<int>(pixels.size()), 1};
    matcher.Match({row, row}, {}, {row});
    return std::nullopt;
  }
  void OnExpired(bool /*has_started*/) override { ADD_FAILURE() << "the task has no deadline"; }
  void OnAborted(const std::string& /*reason*/) override { is_aborted = true; }

  std::vector<uint8_t> pixels;
  std::atomic<bool> is_aborted = false;
};

TEST(WorkerPool, BlockedMemoryReleaseIsDetectedAsHang) {
  FakeMatcherState state;
  // Each worker retains memory, and a task that fills the budget needs the other worker's share.
  server::WorkerPool pool(MakeFakeMatcherSet(2, state),
                          {.memory_budget = {100 * kFakeBytesPerPixel, SIZE_MAX}, .hang_timeout = server::Seconds(1)});
  const auto blocking_task = std::make_shared<RowTask>(10);
  blocking_task->pixels[0] = std::to_underlying(FakeAction::kBlock);
  EXPECT_TRUE(pool.SubmitTask(blocking_task) && pool.SubmitTask(std::make_shared<RowTask>(10)));
  state.is_unblocked = true;
  ASSERT_TRUE(WaitUntil([&] { return pool.GetStats().running_count == 0; }));

  state.is_release_blocked = true;
  const auto large_task = std::make_shared<RowTask>(100);
  EXPECT_TRUE(pool.SubmitTask(large_task));
  EXPECT_TRUE(WaitUntil([&] { return large_task->is_aborted.load(); }));
  EXPECT_TRUE(pool.GetStopReason().value_or("").starts_with("a worker is hung"));
  EXPECT_EQ(state.started_count, 2);

  state.is_release_blocked = false;
  ASSERT_TRUE(WaitUntil([&] { return pool.GetStats().running_count == 0; }));
  EXPECT_EQ(state.allocated_bytes, 100 * kFakeBytesPerPixel);
}

}  // namespace
}  // namespace stereobp::test
