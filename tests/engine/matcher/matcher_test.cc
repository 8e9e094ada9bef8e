// Tests the public Matcher interface against the exact ground truth of synthetic scenes.
#include "stereobp/matcher.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "stereobp/errors.h"
#include "stereobp/synthetic.h"

namespace stereobp {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct MatchResult {
  std::vector<float> disparity;
  std::vector<uint8_t> confidence;
  DisparityRange range;
};

MatchResult MatchPair(const StereoPair& pair, const Params& params) {
  const int width = pair.left.width;
  const int height = pair.left.height;
  MatchResult result{std::vector<float>(width * height), std::vector<uint8_t>(width * height), {}};
  const MatchOutputs outputs{{result.disparity.data(), width, height, 0, PixelFormat::kFloat32},
                             MutableImageView{result.confidence.data(), width, height}};
  result.range = MakeCpuMatcher(2)->Match(pair, params, outputs).range;
  return result;
}

Params MakeParams(DisparityRange range, std::string_view preset = "") {
  Params params = PresetParams(preset);
  params.min_disparity = range.min;
  params.num_disparities = range.count;
  return params;
}

// Among the pixels for which is_included(index) holds, the fraction for which predicate(index) holds.
template <class IsIncluded, class Predicate>
double ComputeFraction(const SyntheticScene& scene, const IsIncluded& is_included, const Predicate& predicate) {
  int included_count = 0;
  int true_count = 0;
  for (int i = 0; i < scene.width * scene.height; ++i) {
    included_count += is_included(i) ? 1 : 0;
    true_count += is_included(i) && predicate(i) ? 1 : 0;
  }
  EXPECT_GT(included_count, 50);
  return static_cast<double>(true_count) / included_count;
}

// The fraction of the non-occluded pixels in the first `column_count` columns whose error is at most `tolerance_px`.
double ComputeCorrectFraction(const SyntheticScene& scene, const MatchResult& result, float tolerance_px = 1,
                              int column_count = kMaxImageSide) {
  return ComputeFraction(
      scene, [&](int i) { return scene.visible[i] != 0 && i % scene.width < column_count; },
      [&](int i) { return std::abs(result.disparity[i] - scene.disparity[i]) <= tolerance_px; });
}

bool AreBitIdentical(const std::vector<float>& a, const std::vector<float>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

TEST(Matcher, MatchesGroundTruthForAnyRange) {
  for (const char* preset : {"balanced", "fast", "accurate"}) {
    for (const DisparityRange range : {DisparityRange{0, 13}, {0, 64}, {-37, 90}, {-70, 50}, {21, 150}}) {
      const SyntheticScene scene =
          RenderSyntheticScene({.width = 611, .height = 403, .range = range, .noise_stddev = 1});
      Params params = MakeParams(range, preset);
      // The correlation test also invalidates a few pixels around each occlusion.
      EXPECT_GT(ComputeCorrectFraction(scene, MatchPair(scene.Pair(), params)), 0.85) << preset << " " << range.min;
      params.min_correlation = 0;
      EXPECT_GT(ComputeCorrectFraction(scene, MatchPair(scene.Pair(), params)), 0.9) << preset << " " << range.min;
    }
  }
}

// The image is tall so that the ground's disparity changes by less than one pixel per row.
TEST(Matcher, SupportsMaximumDisparityCount) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 2000, .height = 2800, .range = {-200, 1024}});
  EXPECT_GT(ComputeCorrectFraction(scene, MatchPair(scene.Pair(), MakeParams({-200, 1024}))), 0.85);
}

TEST(Matcher, IsSubpixelAccurateAndMatchesLeftBorder) {
  const SyntheticScene scene = RenderSyntheticScene({});
  const MatchResult result = MatchPair(scene.Pair(), MakeParams({0, 128}));
  EXPECT_GT(ComputeCorrectFraction(scene, result, 0.25), 0.7);  // Integer disparities would give 0.5.
  EXPECT_GT(ComputeCorrectFraction(scene, result, 1, 64), 0.93);
}

TEST(Matcher, OccludedPixelsAreUnknownUnlessFillHolesIsSet) {
  const SyntheticScene scene = RenderSyntheticScene({});
  Params params = MakeParams({0, 64});
  const MatchResult sparse = MatchPair(scene.Pair(), params);
  params.fill_holes = true;
  const MatchResult dense = MatchPair(scene.Pair(), params);
  const auto is_occluded = [&](int i) { return scene.visible[i] == 0; };
  EXPECT_GT(ComputeFraction(scene, is_occluded, [&](int i) { return std::isnan(sparse.disparity[i]); }), 0.8);
  EXPECT_GT(
      ComputeFraction(scene, is_occluded, [&](int i) { return std::abs(dense.disparity[i] - scene.disparity[i]) < 3; }),
      0.7);
  EXPECT_EQ(sparse.confidence, dense.confidence);
  for (size_t i = 0; i < dense.disparity.size(); ++i) {
    ASSERT_TRUE(dense.disparity[i] >= 0 && dense.disparity[i] <= 63);
    ASSERT_EQ(sparse.confidence[i] == 0, std::isnan(sparse.disparity[i]));
    ASSERT_TRUE(sparse.confidence[i] == 0 || sparse.disparity[i] == dense.disparity[i]);
  }
}

TEST(Matcher, LowConfidenceHasHigherErrorRate) {
  const SyntheticScene scene = RenderSyntheticScene({.noise_stddev = 10});
  const MatchResult result = MatchPair(scene.Pair(), MakeParams({0, 64}));
  const auto compute_error_rate = [&](int min_confidence, int end_confidence) {
    return ComputeFraction(
        scene, [&](int i) { return result.confidence[i] >= min_confidence && result.confidence[i] < end_confidence; },
        [&](int i) { return std::abs(result.disparity[i] - scene.disparity[i]) > 1; });
  };
  EXPECT_GT(compute_error_rate(1, 15), 1.5 * compute_error_rate(40, 256));
}

TEST(Matcher, DefaultRangeEqualsSameExplicitRange) {
  for (const int count : {20, 70, 200}) {
    const SyntheticScene scene =
        RenderSyntheticScene({.width = 900, .height = 500, .range = {0, count}, .noise_stddev = 1});
    const MatchResult result = MatchPair(scene.Pair(), {});
    EXPECT_EQ(result.range, (DisparityRange{0, 360}));
    EXPECT_TRUE(AreBitIdentical(result.disparity, MatchPair(scene.Pair(), MakeParams(result.range)).disparity));
  }
}

TEST(Matcher, Mono16AndColorInputEqualMono8) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 200, .height = 100, .range = {0, 32}});
  const MatchResult expected = MatchPair(scene.Pair(), MakeParams({0, 32}));
  for (const int shift : {2, 4, 8}) {
    std::vector<uint16_t> mono16_pixels;
    for (const auto* view : {&scene.left, &scene.right}) {
      for (const int gray : *view) mono16_pixels.push_back(gray << shift);
    }
    const StereoPair pair{{mono16_pixels.data(), 200, 100, 0, PixelFormat::kMono16},
                          {&mono16_pixels[20000], 200, 100, 0, PixelFormat::kMono16}};
    EXPECT_TRUE(AreBitIdentical(MatchPair(pair, MakeParams({0, 32})).disparity, expected.disparity)) << shift;
  }
  std::vector<uint8_t> bgr_pixels;
  for (const auto* view : {&scene.left, &scene.right}) {
    for (const uint8_t gray : *view) bgr_pixels.insert(bgr_pixels.end(), 3, gray);
  }
  const StereoPair pair{{bgr_pixels.data(), 200, 100, 0, PixelFormat::kBgr8},
                        {&bgr_pixels[60000], 200, 100, 0, PixelFormat::kBgr8}};
  EXPECT_TRUE(AreBitIdentical(MatchPair(pair, MakeParams({0, 32})).disparity, expected.disparity));
}

TEST(Matcher, SeparateMatchersRunConcurrently) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 300, .height = 200});
  const MatchResult expected = MatchPair(scene.Pair(), {});
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back(
        [&] { EXPECT_TRUE(AreBitIdentical(MatchPair(scene.Pair(), {}).disparity, expected.disparity)); });
  }
}

TEST(Matcher, MemoryHeldIsAtMostMemoryNeeded) {
  const auto matcher = MakeCpuMatcher(2);
  const SyntheticScene scene = RenderSyntheticScene({});
  std::vector<int16_t> disparity(scene.left.size());
  for (const Params& params : {Params{}, MakeParams({0, 64}), MakeParams({0, 300}, "fast")}) {
    matcher->ReleaseMemory();
    EXPECT_EQ(matcher->MemoryHeld().host_bytes, 0);
    matcher->Match(scene.Pair(), params, {{disparity.data(), scene.width, scene.height, 0, PixelFormat::kFixed16}});
    EXPECT_THAT(matcher->MemoryHeld().host_bytes,
                AllOf(testing::Gt(0), testing::Le(matcher->MemoryNeeded(scene.Pair(), params).host_bytes)));
  }
  const auto estimate_bytes = [&](int width, int height, int count) {
    const ImageView view{nullptr, width, height};
    return matcher->MemoryNeeded({view, view}, MakeParams({0, count})).host_bytes;
  };
  EXPECT_LT(estimate_bytes(1920, 1080, 256), 150e6);
  EXPECT_LT(estimate_bytes(3840, 2160, 512), 600e6);
}

TEST(Matcher, ValidationErrorsNameFieldValueAndRule) {
  const std::vector<uint8_t> pixels(64);
  const ImageView valid_view{pixels.data(), 4, 4};
  const auto expect_rejection = [&](const ImageView& right, const Params& params, const char* message) {
    EXPECT_THAT([&] { MatchPair({valid_view, right}, params); }, ThrowsMessage<InvalidArgument>(HasSubstr(message)));
  };
  expect_rejection({pixels.data(), 5, 4}, {}, "right.width is 5, but must be the left view's, 4");
  expect_rejection({pixels.data(), 4, 0}, {}, "right.height is 0, but must be from 1 to 16384");
  expect_rejection({pixels.data(), 4, 4, 3}, {}, "right.stride is 3, but must be 0 or at least the row size, 4 bytes");
  expect_rejection({pixels.data(), 4, 4, 0, PixelFormat::kBgr8}, {}, "right.format is BGR8, but must be MONO8");
  expect_rejection({nullptr, 4, 4}, {}, "right.data is null");
  expect_rejection(valid_view, MakeParams({0, 1025}), "params.num_disparities is 1025, but must be from 1 to 1024");
  expect_rejection(valid_view, {.band_labels = 24}, "params.band_labels is 24, but must be 8, 16, 32 or 64");
  expect_rejection(valid_view, {.left_right_tolerance_px = NAN}, "params.left_right_tolerance_px is nan");
}

}  // namespace
}  // namespace stereobp
