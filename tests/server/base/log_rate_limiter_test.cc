#include "server/base/log_rate_limiter.h"

#include <gmock/gmock.h>

#include <vector>

namespace stereobp::server {
namespace {

using testing::ElementsAre;

TEST(LogRateLimiter, AllowsBurstAndCountsSuppressedLines) {
  LogRateLimiter limiter(2, 0.5);
  const Clock::time_point start = Clock::now();
  std::vector<std::optional<int>> results;
  for (const double elapsed_s : {0.0, 0.0, 0.0, 1.0, 2.5, 2.5})
    results.push_back(limiter.TryAcquire(AddDuration(start, Seconds(elapsed_s))));
  EXPECT_THAT(results, ElementsAre(0, 0, std::nullopt, std::nullopt, 2, std::nullopt));
}

}  // namespace
}  // namespace stereobp::server
