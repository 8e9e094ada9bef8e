// The views, the ignore mask and the color image are rectified as OpenCV rectifies them.
#include "tests/engine/camera/plane_scene.h"

namespace stereobp::test {
namespace {

// A frame with the rectification that OpenCV computes when it keeps every raw pixel, with one principal point per view.
struct OpenCvRectification {
  OpenCvRectification() {
    const auto [left, right] = MakeTestRig();
    std::array<cv::Matx33d, 2> rotations;
    std::array<cv::Matx34d, 2> projections;
    cv::stereoRectify(left.matrix, left.distortion, right.matrix, right.distortion, kViewSize, right.camera_from_left,
                      -(right.camera_from_left * right.position_m), rotations[0], rotations[1], projections[0],
                      projections[1], cv::noArray(), 0, 1);
    cv::initUndistortRectifyMap(left.matrix, left.distortion, rotations[0], projections[0], kViewSize, CV_32F, raw_x,
                                raw_y);
    frame.calibration.left->rectified_from_camera = ToVector(rotations[0]);
    frame.calibration.right->rectified_from_camera = ToVector(rotations[1]);
    frame.calibration.right_from_left.reset();
    frame.calibration.rectified = {.focal_px = projections[0](0, 0),
                                   .baseline_m = -projections[1](0, 3) / projections[1](0, 0),
                                   .left_cx_px = projections[0](0, 2),
                                   .right_cx_px = projections[1](0, 2),
                                   .cy_px = projections[0](1, 2)};
    frame.params.num_disparities = 64;
  }

  TestFrame frame = GetPinholeFrame();
  // OpenCV's map for the left view.
  cv::Mat raw_x;
  cv::Mat raw_y;
};

TEST(Rectify, GivenRectificationEqualsOpenCvAndItsGapsAreUnknown) {
  auto [frame, raw_x, raw_y] = OpenCvRectification();
  frame.params.fill_holes = true;
  frame.outputs.rectified_left = true;
  const PipelineResult result = RunPipeline(frame);
  ExpectPlaneIsReconstructed(result, 0.6);
  const cv::Mat outside =
      (raw_x < -0.6) | (raw_y < -0.6) | (raw_x > kViewSize.width - 0.4) | (raw_y > kViewSize.height - 0.4);
  EXPECT_GT(GetNonzeroFraction(outside), 0.05);
  const cv::Mat has_value =
      MakeKnownMask(ToMat(result.disparity)) | MakeKnownMask(ToMat(result.depth_m)) | ToMat(result.rectified_left);
  EXPECT_EQ(GetNonzeroFraction(outside & has_value), 0);
  cv::Mat expected;
  cv::remap(MakeTestRig()[0].RenderPlane(), expected, raw_x, raw_y, cv::INTER_LINEAR);
  const cv::Mat inside = (raw_x > 0) & (raw_y > 0) & (raw_x < kViewSize.width - 1) & (raw_y < kViewSize.height - 1);
  EXPECT_LE(cv::norm(ToMat(result.rectified_left), expected, cv::NORM_INF, inside), 2);
}

TEST(Rectify, IgnoreMaskIsAlignedWithTheRawImage) {
  auto [frame, raw_x, raw_y] = OpenCvRectification();
  const cv::Mat known = MakeKnownMask(ToMat(RunPipeline(frame).depth_m));
  cv::Mat1b mask(kViewSize, 0);
  mask.colRange(250, kViewSize.width) = 1;
  frame.ignore_mask = frame.StoreImage(mask);
  const cv::Mat known_with_mask = MakeKnownMask(ToMat(RunPipeline(frame).depth_m));
  EXPECT_GT(GetNonzeroFraction(known & (raw_x > 250)), 0.1);
  EXPECT_EQ(GetNonzeroFraction(known_with_mask & (raw_x > 250)), 0);
  EXPECT_EQ(GetNonzeroFraction((known_with_mask != known) & (raw_x < 248)), 0);
}

TEST(Rectify, NonMonotonicDistortionProducesNoMirrorImage) {
  TestFrame frame = GetPinholeFrame();
  frame.calibration.left->distortion[0] = -2;  // Monotonic up to a radius of about 0.41 focal lengths.
  frame.outputs.rectified_left = true;
  const cv::Mat view = ToMat(RunPipeline(frame).rectified_left);
  EXPECT_EQ(GetNonzeroFraction(view.colRange(0, 15)), 0);
  EXPECT_EQ(GetNonzeroFraction(view(cv::Rect(110, 70, 100, 100))), 1);
}

TEST(Rectify, PointsHaveTheColorsOfTheRectifiedView) {
  TestFrame frame = GetPinholeFrame();
  frame.outputs.rectified_left = true;
  const cv::Mat gray = ToMat(RunPipeline(frame).rectified_left);
  const auto store_as_green_channel = [&](const TestCamera& camera) {
    cv::Mat bgr;
    cv::merge(std::vector<cv::Mat>{cv::Mat1b(kViewSize, 7), camera.RenderPlane(), cv::Mat1b(kViewSize, 200)}, bgr);
    return frame.StoreImage(bgr, InputFormat::kBgr8);
  };
  frame.left = store_as_green_channel(MakeTestRig()[0]);
  frame.right = store_as_green_channel(MakeTestRig()[1]);
  const PipelineResult result = RunPipeline(frame);
  std::vector<cv::Point> known;
  cv::findNonZero(MakeKnownMask(ToMat(result.depth_m)), known);
  ASSERT_EQ(result.point_cloud->data.size(), 15 * known.size());
  for (size_t i = 0; i < known.size(); ++i) {
    const auto* rgb = reinterpret_cast<const uint8_t*>(&result.point_cloud->data[15 * i + 12]);
    ASSERT_TRUE(rgb[0] == 200 && std::abs(rgb[1] - gray.at<uint8_t>(known[i])) <= 2 && rgb[2] == 7) << known[i];
  }
}

}  // namespace
}  // namespace stereobp::test
