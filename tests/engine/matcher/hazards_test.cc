// The default settings on the scenes that endanger a robot: each region must be correct or unknown.
#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "stereobp/errors.h"
#include "stereobp/synthetic.h"

namespace stereobp {
namespace {

struct Patch {
  int left;
  int top;
  int width;
  int height;
  int disparity;
};

struct PatchScore {
  double correct_percent = 0;
  double wrong_percent = 0;
};

// A smooth random texture with a standard deviation of about 25 gray levels, defined at any position.
class WaveTexture {
 public:
  explicit WaveTexture(uint32_t seed) {
    std::mt19937 random(seed);
    for (Wave& wave : waves_) {
      for (double& value : wave) value = static_cast<double>(random() % 2001) / 1000 - 1;
    }
  }

  double operator()(double x, double y) const {
    double gray = 120;
    for (const auto& [frequency_x, frequency_y, phase] : waves_) {
      gray += 5 * std::sin(1.3 * (frequency_x * x + frequency_y * y) + std::numbers::pi * phase);
    }
    return gray;
  }

 private:
  using Wave = std::array<double, 3>;
  std::array<Wave, 48> waves_;
};

uint8_t AddSensorNoise(double gray, std::mt19937& random) {
  const int noise = static_cast<int>(random() % 4) - static_cast<int>(random() % 4);
  return std::clamp<int>(std::lround(gray) + noise, 0, 255);
}

// A scene with disparities below 24, and a fronto-parallel patch in front of it.
SyntheticScene RenderWithPatch(const Patch& patch, const std::function<double(int x, int y)>& get_gray) {
  SyntheticScene scene = RenderSyntheticScene({.width = 480, .height = 200, .range = {0, 24}, .noise_stddev = 1.5});
  std::mt19937 random(1);
  for (int y = patch.top; y < patch.top + patch.height; ++y) {
    for (int x = patch.left; x < patch.left + patch.width; ++x) {
      const double gray = get_gray(x, y);
      scene.left[y * scene.width + x] = AddSensorNoise(gray, random);
      if (x >= patch.disparity) scene.right[y * scene.width + x - patch.disparity] = AddSensorNoise(gray, random);
    }
  }
  return scene;
}

Image MatchDisparity(const StereoPair& pair, const Params& params, MatchOutputs outputs = {}) {
  Image disparity(pair.Size(), PixelFormat::kFloat32);
  outputs.disparity = disparity.mutable_view();
  MakeCpuMatcher(2)->Match(pair, params, outputs);
  return disparity;
}

PatchScore ScorePatch(const StereoPair& pair, const Patch& patch, const Params& params) {
  const Image disparity = MatchDisparity(pair, params);
  PatchScore score;
  for (int y = patch.top; y < patch.top + patch.height; ++y) {
    for (int x = patch.left; x < patch.left + patch.width; ++x) {
      const float error = std::abs(disparity.Row<float>(y)[x] - patch.disparity);
      score.correct_percent += error <= 3 ? 100.0 / (patch.width * patch.height) : 0;
      score.wrong_percent += error > 3 ? 100.0 / (patch.width * patch.height) : 0;
    }
  }
  return score;
}

PatchScore ScorePatch(const SyntheticScene& scene, const Patch& patch, const Params& params) {
  return ScorePatch(scene.Pair(), patch, params);
}

class Hazards : public testing::TestWithParam<const char*> {
 protected:
  const Params params_ = PresetParams(GetParam());
};

INSTANTIATE_TEST_SUITE_P(Presets, Hazards, testing::Values("fast", "balanced", "accurate"));

TEST_P(Hazards, ThinAndSmallNearObjectsAreFound) {
  for (const Patch& patch : {Patch{301, 20, 8, 160, 151}, Patch{333, 75, 24, 23, 170}}) {
    const PatchScore score = ScorePatch(RenderWithPatch(patch, WaveTexture(patch.width)), patch, params_);
    // With fewer than 32 labels per band, about a third of the narrow pole is unknown.
    EXPECT_GE(score.correct_percent, params_.band_labels < 32 && patch.width == 8 ? 60 : 80) << patch.width;
    EXPECT_LE(score.wrong_percent, 5) << patch.width;
  }
}

TEST_P(Hazards, RegionsWithoutTextureAreNotWrong) {
  const Patch patch{170, 30, 260, 150, 75};
  for (const double gray : {300, 130, 6}) {
    const SyntheticScene scene = RenderWithPatch(patch, [=](int /*x*/, int /*y*/) { return gray; });
    EXPECT_LE(ScorePatch(scene, patch, params_).wrong_percent, 5) << gray;
  }
}

TEST_P(Hazards, AUniformSurfaceGetsTheDisparityOfItsOutline) {
  const Patch patch{170, 30, 260, 150, 75};
  for (const double gray : {300, 6}) {
    const SyntheticScene scene = RenderWithPatch(patch, [=](int /*x*/, int /*y*/) { return gray; });
    EXPECT_GE(ScorePatch(scene, patch, params_).correct_percent, 60) << gray;
  }
}

// The gap's edges have the disparity of the two textured columns, like sky between trees.
TEST_P(Hazards, AUniformGapBetweenNearObjectsIsNotFilledWithTheirDisparity) {
  const WaveTexture texture(4);
  const SyntheticScene scene =
      RenderWithPatch({150, 0, 300, 200, 75}, [&](int x, int y) { return x < 210 || x >= 390 ? texture(x, y) : 300; });
  EXPECT_LE(ScorePatch(scene, {230, 0, 140, 200, 75}, params_).correct_percent, 10);
}

TEST_P(Hazards, ASmoothlyShadedRegionIsNotWrong) {
  const Patch patch{170, 30, 260, 150, 75};
  const SyntheticScene scene = RenderWithPatch(patch, [](int x, int /*y*/) { return 0.4 * x; });
  EXPECT_LE(ScorePatch(scene, patch, params_).wrong_percent, 5);
}

TEST_P(Hazards, StripesAreNotWrong) {
  const Patch patch{170, 30, 260, 150, 75};
  for (const double period : {7.0, 19.0, 43.5}) {
    const SyntheticScene scene = RenderWithPatch(
        patch, [=](int x, int /*y*/) { return 128 + 60 * std::sin(2 * std::numbers::pi * x / period); });
    EXPECT_LE(ScorePatch(scene, patch, params_).wrong_percent, 10) << period;
  }
}

TEST_P(Hazards, SharpStripesWithAnOddPeriodAreNotWrong) {
  const Patch patch{170, 30, 260, 150, 75};
  for (const int period : {15, 35, 41, 45}) {
    const SyntheticScene scene =
        RenderWithPatch(patch, [=](int x, int /*y*/) { return x % period < period / 2 ? 190.0 : 60.0; });
    EXPECT_LE(ScorePatch(scene, patch, params_).wrong_percent, 10) << period;
  }
}

TEST_P(Hazards, AnObjectOutsideTheRightViewIsNotWrong) {
  const Patch patch{50, 20, 30, 160, 140};
  EXPECT_LE(ScorePatch(RenderWithPatch(patch, WaveTexture(3)), patch, params_).wrong_percent, 10);
}

TEST_P(Hazards, SubpixelValuesOfASlantedPlaneAreUnbiased) {
  constexpr ImageSize kSize{200, 180};
  const auto get_disparity = [](int y) { return 10 + y / 60.0; };
  Image left(kSize, PixelFormat::kMono8);
  Image right(kSize, PixelFormat::kMono8);
  const WaveTexture texture(5);
  std::mt19937 random(1);
  for (int y = 0; y < kSize.height; ++y) {
    for (int x = 0; x < kSize.width; ++x) {
      left.Row(y)[x] = AddSensorNoise(texture(x, y), random);
      right.Row(y)[x] = AddSensorNoise(texture(x + get_disparity(y), y), random);
    }
  }
  const auto measure_rms_error = [&](const Params& params) {
    const Image disparity = MatchDisparity({left.view(), right.view()}, params);
    double squared_sum = 0;
    for (int y = 0; y < kSize.height; ++y) {
      for (int x = 32; x < kSize.width; ++x) squared_sum += std::pow(disparity.Row<float>(y)[x] - get_disparity(y), 2);
    }
    return std::sqrt(squared_sum / (kSize.height * (kSize.width - 32)));
  };
  Params params = params_;
  params.fill_holes = true;
  EXPECT_LT(measure_rms_error(params), 0.13);
  params.refinement_network = false;  // Its planes would hide the effect of the gain.
  const double rms_error = measure_rms_error(params);
  params.subpixel_gain = 1;
  EXPECT_LT(rms_error, 0.85 * measure_rms_error(params));
}

TEST(NightPreset, MarksABlackRegionUnknown) {
  const Patch patch{170, 30, 260, 150, 75};
  const SyntheticScene scene = RenderWithPatch(patch, [](int /*x*/, int /*y*/) { return 6; });
  EXPECT_LE(ScorePatch(scene, patch, PresetParams("night")).wrong_percent, 10);
}

TEST(EstimatedRange, ContainsAThinNearObject) {
  const SyntheticScene scene = RenderWithPatch({301, 20, 8, 160, 101}, WaveTexture(1));
  Image disparity(scene.Pair().Size(), PixelFormat::kFloat32);
  const DisparityRange range =
      MakeCpuMatcher(2)->Match(scene.Pair(), PresetParams("classic"), {disparity.mutable_view()}).range;
  EXPECT_GT(range.count, 101);
  EXPECT_LT(range.count, 150);
}

TEST(Mono16, AnOffsetAndHotPixelsDoNotChangeTheResult) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 200, .height = 90, .noise_stddev = 2});
  const auto match_with_offset = [&](int offset, bool has_hot_pixels) {
    std::array<std::vector<uint16_t>, 2> views;
    std::mt19937 random(1);
    for (const int view : {0, 1}) {
      for (const int gray : view == 0 ? scene.left : scene.right)
        views[view].push_back(offset + gray * 4 + random() % 4);
    }
    // Isolated hot pixels in the top rows, about 0.5% of the view.
    for (int index = 0; has_hot_pixels && index < 4 * scene.width; index += 7)
      views[0][index] = views[1][index] = 0xFFFF;
    const Image disparity = MatchDisparity({{views[0].data(), scene.width, scene.height, 0, PixelFormat::kMono16},
                                            {views[1].data(), scene.width, scene.height, 0, PixelFormat::kMono16}},
                                           {.fill_holes = true, .refinement_network = false});
    // The rows that the hot pixels themselves cannot affect, without the network's image-wide planes.
    return std::vector(disparity.Row<float>(64), disparity.Row<float>(scene.height));
  };
  const std::vector<float> expected = match_with_offset(0, false);
  EXPECT_EQ(match_with_offset(29'003, false), expected);
  EXPECT_EQ(match_with_offset(0, true), expected);
  EXPECT_EQ(match_with_offset(8'191, true), expected);
}

TEST(Mono16, ASmallWarmObjectKeepsItsTexture) {
  const Patch patch{333, 75, 20, 20, 60};
  const SyntheticScene scene = RenderWithPatch(patch, WaveTexture(2));
  std::array<std::vector<uint16_t>, 2> views;
  for (const int view : {0, 1}) {
    for (int index = 0; const int gray : view == 0 ? scene.left : scene.right) {
      const unsigned patch_x = index % scene.width - patch.left + view * patch.disparity;
      const unsigned patch_y = index++ / scene.width - patch.top;
      views[view].push_back(8000 + gray * 2 + (patch_x < 20 && patch_y < 20 ? 2000 : 0));
    }
  }
  const StereoPair pair{{views[0].data(), scene.width, scene.height, 0, PixelFormat::kMono16},
                        {views[1].data(), scene.width, scene.height, 0, PixelFormat::kMono16}};
  const PatchScore score = ScorePatch(pair, patch, {});
  EXPECT_GE(score.correct_percent, 85);
  EXPECT_LE(score.wrong_percent, 5);
}

TEST(OutputLimits, MinConfidenceRemovesExactlyTheLessConfidentPixels) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 200, .height = 90, .noise_stddev = 8});
  Image confidence(scene.Pair().Size(), PixelFormat::kMono8);
  MatchDisparity(scene.Pair(), {}, {.disparity = {}, .confidence = confidence.mutable_view()});
  const Image limited = MatchDisparity(scene.Pair(), {.min_confidence = 101});
  int removed_count = 0;
  for (size_t i = 0; i < scene.left.size(); ++i) {
    ASSERT_EQ(std::isnan(limited.Row<float>(0)[i]), confidence.Row(0)[i] < 101) << i;
    removed_count += confidence.Row(0)[i] > 0 && confidence.Row(0)[i] < 101 ? 1 : 0;
  }
  EXPECT_GT(removed_count, 100);
}

// With a focal length times baseline of 60, depths of 2 to 4 m are disparities of 30 to 15 px.
TEST(OutputLimits, DepthLimitsRemoveExactlyThePixelsOutsideThem) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 200, .height = 90});
  const Params params{.fill_holes = true, .min_depth_m = 2, .max_depth_m = 4};
  const Image unlimited = MatchDisparity(scene.Pair(), {.fill_holes = true});
  const Image limited = MatchDisparity(scene.Pair(), params, {.disparity = {}, .depth_scale = {60}});
  std::array<int, 3> counts = {};  // Too far, within the limits, and too near.
  for (size_t i = 0; i < scene.left.size(); ++i) {
    const float value = unlimited.Row<float>(0)[i];
    ++counts[value < 15 ? 0 : value <= 30 ? 1 : 2];
    ASSERT_THAT(limited.Row<float>(0)[i], testing::NanSensitiveFloatEq(value >= 15 && value <= 30 ? value : NAN));
  }
  EXPECT_THAT(counts, testing::Each(testing::Gt(100)));
  EXPECT_THAT([&] { MatchDisparity(scene.Pair(), params); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("params.min_depth_m is 2")));
}

}  // namespace
}  // namespace stereobp
