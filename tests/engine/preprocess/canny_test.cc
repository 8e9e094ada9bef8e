// Tests the Canny detector on images with known edges.
//
// A step of height h has a gradient of 5 * h / 8, so the default thresholds of 5 and 12 correspond to steps of 8
// and 19.2.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/engine/preprocess/gray_images.h"

namespace stereobp::test {
namespace {

TEST(Canny, DetectsStepAboveHighThresholdAsSingleColumn) {
  const auto render_step = [](double height) {
    return RenderGrayImage(20, 9, [=](int x, int) { return x < 10 ? 50 : 50 + height; });
  };
  EXPECT_THAT(GetPixels(ApplyEdgeFilter(render_step(19), EdgeFilter::kCanny)), testing::Each(0));
  const Image edges = ApplyEdgeFilter(render_step(19.5), EdgeFilter::kCanny);
  for (int y = 0; y < 9; ++y) EXPECT_THAT(FindEdgeColumns(edges, y), testing::ElementsAre(9));
  EXPECT_EQ(edges.Row<uint16_t>(4)[9], kWhite);
}

TEST(Canny, HysteresisExtendsEdgeToLowThreshold) {
  // The step at x = 10 starts at a height of 30.25 and decreases by 0.5 per row, so it is below 8 after row 44. The
  // step at x = 20 has a height of 15 and never reaches the high threshold.
  const Image image = RenderGrayImage(30, 56, [](int x, int y) {
    const double half_step = (30.25 - 0.5 * y) / 2;
    return x < 10 ? 100 - half_step : x < 20 ? 100 + half_step : 115 + half_step;
  });
  const Image edges = ApplyEdgeFilter(image, EdgeFilter::kCanny);
  for (int y = 0; y <= 44; ++y) {
    EXPECT_THAT(FindEdgeColumns(edges, y), testing::ElementsAre(testing::AnyOf(9, 10))) << "row " << y;
  }
  for (int y = 45; y < 56; ++y) EXPECT_THAT(FindEdgeColumns(edges, y), testing::IsEmpty()) << "row " << y;
}

TEST(Canny, DetectsThinClosedContourOfDisk) {
  const Image disk = RenderGrayImage(41, 41, [](int x, int y) { return std::hypot(x - 20, y - 20) < 12.5 ? 200 : 60; });
  const Image edges = ApplyEdgeFilter(disk, EdgeFilter::kCanny);
  for (int y = 0; y < 41; ++y) {
    for (const int x : FindEdgeColumns(edges, y)) EXPECT_NEAR(std::hypot(x - 20, y - 20), 12.5, 1);
  }
  for (int y = 9; y <= 31; ++y) EXPECT_GE(FindEdgeColumns(edges, y).size(), 2) << "row " << y;
}

}  // namespace
}  // namespace stereobp::test
