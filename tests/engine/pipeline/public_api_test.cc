// From a calibration and two images to depth, as a library user writes it: with stereobp/pipeline.h and no other header
// of the project.
#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "stereobp/pipeline.h"

namespace {

TEST(PublicApi, ComputesDepthFromACalibrationAndTwoViews) {
  // A fronto-parallel plane of noise, at a disparity of 10 px.
  constexpr int kWidth = 160;
  constexpr int kHeight = 80;
  constexpr int kDisparity = 10;
  constexpr size_t kStride = kWidth + kDisparity;
  std::mt19937 random(1);
  std::vector<uint8_t> noise(kStride * kHeight);
  for (uint8_t& value : noise) value = static_cast<uint8_t>(random());
  const stereobp::ImageView left{noise.data(), kWidth, kHeight, kStride};
  const stereobp::ImageView right{noise.data() + kDisparity, kWidth, kHeight, kStride};

  // One rig in two forms: as rectified cameras, and as raw cameras that need rectification maps.
  const stereobp::RawCamera camera{.intrinsics = {200, 200, 79.5, 39.5}};
  const stereobp::Calibration rectified{.rectified = stereobp::RectifiedRig{.focal_px = 200, .baseline_m = 0.1}};
  const stereobp::Calibration raw{
      .left = camera, .right = camera, .right_from_left = stereobp::Pose{.translation_m = {-0.1, 0, 0}}};

  for (const stereobp::Calibration& calibration : {rectified, raw}) {
    const std::unique_ptr<stereobp::Matcher> matcher = stereobp::MakeCpuMatcher();
    const stereobp::FrameRequest request{.left = MakeInputImage(left),
                                         .right = MakeInputImage(right),
                                         .calibration = calibration,
                                         .outputs = {.depth_m = true}};
    const stereobp::PipelineResult result = ProcessFrame(request, stereobp::PresetParams("balanced"), *matcher);

    EXPECT_TRUE(result.diagnostics.empty());
    ASSERT_TRUE(result.depth_m);
    EXPECT_EQ(result.depth_m->size(), left.size());
    EXPECT_NEAR(result.depth_m->Row<float>(kHeight / 2)[kWidth / 2], 200 * 0.1 / kDisparity, 0.05);
    EXPECT_DOUBLE_EQ(result.geometry.value().baseline_m, 0.1);
  }
}

}  // namespace
