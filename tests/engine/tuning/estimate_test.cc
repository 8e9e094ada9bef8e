// Tests weight estimation on statistics with known distributions.
#include "engine/tuning/estimate.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace stereobp::tuning {
namespace {

// Residuals that are 90% exponential with a rate of 0.25 and 10% uniform, on a map of constant disparity.
MapStatistics MakeExponentialStatistics() {
  MapStatistics statistics;
  for (int value = 0; value < MapStatistics::kBinCount; ++value) {
    statistics.residuals[value] = 1e5 * (0.9 * (1 - std::exp(-0.25)) * std::exp(-0.25 * value) + 0.1 / 256);
  }
  statistics.steps[0][0] = 1000;
  return statistics;
}

// Estimates from a map with disparity `slope` * y, whose residuals are 4 or -4 and change sign every `run_length_px`.
Params EstimateFromRamp(double slope, int run_length_px) {
  constexpr int kWidth = 200;
  constexpr int kHeight = 60;
  const std::vector<uint8_t> right(kWidth * kHeight, 100);
  std::vector<uint8_t> left;
  std::vector<float> disparity;
  for (int i = 0; i < kWidth * kHeight; ++i) {
    const int y = i / kWidth;
    left.push_back(i / run_length_px % 2 == 0 ? 96 : 104);
    disparity.push_back(static_cast<float>(slope * y));
  }
  Params params = PresetParams("classic");
  params.blur_sigma_px = 0;
  MapStatistics statistics;
  AccumulateStatistics({{left.data(), kWidth, kHeight}, {right.data(), kWidth, kHeight}},
                       {disparity.data(), kWidth, kHeight, 0, PixelFormat::kFloat32}, params, statistics);
  return EstimateWeights(statistics, params, 64);
}

TEST(EstimateWeights, RecoversRateOfExponentialResiduals) {
  const Params params = EstimateWeights(MakeExponentialStatistics(), PresetParams("classic"), 64);
  EXPECT_NEAR(params.data_weight, 0.25, 0.01);
  EXPECT_NEAR(params.data_weight * params.data_cap, std::log1p(0.9 * (1 - std::exp(-0.25)) * 256 / 0.1), 0.2);
  EXPECT_NO_THROW(Validate(params));
}

TEST(EstimateWeights, ReturnsParamsUnchangedForEmptyStatisticsOrBlankFrame) {
  const Params params = PresetParams("classic");
  EXPECT_EQ(EstimateWeights({}, params, 64), params);
  MapStatistics blank = MakeExponentialStatistics();
  blank.mismatch_residuals[0] = 1e5;
  EXPECT_EQ(EstimateWeights(blank, params, 64), params);
}

TEST(EstimateWeights, CorrelatedResidualsIncreaseSmoothnessWeight) {
  const Params alternating = EstimateFromRamp(0, 1);
  const Params correlated = EstimateFromRamp(0, 200);
  EXPECT_EQ(correlated.data_weight, alternating.data_weight);
  // The residuals are constant along each row, so the correlation length spans all 17 lags from -8 to 8.
  EXPECT_NEAR(correlated.smoothness_weight / alternating.smoothness_weight, std::sqrt(17), 0.15);
}

TEST(EstimateWeights, SmoothnessCapExceedsDisparityChangeOfSlantedSurface) {
  const Params frontal = EstimateFromRamp(0, 1);
  const Params slanted = EstimateFromRamp(0.5, 1);
  EXPECT_LT(frontal.smoothness_cap / frontal.smoothness_weight, 2);
  EXPECT_GT(slanted.smoothness_cap / slanted.smoothness_weight, 0.5 * MapStatistics::kSlantDistancePx);
}

TEST(EstimateWeights, StepPenaltyIncreasesWithRunLength) {
  const auto estimate_params = [](double run_length_px) {
    MapStatistics statistics;
    statistics.residuals[4] = statistics.residuals[16] = 1e4;
    statistics.mismatch_residuals[12] = statistics.mismatch_residuals[32] = 1e4;
    statistics.steps[0][0] = 1e5;
    statistics.steps[0][1] = 1e5 / run_length_px;
    statistics.steps[0][20] = 300;
    return EstimateWeights(statistics, PresetParams("balanced"), 64);
  };
  const Params long_runs = estimate_params(60);
  const Params short_runs = estimate_params(10);
  EXPECT_GT(long_runs.step_penalty, 2 * short_runs.step_penalty);
  EXPECT_NEAR(long_runs.step_penalty_at_edge, short_runs.step_penalty_at_edge, 1);
}

}  // namespace
}  // namespace stereobp::tuning
