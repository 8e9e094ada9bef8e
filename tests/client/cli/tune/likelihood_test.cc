#include "client/cli/tune/likelihood.h"

#include <gtest/gtest.h>

namespace stereobp::cli::tune {
namespace {

TEST(Likelihood, ScalesEachWeightByTheRatioOfItsFeatureTotals) {
  Params params = PresetParams("classic");
  params.smoothness = SmoothnessModel::kContrastPotts;
  params.smoothness_weight = params.smoothness_weight_at_edge = 10;
  tuning::MapStatistics ground_truth;
  tuning::MapStatistics inferred;
  ground_truth.steps[0][1] = inferred.steps[1][5] = 99;
  ground_truth.steps[1][2] = inferred.steps[0][3] = 399;
  ground_truth.residuals[200] = inferred.residuals[15] = 50;  // Equal after truncation at data_cap.
  const Params updated = ApplyLikelihoodStep(params, ground_truth, inferred, 0.5);
  EXPECT_DOUBLE_EQ(updated.smoothness_weight, 20);
  EXPECT_DOUBLE_EQ(updated.smoothness_weight_at_edge, 5);
  EXPECT_DOUBLE_EQ(updated.data_weight, params.data_weight);
  EXPECT_EQ(ApplyLikelihoodStep(params, ground_truth, ground_truth, 1), params);
}

}  // namespace
}  // namespace stereobp::cli::tune
