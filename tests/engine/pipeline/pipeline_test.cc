// The depth stage, and the handling of every row of kImageOutputs.
#include "tests/support/pipeline_frames.h"

namespace stereobp::test {
namespace {

TestFrame MakeCalibratedFrame() {
  const MatScene scene;
  TestFrame frame = MakeFrame(scene.left, scene.right, 48);
  frame.calibration.rectified = {.focal_px = 1000, .baseline_m = 0.8, .left_cx_px = 160, .right_cx_px = 151};
  return frame;
}

TEST(Pipeline, DepthFollowsTheFormulaAndMillimetersDoNotOverflow) {
  TestFrame frame = MakeCalibratedFrame();
  frame.outputs = {.depth_m = true, .depth_mm = true};
  const PipelineResult result = RunPipeline(frame);
  const cv::Mat1f parallax = ToMat(result.disparity) - 9;
  const cv::Mat1f meters = ToMat(result.depth_m);
  const cv::Mat1w millimeters = ToMat(result.depth_mm);
  // The scene must have pixels beyond infinity, beyond 65535 mm, and within it.
  for (const cv::Mat& mask : std::vector<cv::Mat>{parallax <= 0, meters > 66, meters < 65}) {
    EXPECT_GT(GetNonzeroFraction(mask), 0.01);
  }
  for (int i = 0; i < static_cast<int>(meters.total()); ++i) {
    ASSERT_THAT(meters(i), testing::NanSensitiveFloatEq(parallax(i) > 0 ? 800 / parallax(i) : std::nanf("")));
    ASSERT_NEAR(millimeters(i), meters(i) < 65.535 ? 1000 * meters(i) : 0, 0.51);
  }

  frame.outputs = {.disparity = false, .disparity_format = PixelFormat::kFixed16, .depth_m = true};
  const PipelineResult depth_only = RunPipeline(frame);
  EXPECT_FALSE(depth_only.disparity);
  EXPECT_TRUE(depth_only.depth_m->bytes() == result.depth_m->bytes());
}

TEST(Pipeline, EachOutputIsReturnedOnlyIfSelectedAndIsCropped) {
  TestFrame frame = MakeCalibratedFrame();
  frame.params.plane_iterations = 1;
  frame.region = {.x_px = 100, .y_px = 50, .width_px = 70, .height_px = 30};
  for (const pipeline::ImageOutput& selected : pipeline::kImageOutputs) {
    SCOPED_TRACE(selected.name);
    frame.outputs = {.disparity = false, .point_cloud = true};
    frame.outputs.*selected.selected = true;
    const PipelineResult result = RunPipeline(frame);
    for (const pipeline::ImageOutput& output : pipeline::kImageOutputs) {
      EXPECT_EQ((result.*output.image).has_value(), output.name == selected.name) << output.name;
    }
    EXPECT_EQ((result.*selected.image).value().size(), (ImageSize{70, 30}));
  }
}

TEST(Pipeline, IgnoredPixelsAreUnknownInEveryOutput) {
  TestFrame frame = MakeCalibratedFrame();
  frame.params.plane_iterations = 1;
  frame.outputs = {.confidence = true, .depth_m = true, .depth_mm = true, .point_cloud = true, .normals = true};
  frame.ignore_mask = frame.StoreImage(cv::Mat1b(cv::Size(320, 200), 1));
  const PipelineResult result = RunPipeline(frame);
  EXPECT_EQ(GetNonzeroFraction(MakeKnownMask(ToMat(result.disparity))), 0);
  EXPECT_EQ(GetNonzeroFraction(MakeKnownMask(ToMat(result.depth_m))), 0);
  EXPECT_EQ(GetNonzeroFraction(ToMat(result.confidence)), 0);
  EXPECT_EQ(GetNonzeroFraction(ToMat(result.depth_mm)), 0);
  EXPECT_EQ(result.point_cloud->point_count(), 0);
  const std::span normals(result.normals->Row<float>(0), 3 * result.normals->size().pixel_count());
  EXPECT_TRUE(std::ranges::all_of(normals, [](float value) { return std::isnan(value); }));
}

TEST(Pipeline, OutputWithAnUnmetRequirementIsRejected) {
  const auto expect_error = [](const Calibration& calibration, OutputSelection outputs, const std::string& expected) {
    TestFrame frame = MakeCalibratedFrame();
    frame.calibration = calibration;
    frame.outputs = outputs;
    EXPECT_THAT([&] { RunPipeline(frame); }, testing::ThrowsMessage<InvalidArgument>(testing::StartsWith(expected)));
  };
  Calibration unitless = MakeCalibratedFrame().calibration;
  unitless.length_unit_unknown = true;
  expect_error({}, {.depth_mm = true}, "calibration is unset, but must be set for depth_mm");
  expect_error(unitless, {.point_cloud = true}, "calibration.length_unit_unknown is true");
  expect_error(unitless, {.normals = true}, "params.plane_iterations is 0");
  expect_error({}, {.disparity_format = PixelFormat::kMono8}, "outputs.disparity_format is MONO8");
}

}  // namespace
}  // namespace stereobp::test
