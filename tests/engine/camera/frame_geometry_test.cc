#include "tests/engine/camera/plane_scene.h"

namespace stereobp::test {
namespace {

TEST(FrameGeometry, RegionAndDownscalePreserveTheProjection) {
  const double full_cx_px = RunPipeline(GetPinholeFrame()).geometry->intrinsics->cx_px;
  TestFrame frame = GetPinholeFrame();
  frame.region = {.x_px = 101, .y_px = 77, .width_px = 150, .height_px = 90};
  for (const auto& [downscale, expected_width, expected_x] : {std::tuple{1, 150, 101}, {2, 76, 100}}) {
    frame.downscale = downscale;
    const PipelineResult result = RunPipeline(frame);
    ExpectPlaneIsReconstructed(result, 0.95);
    EXPECT_EQ(result.disparity->width(), expected_width);
    EXPECT_EQ(result.geometry->region_x_px, expected_x);
    EXPECT_NEAR(expected_x + (result.geometry->intrinsics->cx_px + 0.5) * downscale - 0.5, full_cx_px, 1e-9);
  }
}

TEST(FrameGeometry, InvalidRegionOrDownscaleIsRejected) {
  const auto expect_error = [](uint32_t downscale, std::optional<PixelRegion> region, const std::string& expected) {
    TestFrame frame = GetPinholeFrame();
    frame.downscale = downscale;
    frame.region = region;
    EXPECT_THAT([&] { RunPipeline(frame); }, testing::ThrowsMessage<InvalidArgument>(testing::StartsWith(expected)));
  };
  expect_error(17, std::nullopt, "downscale is 17");
  expect_error(1, PixelRegion{}, "region.width_px is 0");
  expect_error(1, PixelRegion{.x_px = ~0U}, "region.x_px is 4294967295");
}

}  // namespace
}  // namespace stereobp::test
