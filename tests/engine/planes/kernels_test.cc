#include "engine/planes/kernels.h"

#include <gmock/gmock.h>

#include "engine/planes/boundaries.h"
#include "engine/planes/particles.h"

namespace stereobp::planes {
namespace {

TEST(PlaneKernels, SmoothnessCostIsTruncatedSumOfDisparityAndSlopeDifferences) {
  const Params params{
      .plane_boundary_weight = 2, .plane_normal_weight = 10, .plane_smoothness_cap = 8, .plane_occlusion_relief = 0.5};
  Particles first;
  first.AddPlane({0, 0, 20});
  Particles second;
  for (const Plane plane : {Plane{0, 0, 20}, {0, 0, 21}, {0.2, 0, 19}, {0, 0.25, 20}, {0, 0, 50}})
    second.AddPlane(plane);
  for (const SimdTarget target : GetSupportedSimdTargets()) {
    SCOPED_TRACE(GetSimdTargetName(target));
    // A vertical boundary at column 5. With zero contrast, its weight is 1.3 * length.
    Boundary boundary{.length = 10, .mean_x = 5, .covariance_yy = 4};
    std::vector<float> costs(5);
    GetKernels(target).compute_smoothness_costs(params, boundary, first, second, costs);
    EXPECT_THAT(costs,
                testing::Pointwise(testing::FloatNear(1e-3), {0.0F, 13 * 2.0F, 13 * 2.0F, 13 * 3.5F, 13 * 8.0F}));
    boundary.occlusion_fraction = 1;
    GetKernels(target).compute_smoothness_costs(params, boundary, first, second, costs);
    EXPECT_NEAR(costs[4], 13 * 4, 1e-3);
  }
}

}  // namespace
}  // namespace stereobp::planes
