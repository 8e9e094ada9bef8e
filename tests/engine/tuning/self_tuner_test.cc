// Tests self-tuning through the matcher, on synthetic scenes with ground truth.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "stereobp/history.h"
#include "stereobp/synthetic.h"

namespace stereobp::tuning {
namespace {

struct TuningResult {
  Params params;
  double bad_pixel_count = 0;  // Non-occluded pixels with an error of more than 1.
};

TuningResult MatchWithTuning(double noise_stddev, Params params, int iteration_count,
                             StreamHistory* history = nullptr) {
  const SyntheticScene scene =
      RenderSyntheticScene({.width = 240, .height = 160, .range = {0, 24}, .noise_stddev = noise_stddev});
  params.num_disparities = 24;
  params.fill_holes = true;
  params.self_tuning_iterations = iteration_count;
  std::vector<float> disparity(scene.left.size());
  const MatchSummary summary = MakeCpuMatcher(1)->Match(
      scene.Pair(), params, {{disparity.data(), scene.width, scene.height, 0, PixelFormat::kFloat32}},
      {.history = history});
  TuningResult result{summary.tuned.value_or(params)};
  for (size_t i = 0; i < disparity.size(); ++i) {
    result.bad_pixel_count += scene.visible[i] != 0 && std::abs(disparity[i] - scene.disparity[i]) > 1 ? 1 : 0;
  }
  return result;
}

TEST(SelfTuner, ConvergesFromTooHighAndTooLowDataWeight) {
  Params high = PresetParams("classic");
  Params low = high;
  high.data_weight *= 30;
  low.data_weight /= 30;
  const TuningResult from_high = MatchWithTuning(6, high, 5);
  const TuningResult from_low = MatchWithTuning(6, low, 5);
  EXPECT_LT(from_high.bad_pixel_count, MatchWithTuning(6, high, 0).bad_pixel_count / 2);
  EXPECT_LT(from_low.bad_pixel_count, MatchWithTuning(6, low, 0).bad_pixel_count);
  EXPECT_NEAR(from_high.params.data_weight / from_low.params.data_weight, 1, 0.2);
  // The reported parameters reproduce the result.
  EXPECT_EQ(MatchWithTuning(6, from_high.params, 0).bad_pixel_count, from_high.bad_pixel_count);
}

TEST(SelfTuner, StreamTracksNoiseLevel) {
  const Params initial{.step_penalty = 2, .step_penalty_at_edge = 1, .jump_penalty = 8, .jump_penalty_at_edge = 2};
  StreamHistory history;
  const TuningResult first = MatchWithTuning(12, initial, 1, &history);
  const TuningResult second = MatchWithTuning(12, initial, 1, &history);
  EXPECT_LT(second.bad_pixel_count, MatchWithTuning(12, initial, 0).bad_pixel_count / 2);
  EXPECT_EQ(second.bad_pixel_count, MatchWithTuning(12, initial, 2).bad_pixel_count);
  EXPECT_LT(MatchWithTuning(1, initial, 1, &history).params.jump_penalty, second.params.jump_penalty);
  history.Reset();
  EXPECT_EQ(MatchWithTuning(12, initial, 1, &history).params, first.params);
}

}  // namespace
}  // namespace stereobp::tuning
