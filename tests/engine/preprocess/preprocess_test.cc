// Tests the properties that the host edge filters have in common.
#include "engine/preprocess/preprocess.h"

#include <gtest/gtest.h>

#include "stereobp/synthetic.h"
#include "tests/engine/preprocess/gray_images.h"

namespace stereobp::test {
namespace {

TEST(DetectEdges, ResultIsIndependentOfThreadCountAtAnyImageSize) {
  for (const auto& [width, height] : {std::pair{1, 1}, {2, 40}, {40, 1}, {97, 61}}) {
    const SyntheticScene scene = RenderSyntheticScene({.width = width, .height = height, .range = {0, 8}});
    const Image image = RenderGrayImage(width, height, [&](int x, int y) { return scene.left[y * scene.width + x]; });
    for (const EdgeFilter filter : {EdgeFilter::kCanny, EdgeFilter::kPhaseCongruency}) {
      EXPECT_EQ(GetPixels(ApplyEdgeFilter(image, filter, 3)), GetPixels(ApplyEdgeFilter(image, filter, 1)));
    }
  }
}

}  // namespace
}  // namespace stereobp::test
