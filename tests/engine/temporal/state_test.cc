// Tests the effect of temporal filtering on flicker and accuracy.
#include <gmock/gmock.h>

#include "tests/support/synthetic_video.h"

namespace stereobp::test {
namespace {

constexpr SyntheticOptions kVideoScene = {.width = 240, .height = 160, .range = {0, 40}, .noise_stddev = 4};

Params MakeVideoParams(std::string_view preset) {
  Params params = PresetParams(preset);
  params.num_disparities = kVideoScene.range.count;
  return params;
}

TEST(TemporalFilter, AtLeastHalvesFlickerInStaticScene) {
  const auto matcher = MakeCpuMatcher(1);
  const auto expect_less_flicker = [&](const std::vector<SyntheticScene>& video, std::string_view preset) {
    const VideoScore unfiltered = ScoreVideo(*matcher, video, MakeVideoParams(preset), /*temporal=*/false);
    const VideoScore filtered = ScoreVideo(*matcher, video, MakeVideoParams(preset), /*temporal=*/true);
    EXPECT_LT(filtered.flicker_px, unfiltered.flicker_px / 2) << preset;
    // In `night`, whole windows of the correlation test alternate between valid and invalid.
    EXPECT_LT(filtered.jump_percent, unfiltered.jump_percent * (preset == "night" ? 0.65 : 0.5)) << preset;
  };
  const std::vector<SyntheticScene> video = RenderVideo({.scene = kVideoScene});
  for (const char* preset : {"balanced", "fast", "accurate", "classic", "night", "crf"}) {
    expect_less_flicker(video, preset);
  }
  expect_less_flicker(RenderVideo({.scene = kVideoScene, .has_smooth_noise = true}), "balanced");
}

TEST(TemporalFilter, DoesNotIncreaseErrorInMovingScene) {
  const auto matcher = MakeCpuMatcher(1);
  const std::vector<SyntheticScene> video = RenderVideo({.scene = kVideoScene, .is_moving = true});
  for (const char* preset : {"balanced", "fast", "classic"}) {
    SCOPED_TRACE(preset);
    const VideoScore unfiltered = ScoreVideo(*matcher, video, MakeVideoParams(preset), /*temporal=*/false);
    const VideoScore filtered = ScoreVideo(*matcher, video, MakeVideoParams(preset), /*temporal=*/true);
    EXPECT_LE(filtered.bad_pixel_percent, unfiltered.bad_pixel_percent);
    EXPECT_LE(filtered.mean_error_px, unfiltered.mean_error_px);
    EXPECT_THAT(filtered.history_kept, testing::AllOf(testing::Gt(0.3), testing::Lt(0.9)));
  }
}

}  // namespace
}  // namespace stereobp::test
