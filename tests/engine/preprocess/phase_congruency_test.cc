// Tests phase congruency on steps, noise and a sinusoid.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "tests/engine/preprocess/gray_images.h"

namespace stereobp::test {
namespace {

// Next to a unit step, the bands' even responses are 0.1016, 0.0439, 0.0211 and 0.0105, and their odd responses are
// 0.1660, 0.1606, 0.1593 and 0.1590. Their vector sum has length 0.6688, the amplitudes sum to 0.6812, and the sine
// terms sum to 0.1080.
TEST(PhaseCongruency, MatchesAnalyticValueAtStepOfAnyContrast) {
  for (const double height : {3.0, 30.0, -150.0}) {
    SCOPED_TRACE(height);
    const Image step = RenderGrayImage(200, 5, [=](int x, int) { return x < 100 ? 200 : 200 + height; });
    const Image edges = ApplyEdgeFilter(step, EdgeFilter::kPhaseCongruency);
    EXPECT_THAT(FindEdgeColumns(edges, 2), testing::ElementsAre(97, 98, 99, 100, 101, 102));
    EXPECT_NEAR(1.0 * edges.Row<uint16_t>(2)[100] / kWhite, (0.6688 - 0.1080) / 0.6812, 0.01);
  }
}

TEST(PhaseCongruency, DetectsStepAndIgnoresNoise) {
  std::mt19937 random(1);
  const Image noisy_step =
      RenderGrayImage(100, 150, [&](int, int y) { return 100 + static_cast<int>(random() % 9) + (y >= 90 ? 30 : 0); });
  const Image edges = ApplyEdgeFilter(noisy_step, EdgeFilter::kPhaseCongruency);
  EXPECT_EQ(FindEdgeColumns(edges, 90).size(), 100);
  for (int y = 0; y < 70; ++y) EXPECT_THAT(FindEdgeColumns(edges, y), testing::IsEmpty());
}

TEST(PhaseCongruency, IgnoresSinusoid) {
  const Image sinusoid =
      RenderGrayImage(200, 1, [](int x, int) { return 128 + 100 * std::cos(x * std::numbers::pi / 4); });
  const Image edges = ApplyEdgeFilter(sinusoid, EdgeFilter::kPhaseCongruency);
  for (int x = 60; x < 140; ++x) EXPECT_EQ(edges.Row<uint16_t>(0)[x], 0);
}

}  // namespace
}  // namespace stereobp::test
