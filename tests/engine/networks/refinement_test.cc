// The refinement network's shared arithmetic, against values worked out by hand, and its effect on held-out scenes.
#include <gmock/gmock.h>

#include <cmath>

#include "engine/networks/refinement/candidate_selection.h"
#include "stereobp/synthetic.h"

namespace stereobp::refinement {
namespace {

TEST(Refinement, LogarithmAndExponentialAreExactAtPowersOfTwo) {
  EXPECT_EQ(ComputeLog(1), 0);
  EXPECT_EQ(ComputeLog(0.25F), -16);
  EXPECT_EQ(ComputeLog(96), 52);  // Halfway between 64 and 128.
  EXPECT_EQ(ComputeExp(-48), 0.125F);
  EXPECT_EQ(ComputeExp(24), 3);
  EXPECT_EQ(CompressSigned(0), 64);
  EXPECT_EQ(CompressSigned(-14), 64 - 24);
}

// The receiving node has no weight. The samples are the 3x3 nodes that end one node to its left and one above it.
TEST(Refinement, PlaneFilterExtrapolatesAnExactPlane) {
  const auto get_value = [](int x, int y) { return 800 + 7 * x - 12 * y; };
  const int32_t controls = MakeQuad(127, 0, 0, 0);
  Moments totals = {};
  for (int y = -3; y < 0; ++y) {
    RowMoments row = {};
    for (int x = -3; x < 0; ++x)
      row = PassAlongRow(AddMoments(row, MakeSampleMoments(controls, get_value(x, y))), 0.9F, -1);
    totals = PassAlongColumn(AddMoments(totals, row), 0.8F, -1);
  }
  const PlaneFit fit = FitPlane(totals, controls, 0, 16000);
  EXPECT_EQ(GetPlaneValue(fit.plane), 800);
  EXPECT_EQ(GetSlopeX(fit.plane), 7);
  EXPECT_EQ(GetSlopeY(fit.plane), -12);
  EXPECT_EQ(GetPlaneValue(FitPlane(totals, controls, 0, 640).plane), 640);
}

TEST(Refinement, SelectionTakesTheHighestScoreAndKeepsUnreliablePixelsUnreliable) {
  const auto select_candidate = [](int cell, int plane_score, int solver_score, int value_mask = -1) {
    Selection selection(cell, 0);
    selection.ConsiderPlane({500, 32, -16, 0, Narrow(plane_score), 0, 0, 0}, 3, -1);
    return selection.Finish({Narrow(solver_score), 0, 0, 0}, 0, {1000, value_mask, 0});
  };
  // The plane's value is 500 + (32 * 1.5 + 16 * 0.5) / 4.
  EXPECT_THAT(select_candidate(100, kScoreScale, 0), testing::FieldsAre(514, 16));
  EXPECT_THAT(select_candidate(100, kScoreScale, 0, -kDisparityScale), testing::FieldsAre(512, 16));
  EXPECT_THAT(select_candidate(100, kScoreScale, 3 * kScoreScale), testing::FieldsAre(100, 48));
  EXPECT_THAT(select_candidate(100, -2, -1), testing::FieldsAre(100 | kUnreliable, 0));
  EXPECT_EQ(select_candidate(100 | kUnreliable, 8 * kScoreScale, -999).cell, 514 | kUnreliable);
}

// Training uses seeds below 100,000.
TEST(Refinement, ReducesErrorsAndPredictsThemOnHeldOutScenes) {
  const std::unique_ptr<Matcher> matcher = MakeCpuMatcher(2);
  std::array<int, 2> error_counts = {};      // Without and with the network.
  std::array<int, 2> confident_counts = {};  // Correct and wrong pixels with odds of at least 20.
  for (uint32_t seed = 100'000; seed < 100'008; ++seed) {
    const SyntheticScene scene =
        RenderSyntheticScene({.width = 320, .height = 200, .range = {0, 32}, .seed = seed, .randomize = true});
    Image disparity(scene.Pair().Size(), PixelFormat::kFloat32);
    Image confidence(scene.Pair().Size(), PixelFormat::kMono8);
    for (const bool refines : {false, true}) {
      matcher->Match(scene.Pair(), {.num_disparities = 48, .fill_holes = true, .refinement_network = refines},
                     {disparity.mutable_view(), confidence.mutable_view()});
      for (size_t i = 0; i < scene.visible.size(); ++i) {
        if (scene.visible[i] == 0) continue;
        const int is_wrong = std::abs(disparity.Row<float>(0)[i] - scene.disparity[i]) > 1 ? 1 : 0;
        error_counts[refines ? 1 : 0] += is_wrong;
        if (refines && confidence.Row(0)[i] > 96) ++confident_counts[is_wrong];
      }
    }
  }
  EXPECT_LT(error_counts[1], 0.85 * error_counts[0]);
  EXPECT_GT(confident_counts[0], 8 * 320 * 200 / 3);
  EXPECT_GT(confident_counts[0], 20 * confident_counts[1]);
}

}  // namespace
}  // namespace stereobp::refinement
