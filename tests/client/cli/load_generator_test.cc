#include "client/cli/load_generator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

namespace stereobp::cli {
namespace {

TEST(LoadGenerator, FindsEachCapacityInLogarithmicallyManyRuns) {
  for (int capacity = 0; capacity <= 110; ++capacity) {
    int run_count = 0;
    const auto passes = [&](int count) {
      ++run_count;
      return count <= capacity;
    };
    EXPECT_EQ(FindMaxPassingCount(100, passes), std::min(capacity, 100));
    EXPECT_LE(run_count, 14);
  }
}

TEST(LoadGenerator, StopsAtAFailedFrame) {
  const v1::MatchRequest empty_request;
  EXPECT_THROW(GenerateLoad(*MakeInProcessClient(), {&empty_request, 1}, {.stream_count = 2, .duration_s = 500}),
               std::runtime_error);
}

}  // namespace
}  // namespace stereobp::cli
