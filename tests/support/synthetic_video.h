// Synthetic stereo videos, and measures of a matcher's temporal stability and accuracy on them.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <span>
#include <vector>

#include "stereobp/history.h"
#include "stereobp/synthetic.h"

namespace stereobp::test {

struct VideoOptions {
  SyntheticOptions scene;  // The noise is independent between frames.
  int frame_count = 8;
  bool is_moving = false;
  bool has_smooth_noise = false;  // Filters the noise over 2x2 pixels, as rectification or demosaicing does.
};

inline std::vector<SyntheticScene> RenderVideo(const VideoOptions& options) {
  std::mt19937 random(options.scene.seed);
  std::normal_distribution<float> normal;
  SyntheticOptions noiseless = options.scene;
  noiseless.noise_stddev = 0;
  const int width = noiseless.width;
  std::vector<SyntheticScene> video;
  std::vector<float> noise(static_cast<size_t>(width) * (noiseless.height + 1) + 1);
  for (int frame = 0; frame < options.frame_count; ++frame) {
    noiseless.frame = options.is_moving ? frame : 0;
    SyntheticScene& scene = video.emplace_back(RenderSyntheticScene(noiseless));
    for (std::vector<uint8_t>* view : {&scene.left, &scene.right}) {
      std::ranges::generate(noise, [&] { return normal(random) * options.scene.noise_stddev; });
      for (size_t i = 0; i < view->size(); ++i) {
        const float smoothed = (noise[i] + noise[i + 1] + noise[i + width] + noise[i + width + 1]) / 2;
        (*view)[i] =
            std::clamp<int>(std::lround((*view)[i] + (options.has_smooth_noise ? smoothed : noise[i])), 0, 255);
      }
    }
  }
  return video;
}

// Means over all frames except the first, with holes filled.
struct VideoScore {
  double flicker_px = 0;         // The absolute disparity change between consecutive frames.
  double jump_percent = 0;       // Pixels whose disparity changes by more than 1, or whose reliability changes.
  double bad_pixel_percent = 0;  // Non-occluded pixels with an error of more than 1.
  double mean_error_px = 0;      // The absolute error of the non-occluded pixels.
  double history_kept = 0;       // MatchSummary::history_kept.
};

inline VideoScore ScoreVideo(Matcher& matcher, const std::vector<SyntheticScene>& video, Params params, bool temporal) {
  params.temporal = temporal;
  params.fill_holes = true;
  const int width = video[0].width;
  const int height = video[0].height;
  std::vector<float> disparity(video[0].left.size());
  std::vector<uint8_t> confidence(disparity.size());
  const MatchOutputs outputs{{disparity.data(), width, height, 0, PixelFormat::kFloat32},
                             MutableImageView{confidence.data(), width, height}};
  StreamHistory history;
  matcher.Match(video[0].Pair(), params, outputs, {.history = &history});
  VideoScore score;
  const auto frame_count = static_cast<double>(video.size() - 1);
  const double pixel_weight = 1 / frame_count / width / height;
  for (const SyntheticScene& scene : std::span(video).subspan(1)) {
    // NOLINTBEGIN(performance-unnecessary-copy-initialization): Match overwrites both originals through `outputs`.
    const std::vector<float> previous_disparity = disparity;
    const std::vector<uint8_t> previous_confidence = confidence;
    // NOLINTEND(performance-unnecessary-copy-initialization)
    score.history_kept +=
        matcher.Match(scene.Pair(), params, outputs, {.history = &history}).history_kept / frame_count;
    const double visible_pixel_weight = 1 / frame_count / static_cast<double>(std::ranges::count(scene.visible, 255));
    for (size_t i = 0; i < disparity.size(); ++i) {
      const float change = std::abs(disparity[i] - previous_disparity[i]);
      score.flicker_px += change * pixel_weight;
      if (change > 1 || (confidence[i] == 0) != (previous_confidence[i] == 0)) score.jump_percent += 100 * pixel_weight;
      if (scene.visible[i] == 0) continue;
      const float error = std::abs(disparity[i] - scene.disparity[i]);
      score.mean_error_px += error * visible_pixel_weight;
      if (error > 1) score.bad_pixel_percent += 100 * visible_pixel_weight;
    }
  }
  return score;
}

}  // namespace stereobp::test
