#include "client/cli/eval/sgbm.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "stereobp/synthetic.h"
#include "tests/client/cli/float_rows.h"

namespace stereobp::cli {
namespace {

TEST(Sgbm, FillsHolesWithTheSmallerAdjacentDisparity) {
  constexpr float kHole = kUnknownDisparity;
  EXPECT_THAT(CopyFloats(FillHoles(MakeFloatRow({kHole, 9, 9, kHole, kHole, kHole, 4, kHole, kHole}))),
              testing::ElementsAre(9, 9, 9, 4, 4, 4, 4, 4, 4));
}

TEST(Sgbm, PaddingRemovesTheUnmatchedLeftBorder) {
  SyntheticScene scene = RenderSyntheticScene({.width = 160, .height = 100, .range = {0, 32}});
  for (size_t i = 0; i < scene.disparity.size(); ++i) {
    if (scene.visible[i] == 0) scene.disparity[i] = kUnknownDisparity;
  }
  const Image ground_truth = MakeFloatImage({scene.width, scene.height}, scene.disparity);
  const auto compute_bad_percent = [&](const SgbmSettings& settings) {
    Sgbm sgbm(scene.Pair(), 32, settings);
    sgbm.ComputeDisparity();
    return ComputeBadPercent(sgbm.GetDisparity(), ground_truth, {.pixels = 2});
  };
  EXPECT_LT(compute_bad_percent(GetTunedSgbmSettings(SceneKind::kMiddlebury)), 12);
  EXPECT_GT(compute_bad_percent(kFastestSgbm), 15);
}

}  // namespace
}  // namespace stereobp::cli
