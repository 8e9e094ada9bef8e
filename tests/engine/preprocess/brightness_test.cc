// Tests brightness compensation against precomputed values.
#include "engine/preprocess/brightness.h"

#include <gmock/gmock.h>

#include "tests/engine/preprocess/gray_images.h"

namespace stereobp::test {
namespace {

void CompensateImages(Image& left, Image& right) {
  preprocess::CompensateBrightness(GetGrayView(left), GetGrayView(right), HostContextFixture(0).context());
}

TEST(Brightness, AdjustsOnlyLowerContrastView) {
  const Image original_bright = RenderGrayImage(4, 1, [](int x, int) { return 40 + 40 * x; });
  for (const bool dark_is_left : {false, true}) {
    Image bright = original_bright;
    Image dark = RenderGrayImage(4, 1, [](int x, int) { return 35 - 10 * x; });
    CompensateImages(dark_is_left ? dark : bright, dark_is_left ? bright : dark);
    EXPECT_EQ(GetPixels(bright), GetPixels(original_bright));
    EXPECT_THAT(GetPixels(dark), testing::ElementsAre(160 * 256, 120 * 256, 80 * 256, 40 * 256));
  }
}

TEST(Brightness, SaturatesAtMaximumAndOnlyOffsetsUniformView) {
  Image reference = RenderGrayImage(4, 1, [](int x, int) { return x < 2 ? 50 : 250; });  // Mean 150, stddev 100.
  Image impulse = RenderGrayImage(4, 1, [](int x, int) { return x < 3 ? 0 : 4; });       // Mean 1, stddev sqrt(3).
  CompensateImages(reference, impulse);
  EXPECT_THAT(GetPixels(impulse), testing::ElementsAre(23620, 23620, 23620, 65535));
  Image uniform = RenderGrayImage(4, 1, [](int, int) { return 7; });
  CompensateImages(reference, uniform);
  EXPECT_THAT(GetPixels(uniform), testing::Each(150 * 256));
}

}  // namespace
}  // namespace stereobp::test
