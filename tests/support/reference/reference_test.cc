// Checks the reference against precomputed values and exhaustive search, because the tests of the other back ends
// depend on its correctness.
#include "tests/support/reference/reference.h"

#include <gmock/gmock.h>

#include <bit>
#include <random>

#include "engine/core/pixel_arithmetic.h"

namespace stereobp::reference {
namespace {

using testing::Each;
using testing::ElementsAre;

IntImage MakeImage(int width, std::vector<int> values) {
  IntImage image(width, static_cast<int>(values.size()) / width);
  image.values = std::move(values);
  return image;
}

// The guide has a strong edge between all columns, where the penalty is 0. Each column is therefore a chain, on which
// min-sum belief propagation is exact.
TEST(Reference, ColumnSweepsMinimizeChainEnergy) {
  constexpr int kLabelCount = 4;
  constexpr int kHeight = 6;
  Params params;
  params.jump_penalty = 30;
  params.step_penalty = 10;
  params.floor_bias_percent = 50;
  params.step_penalty_at_edge = params.jump_penalty_at_edge = 0;
  const LevelPlan level = PlanFrame(12, kHeight, params, {0, kLabelCount}).levels[0];
  IntImage stripes(level.width, kHeight);
  Features left{stripes, stripes};
  Features right = left;
  std::mt19937 random(5);
  for (int i = 0; i < level.width * kHeight; ++i) {
    stripes.values[i] = i % 2 * 0xFF00;
    left.census.values[i] = random() % 65536;
    right.census.values[i] = random() % 65536;
  }
  const Solution solution = SolveBanded({level, stripes, left, right, {}, {}});

  for (int x = kLabelCount; x < level.width; ++x) {
    std::array<std::array<int, kLabelCount>, kHeight> min_energies{};
    for (auto& row : min_energies) row.fill(1 << 20);
    for (int labeling = 0; labeling < 1 << (2 * kHeight); ++labeling) {
      const auto get_label = [&](int y) { return labeling >> (2 * y) & 3; };
      int energy = 0;
      for (int y = 0; y < kHeight; ++y) {
        energy += 2 * std::popcount<unsigned>(left.census(x, y) ^ right.census(x - get_label(y), y));
        const int label_change = y == 0 ? 0 : get_label(y) - get_label(y - 1);
        energy += label_change == 0 ? 0 : label_change == 1 ? 5 : label_change == -1 ? 15 : 30;
      }
      for (int y = 0; y < kHeight; ++y) min_energies[y][get_label(y)] = std::min(min_energies[y][get_label(y)], energy);
    }
    for (int y = 0; y < kHeight; ++y) {
      const auto best = std::ranges::min_element(min_energies[y]) - min_energies[y].begin();
      EXPECT_NEAR((solution.map.values[y * level.width + x] & kValueMask), best * kDisparityScale, 8) << x << "," << y;
    }
  }
}

TEST(Reference, ComputesFeaturesOfRamp) {
  IntImage ramp(9, 5);
  for (int i = 0; i < 45; ++i) ramp.values[i] = i % 9 * 3 << 8;
  Features features = ComputeFeatures(ramp, LevelPlan{});
  EXPECT_EQ(features.gradient(4, 2), 128 + 4 * 6);
  EXPECT_EQ(std::popcount<unsigned>(features.census(4, 2)), 6);  // Three taps in each of the two brighter columns.
  EXPECT_EQ(features.census(8, 2), 0);
}

TEST(Reference, BandContainsBothSidesOfDepthDiscontinuity) {
  const LevelPlan level = PlanFrame(200, 16, Params{.band_labels = 16}, {0, 128}).levels[0];
  IntImage coarser_map(100, 8);
  for (int i = 0; i < 800; ++i) coarser_map.values[i] = (i % 100 < 4 ? 5 : 50) * kDisparityScale;
  const std::vector<int> band = SelectBands(coarser_map, level)[0];
  EXPECT_THAT(band, testing::IsSupersetOf({9, 10, 11, 99, 100, 101}));
  for (int slot = 0; slot < 16; ++slot) EXPECT_EQ(band[slot] % 16, slot);
}

TEST(Reference, LeftRightCheckKeepsMatchWithLowerBelief) {
  // Columns 1 and 4 both correspond to right column 1. Column 0 corresponds to a pixel outside the right view.
  IntImage map = MakeImage(6, {16, 0, 0, 0, 48, 0});
  CheckLeftRight(map, MakeImage(6, {0, 30, 0, 0, 20, 0}), LevelPlan{.left_right_tolerance = 16});
  EXPECT_THAT(map.values, ElementsAre(16 | kUnreliable, kUnreliable, 0, 0, 48, 0));
}

TEST(Reference, SpeckleFilterInvalidatesSmallComponents) {
  IntImage map = MakeImage(4, {0, 16, 32, 99,  //
                               kUnreliable, 70, kUnreliable, 99});
  MarkSpeckles(map, 3);
  EXPECT_THAT(map.values,
              ElementsAre(0, 16, 32, 99 | kUnreliable, kUnreliable, 70 | kUnreliable, kUnreliable, 99 | kUnreliable));
}

TEST(Reference, FillsOccludedPixelsWithBackgroundDisparity) {
  IntImage map = MakeImage(
      10, {kUnreliable, 16, kUnreliable, kUnreliable, kUnreliable, kUnreliable, 48, kUnreliable, 0, kUnreliable});
  FillHoles(map);
  EXPECT_THAT(map.values, ElementsAre(16 | kUnreliable, 16, 16 | kUnreliable, 16 | kUnreliable, 16 | kUnreliable,
                                      48 | kUnreliable, 48, 48 | kUnreliable, 0, kUnreliable));
}

TEST(Reference, GuidedMedianPreservesLineWithGuideContrast) {
  const IntImage line = MakeImage(5, {0, 0, 80, 0, 0});
  EXPECT_EQ(ApplyMedian(line, MakeImage(5, {0, 0, 9, 0, 0}), 2, 8).values, line.values);
  EXPECT_THAT(ApplyMedian(line, MakeImage(5, {0, 0, 8, 0, 0}), 2, 8).values, Each(0));
}

}  // namespace
}  // namespace stereobp::reference
