// stereobp-video-benchmark: prints the benefit and the cost of Params::temporal on synthetic videos, as in
// docs/video.md.
#include <array>
#include <cmath>
#include <print>

#include "tests/benchmarks/timing.h"
#include "tests/support/synthetic_video.h"

namespace stereobp::test {
namespace {

constexpr int kDisparityCount = 48;

void PrintScores(Matcher& matcher, const char* preset, bool is_moving, int noise_stddev, bool has_smooth_noise) {
  SyntheticOptions scene{
      .width = 320, .height = 240, .range = {0, kDisparityCount}, .noise_stddev = 1.0 * noise_stddev};
  std::array<std::array<VideoScore, 3>, 2> scores;
  Params params = PresetParams(preset);
  params.num_disparities = kDisparityCount;
  for (size_t i = 0; i < scores[0].size(); ++i) {
    scene.seed = i + 1;
    const auto video =
        RenderVideo({.scene = scene, .frame_count = 10, .is_moving = is_moving, .has_smooth_noise = has_smooth_noise});
    for (const bool temporal : {false, true}) scores[temporal][i] = ScoreVideo(matcher, video, params, temporal);
  }
  const auto compute_mean = [&](bool temporal, double VideoScore::* field) {
    double sum = 0;
    for (const VideoScore& score : scores[temporal]) sum += score.*field;
    return sum / scores[0].size();
  };
  std::print("| `{}` | {} | {}{} |", preset, is_moving ? "Moving" : "Still", noise_stddev,
             has_smooth_noise ? ", smoothed" : "");
  for (const auto field : {&VideoScore::flicker_px, &VideoScore::jump_percent, &VideoScore::bad_pixel_percent,
                           &VideoScore::mean_error_px}) {
    std::print(" {:.3f} → {:.3f} |", compute_mean(false, field), compute_mean(true, field));
  }
  std::println(" {:.0f} |", 100 * compute_mean(true, &VideoScore::history_kept));
}

// The minimum time over 40 frames.
double MeasureFrameMs(Matcher& matcher, const std::vector<SyntheticScene>& video, bool temporal) {
  std::vector<float> disparity(video[0].left.size());
  const MatchOutputs outputs{{disparity.data(), video[0].width, video[0].height, 0, PixelFormat::kFloat32}};
  StreamHistory history;
  double min_ms = INFINITY;
  for (size_t frame = 0; frame < 40; ++frame) {
    const StereoPair pair = video[frame % video.size()].Pair();
    const Params params{.num_disparities = 128, .temporal = temporal};
    min_ms = std::min(min_ms, MeasureMs([&] { matcher.Match(pair, params, outputs, {.history = &history}); }));
  }
  return min_ms;
}

void PrintReport() {
  const auto matcher = MakeCpuMatcher();
  const auto video = RenderVideo({.scene = {1242, 375, {0, 128}, 1, 0, 3}, .frame_count = 4, .is_moving = true});
  std::println("`balanced` at 1242x375x128 on {}: {:.2f} ms per frame, and {:.2f} ms with history.\n",
               matcher->Description(), MeasureFrameMs(*matcher, video, false), MeasureFrameMs(*matcher, video, true));
  std::puts("| Preset | Scene | Noise | Flicker, px | Jumps, % | Bad pixels, % | Mean error, px | History used, % |");
  std::puts("|---|---|---|---|---|---|---|---|");
  for (const bool is_moving : {false, true}) {
    if (is_moving) PrintScores(*matcher, "balanced", is_moving, 0, false);
    PrintScores(*matcher, "balanced", is_moving, 10, false);
    PrintScores(*matcher, "balanced", is_moving, 3, true);
    for (const char* preset : {"balanced", "fast", "accurate", "classic", "crf"}) {
      PrintScores(*matcher, preset, is_moving, 3, false);
    }
  }
}

}  // namespace
}  // namespace stereobp::test

int main() { stereobp::test::PrintReport(); }
