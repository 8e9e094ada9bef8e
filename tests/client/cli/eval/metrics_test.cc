#include "client/cli/eval/metrics.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/client/cli/float_rows.h"

namespace stereobp::cli {
namespace {

TEST(Metrics, MatchAnalyticValues) {
  const Image ground_truth = MakeFloatRow({10, 10, 100, 10, 10, kUnknownDisparity});
  const Image estimate = MakeFloatRow({11, 12, 104, 14, kUnknownDisparity, 50});
  EXPECT_DOUBLE_EQ(ComputeBadPercent(estimate, ground_truth, {.pixels = 1}), 80);
  EXPECT_DOUBLE_EQ(ComputeBadPercent(estimate, ground_truth, kKittiD1), 40);
  EXPECT_DOUBLE_EQ(ComputeSparseBadPercent(estimate, ground_truth, kKittiD1), 25);
  EXPECT_DOUBLE_EQ(ComputeMeanError(estimate, ground_truth), 2.75);
  EXPECT_DOUBLE_EQ(ComputeRmsError(estimate, ground_truth), std::sqrt(37.0 / 4));
  EXPECT_DOUBLE_EQ(ComputeDensityPercent(estimate, ground_truth), 80);
  EXPECT_THAT(CopyFloats(ComputeErrorRatios(estimate, ground_truth, {.pixels = 2})),
              testing::ElementsAre(0.5, 1, 2, 2, INFINITY, testing::IsNan()));
}

}  // namespace
}  // namespace stereobp::cli
