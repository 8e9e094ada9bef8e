#include "client/cli/files/visualization.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "tests/client/cli/float_rows.h"

namespace stereobp::cli {
namespace {

// Classifies the first three pixels as r (red), b (blue) or k (black).
std::string ClassifyHues(const Image& image) {
  std::string hues;
  for (size_t x = 0; x < 3; ++x) {
    const uint8_t* rgb = image.Row(0) + 3 * x;
    hues += rgb[0] + rgb[1] + rgb[2] == 0 ? 'k' : rgb[0] > rgb[2] ? 'r' : 'b';
  }
  return hues;
}

TEST(Visualization, RunsFromBlueToRedWithBlackForUnknown) {
  EXPECT_EQ(ClassifyHues(VisualizeDisparity(MakeFloatRow({-8, 7, kUnknownDisparity}), {-8, 16})), "brk");
  EXPECT_EQ(ClassifyHues(VisualizeErrors(MakeFloatRow({1, 1.01F, kUnknownDisparity}))), "brk");
}

TEST(Visualization, ColorRangeIgnoresOutliersAndUnknownPixels) {
  std::vector<float> values(1000, 9.5F);
  values[0] = -200;
  values[1] = 400;
  std::fill_n(values.begin() + 100, 100, 30.5F);
  std::fill_n(values.begin() + 200, 100, kUnknownDisparity);
  const DisparityRange range = FitColorRange(MakeFloatImage({100, 10}, values)).value();
  EXPECT_EQ(range.min, 8);
  EXPECT_EQ(range.min + range.count - 1, 32);
  EXPECT_FALSE(FitColorRange(MakeFloatRow({kUnknownDisparity})).has_value());
}

}  // namespace
}  // namespace stereobp::cli
