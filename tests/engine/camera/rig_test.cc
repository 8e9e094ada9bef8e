// Each form of raw calibration yields the ground-truth geometry, and an invalid calibration is rejected.
#include <functional>

#include "tests/engine/camera/plane_scene.h"

namespace stereobp::test {
namespace {

TEST(Rig, DepthIsWithinOnePercentForEachLensModel) {
  ExpectPlaneIsReconstructed(RunPipeline(GetPinholeFrame()));
  for (const auto& [left, right] : {MakeTestRig({0.3, -0.1, 0.001, 0.002, 0.02, 0.55, -0.05, 0.01}),
                                    MakeTestRig({-0.03, 0.02, -0.01, 0.003}, LensModel::kFisheye)}) {
    ExpectPlaneIsReconstructed(RunPipeline(MakePlaneFrame(left, right)));
  }
}

TEST(Rig, SecondCameraOnTheLeftGivesTheSameDepth) {
  const PipelineResult result = RunPipeline(MakePlaneFrame(MakeTestRig()[1], MakeTestRig()[0]));
  ExpectPlaneIsReconstructed(result);
  EXPECT_TRUE(result.geometry->views_exchanged);
  EXPECT_LT(ComputeMedian(cv::abs(ToMat(result.depth_m) - ToMat(RunPipeline(GetPinholeFrame()).depth_m))), 1e-3);
}

TEST(Rig, InvalidCalibrationIsRejected) {
  const auto set_translation = [](const std::vector<double>& translation_m) {
    return [=](Calibration& c) { c.right_from_left->translation_m = translation_m; };
  };
  const auto set_rotation = [](const cv::Matx33d& rotation) {
    return [=](Calibration& c) { c.right_from_left->rotation = ToVector(rotation); };
  };
  const auto replace_pose = [](const RectifiedRig& rectified) {
    return [=](Calibration& c) {
      c.right_from_left.reset();
      c.rectified = rectified;
    };
  };
  const std::vector<std::pair<std::string, std::function<void(Calibration&)>>> cases = {
      {"for views of 640x240, but these are 320x240", [](Calibration& c) { c.width_px = 640; }},
      {"implies views of about 641x247",
       [](Calibration& c) {
         c.width_px = c.height_px = 0;
         c.left->intrinsics.cx_px = 320;
       }},
      {"right.intrinsics.fx_px is 0", [](Calibration& c) { c.right.reset(); }},
      {"left.intrinsics.cy_px is nan", [](Calibration& c) { c.left->intrinsics.cy_px = NAN; }},
      {"left.distortion is inf", [](Calibration& c) { c.left->distortion[1] = INFINITY; }},
      {"left.distortion is 3 numbers", [](Calibration& c) { c.left->distortion.pop_back(); }},
      {"calibration.left maps every rectified pixel to outside", [](Calibration& c) { c.left->distortion[0] = 1e6; }},
      {"right_from_left is unset", [](Calibration& c) { c.right_from_left.reset(); }},
      {"right_from_left is set", [](Calibration& c) { c.rectified = {.focal_px = 300, .baseline_m = 0.1}; }},
      {"rectified.focal_px is 0", replace_pose({})},
      {"baseline_m", replace_pose({.focal_px = 300})},
      {"length_unit_unknown", [](Calibration& c) { c.length_unit_unknown = true; }},
      {"in length, is 0", set_translation({0, 0, 0})},
      {"within 45 degrees of the x axis", set_translation({0, 0.1, 0})},
      {"determinant 0", set_rotation(cv::Matx33d::zeros())},
      {"determinant -1", set_rotation(-cv::Matx33d::eye())},
      {"face the same direction", set_rotation(MakeRotation(3, 0, 0))},
  };
  for (const auto& [expected, corrupt] : cases) {
    TestFrame frame = GetPinholeFrame();
    corrupt(frame.calibration);
    try {
      RunPipeline(frame);
      ADD_FAILURE() << "no exception for: " << expected;
    } catch (const InvalidArgument& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr(expected));
      EXPECT_EQ(dynamic_cast<const DiagnosticError*>(&error) != nullptr, expected.contains("views of")) << expected;
    }
  }
}

}  // namespace
}  // namespace stereobp::test
