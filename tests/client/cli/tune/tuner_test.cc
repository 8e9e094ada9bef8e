#include "client/cli/tune/tuner.h"

#include <gtest/gtest.h>

namespace stereobp::cli::tune {
namespace {

TEST(RelativeLoss, WeightsDatasetsEquallyRegardlessOfSizeAndDifficulty) {
  const DatasetScores baseline = {{"large", {100, 40, 100}}, {"small", {1, 4, 100}}};
  EXPECT_DOUBLE_EQ(ComputeRelativeLoss(baseline, baseline), 1);
  EXPECT_NEAR(ComputeRelativeLoss({{"large", {100, 20, 100}}, {"small", {1, 4, 100}}}, baseline), 0.75, 0.01);
  EXPECT_NEAR(ComputeRelativeLoss({{"large", {100, 40, 100}}, {"small", {1, 2, 100}}}, baseline), 0.75, 0.01);
}

TEST(RelativeLoss, IsOneForAnUnchangedDatasetWithoutErrors) {
  const DatasetScores perfect = {{"set", {1, 0, 100}}};
  EXPECT_DOUBLE_EQ(ComputeRelativeLoss(perfect, perfect), 1);
}

}  // namespace
}  // namespace stereobp::cli::tune
