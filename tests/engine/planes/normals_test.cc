#include <gtest/gtest.h>

#include "tests/engine/planes/displets/street.h"

namespace stereobp::test {
namespace {

TEST(Normals, MatchTheRoadTheWallAndTheVan) {
  const Street street({});
  std::vector<float> disparity(street.left.size());
  std::vector<std::array<float, 3>> normals(disparity.size());
  Params params = PresetParams("accurate");
  params.num_disparities = Street::kDisparityCount;
  params.fill_holes = false;
  MakeCpuMatcher(1)->Match(
      {.left = Street::MakeImageView(street.left), .right = Street::MakeImageView(street.right)}, params,
      {.disparity = {disparity.data(), Street::kWidth, Street::kHeight, 0, PixelFormat::kFloat32},
       .normals = MutableImageView{normals.data(), Street::kWidth, Street::kHeight, 0, PixelFormat::kFloat32x3},
       .camera = Street::kCamera});
  const auto expect_normal = [&](int x, int y, const std::array<double, 3>& expected) {
    const auto [nx, ny, nz] = normals[y * Street::kWidth + x];
    EXPECT_GT(nx * expected[0] + ny * expected[1] + nz * expected[2], std::cos(0.2)) << x << ", " << y;
    EXPECT_NEAR(std::hypot(nx, ny, nz), 1, 1e-5);
  };
  expect_normal(200, 160, {0, -1, 0});
  expect_normal(360, 30, {0, 0, -1});
  expect_normal(230, 105, {-std::sin(street.pose.yaw_rad), 0, -std::cos(street.pose.yaw_rad)});
  // A pixel without a disparity has no normal.
  for (size_t i = 0; i < normals.size(); ++i) ASSERT_TRUE(!std::isnan(disparity[i]) || std::isnan(normals[i][2]));
}

}  // namespace
}  // namespace stereobp::test
