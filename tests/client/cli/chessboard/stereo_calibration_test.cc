#include "client/cli/chessboard/stereo_calibration.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "stereobp/calibration_files.h"
#include "stereobp/errors.h"

namespace stereobp::cli::chessboard {
namespace {

constexpr Board kBoard = {.column_count = 7, .row_count = 5, .square_side_m = 0.04};
constexpr ImageSize kImageSize = {.width = 640, .height = 480};

// Projects the board in random poses into two cameras with a focal length of 400 px and a baseline of 0.1 m.
std::vector<Detection> SimulateDetections(int frame_count, DistortionModel model, double max_tilt_rad) {
  std::mt19937 random(2);
  const auto sample_uniform = [&](double limit) { return limit * (static_cast<double>(random() % 2001) / 1000 - 1); };
  std::vector<Detection> detections(frame_count);
  for (int i = 0; i < frame_count; ++i) {
    const double pitch = sample_uniform(max_tilt_rad);
    const double yaw = sample_uniform(max_tilt_rad);
    const double center[] = {sample_uniform(0.15), sample_uniform(0.1), 0.5 + sample_uniform(0.1)};
    detections[i].frame_name = std::to_string(i);
    for (int corner = 0; corner < kBoard.column_count * kBoard.row_count; ++corner) {
      const int row = corner / kBoard.column_count;
      const double u = (corner % kBoard.column_count - 3) * kBoard.square_side_m;
      const double v = (row - 2) * kBoard.square_side_m;
      const double z = center[2] + v * std::sin(pitch) * std::cos(yaw) - u * std::sin(yaw);
      for (const int side : {0, 1}) {
        const double x = (center[0] + u * std::cos(yaw) + v * std::sin(pitch) * std::sin(yaw) - 0.1 * side) / z;
        const double y = (center[1] + v * std::cos(pitch)) / z;
        const double r = std::hypot(x, y);
        const double scale = 400 * (model == DistortionModel::kFisheye ? std::atan(r) / r : 1 - 0.1 * r * r);
        detections[i].corners[side].push_back({static_cast<float>(320 + scale * x + sample_uniform(0.1)),
                                               static_cast<float>(240 + scale * y + sample_uniform(0.1))});
      }
    }
  }
  return detections;
}

TEST(StereoCalibration, RecoversTheRigAndWritesAReadableFile) {
  for (const auto& [model, extension] :
       {std::pair(DistortionModel::kPinhole, ".yml"), {DistortionModel::kFisheye, ".xml"}}) {
    std::vector<Detection> detections = SimulateDetections(10, model, 0.5);
    for (auto& [x, y] : detections[3].corners[1]) y += 6;  // Simulates board motion between the two exposures.
    const CalibrationResult result = CalibrateStereoCamera(detections, kBoard, kImageSize, model, extension);
    EXPECT_THAT(result.outlier_frame_names, testing::ElementsAre("3"));
    const Calibration calibration =
        ParseCalibrationFiles({{"rig", result.file_contents}}, {.width = 640, .height = 480}).calibration;
    EXPECT_FALSE(calibration.length_unit_unknown);
    EXPECT_NEAR(calibration.right_from_left.value().translation_m.at(0), -0.1, 0.001);
    EXPECT_NEAR(calibration.right.value().intrinsics.fx_px, 400, 4);
    EXPECT_EQ(calibration.left.value().lens_model == LensModel::kFisheye, model == DistortionModel::kFisheye);
  }
}

TEST(StereoCalibration, RejectsDegenerateBoardPoses) {
  for (const DistortionModel model : {DistortionModel::kPinhole, DistortionModel::kFisheye}) {
    EXPECT_THROW(CalibrateStereoCamera(SimulateDetections(6, model, 0), kBoard, kImageSize, model, ".yml"),
                 InvalidArgument);
  }
  const std::vector<Detection> identical(20, SimulateDetections(1, DistortionModel::kPinhole, 0.5)[0]);
  EXPECT_THAT([&] { CalibrateStereoCamera(identical, kBoard, kImageSize, DistortionModel::kPinhole, ".yml"); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("in distinct poses is 1,")));
}

}  // namespace
}  // namespace stereobp::cli::chessboard
