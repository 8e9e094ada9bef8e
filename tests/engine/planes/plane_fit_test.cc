#include "engine/planes/plane_fit.h"

#include <gtest/gtest.h>

namespace stereobp::planes {
namespace {

TEST(PlaneFit, IgnoresOutliers) {
  const Plane expected{0.25, -0.5, 40};
  Samples samples;
  samples.count = samples.reliable_count = 64;
  for (int i = 0; i < 64; ++i) {
    samples.x[i] = i % 8 * 3;
    samples.y[i] = i / 8 * 3;  // NOLINT(bugprone-integer-division)
    samples.disparity[i] = i % 5 == 0 ? 3 : expected.GetDisparity(samples.x[i], samples.y[i]);
    samples.weight[i] = 1;
  }
  Random random(1, 2, 3);
  const Plane fitted = FitPlaneRobustly(GetKernels(SelectSimdTarget()), samples, {}, 10, 10, random);
  EXPECT_NEAR(fitted.slope_x, expected.slope_x, 1e-3);
  EXPECT_NEAR(fitted.slope_y, expected.slope_y, 1e-3);
  EXPECT_NEAR(fitted.offset, expected.offset, 1e-2);
}

}  // namespace
}  // namespace stereobp::planes
