#include "stereobp/synthetic.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "stereobp/errors.h"

namespace stereobp {
namespace {

// Returns the mean absolute difference between the left view and the right view warped by the ground truth plus
// `offset`, over either the visible or the occluded pixels.
double ComputeWarpResidual(const SyntheticScene& scene, bool visible, double offset) {
  double sum = 0;
  int count = 0;
  for (size_t i = 0; i < scene.left.size(); ++i) {
    const size_t x = i % scene.width;
    const double right_x = static_cast<double>(x) - scene.disparity[i] - offset;
    if ((scene.visible[i] != 0) != visible || right_x < 0 || right_x >= scene.width - 1) continue;
    const uint8_t* right = &scene.right[i - x + static_cast<size_t>(right_x)];
    sum += std::abs(scene.left[i] - std::lerp(right[0], right[1], right_x - std::floor(right_x)));
    ++count;
  }
  return sum / count;
}

TEST(Synthetic, ViewsMatchAtGroundTruthOnlyWhereVisible) {
  for (const int min : {0, -40}) {
    const SyntheticScene scene = RenderSyntheticScene({.width = 320, .height = 200, .range = {min, 48}});
    const double residual = ComputeWarpResidual(scene, true, 0);
    EXPECT_LT(residual, 1.5);
    EXPECT_GT(ComputeWarpResidual(scene, true, 0.25), 1.2 * residual);
    EXPECT_GT(ComputeWarpResidual(scene, true, -0.25), 1.2 * residual);
    EXPECT_GT(ComputeWarpResidual(scene, false, 0), 20);
  }
}

TEST(Synthetic, GroundTruthIsInRangeAtAnySize) {
  std::mt19937 random(5);
  const auto draw_integer = [&](int min, int max) { return std::uniform_int_distribution(min, max)(random); };
  for (uint32_t seed = 0; seed < 200; ++seed) {
    const int max_size = seed % 4 == 0 ? 2 : 60;
    const DisparityRange range = {draw_integer(-1024, 1023), draw_integer(1, seed % 2 == 0 ? 3 : 1024)};
    const SyntheticScene scene = RenderSyntheticScene({.width = draw_integer(1, max_size),
                                                       .height = draw_integer(1, max_size),
                                                       .range = range,
                                                       .seed = seed,
                                                       .frame = draw_integer(0, 999)});
    const auto [min, max] = std::ranges::minmax(scene.disparity);
    EXPECT_GE(min, range.min) << seed;
    EXPECT_LE(max, range.min + range.count - 1) << seed;
  }
}

TEST(Synthetic, SeedChangesMostPixelsAndFrameChangesFew) {
  const auto compute_changed_fraction = [](const SyntheticScene& a, const SyntheticScene& b) {
    double changed_count = 0;
    for (size_t i = 0; i < a.left.size(); ++i) changed_count += std::abs(a.left[i] - b.left[i]) > 8 ? 1 : 0;
    return changed_count / static_cast<double>(a.left.size());
  };
  const SyntheticScene scene = RenderSyntheticScene({.width = 200, .height = 100});
  EXPECT_EQ(scene.right, RenderSyntheticScene({.width = 200, .height = 100}).right);
  EXPECT_GT(compute_changed_fraction(scene, RenderSyntheticScene({.width = 200, .height = 100, .seed = 2})), 0.5);
  const double changed_fraction =
      compute_changed_fraction(scene, RenderSyntheticScene({.width = 200, .height = 100, .frame = 1}));
  EXPECT_GT(changed_fraction, 0);
  EXPECT_LT(changed_fraction, 0.1);
}

TEST(Synthetic, RandomScenesMatchBestAtTheirGroundTruth) {
  std::array<double, 3> residuals = {};
  int out_of_range_count = 0;
  for (uint32_t seed = 0; seed < 12; ++seed) {
    const SyntheticScene scene =
        RenderSyntheticScene({.width = 160, .height = 100, .range = {-4, 32}, .seed = seed, .randomize = true});
    for (int i = 0; i < 3; ++i) residuals[i] += ComputeWarpResidual(scene, true, 0.4 * (i - 1));
    out_of_range_count +=
        std::ranges::count_if(scene.disparity, [](float value) { return !(value >= -4 && value <= 27); });
  }
  EXPECT_LT(residuals[1], 0.97 * std::min(residuals[0], residuals[2]));
  EXPECT_LT(out_of_range_count, 12 * 160 * 100 / 20);
  EXPECT_EQ(RenderSyntheticScene({.width = 1, .height = 1, .range = {0, 1}, .randomize = true}).left.size(), 1);
}

TEST(Synthetic, NoiseHasTheRequestedStandardDeviation) {
  const SyntheticScene clean = RenderSyntheticScene({.width = 200, .height = 100});
  const SyntheticScene noisy = RenderSyntheticScene({.width = 200, .height = 100, .noise_stddev = 5});
  double sum_of_squares = 0;
  for (size_t i = 0; i < clean.left.size(); ++i) sum_of_squares += std::pow(noisy.left[i] - clean.left[i], 2);
  EXPECT_NEAR(std::sqrt(sum_of_squares / static_cast<double>(clean.left.size())), 5, 0.15);
  EXPECT_EQ(clean.disparity, noisy.disparity);
}

TEST(Synthetic, RejectsOptionsOutOfBounds) {
  EXPECT_THROW(RenderSyntheticScene({.width = 0}), InvalidArgument);
  EXPECT_THROW(RenderSyntheticScene({.range = {0, 0}}), InvalidArgument);
  EXPECT_THROW(RenderSyntheticScene({.noise_stddev = NAN}), InvalidArgument);
}

}  // namespace
}  // namespace stereobp
