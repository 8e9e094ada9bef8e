#include "engine/camera/drift_correction.h"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>
#include <utility>

namespace stereobp::camera {
namespace {

cv::Matx33d MakeRotationMatrix(double pitch, double yaw, double roll) {
  const cv::Matx33d about_x(1, 0, 0, 0, std::cos(pitch), -std::sin(pitch), 0, std::sin(pitch), std::cos(pitch));
  const cv::Matx33d about_y(std::cos(yaw), 0, std::sin(yaw), 0, 1, 0, -std::sin(yaw), 0, std::cos(yaw));
  const cv::Matx33d about_z(std::cos(roll), std::sin(roll), 0, -std::sin(roll), std::cos(roll), 0, 0, 0, 1);
  return about_x * about_y * about_z;
}

NormalizedPoint RotatePoint(const cv::Matx33d& rotation, double x, double y) {
  const cv::Vec3d ray = rotation * cv::Vec3d(x, y, 1);
  return {ray[0] / ray[2], ray[1] / ray[2]};
}

}  // namespace

DriftTransform::DriftTransform(const DriftCorrection& correction) : distortion_(correction.distortion) {
  const cv::Matx33d common = MakeRotationMatrix(0, correction.baseline_yaw, correction.baseline_roll);
  const cv::Matx33d right = common * MakeRotationMatrix(correction.pitch, correction.yaw, correction.roll);
  std::ranges::copy(common.val, views_[0].rotation.begin());
  std::ranges::copy(right.val, views_[1].rotation.begin());
  views_[1].scale = 1 + correction.scale_change;
  views_[1].principal_point = {views_[1].scale * std::tan(correction.yaw), correction.row_shift};
  // Both views move back by the column shift that baseline_yaw causes.
  views_[0].disparity_shift = std::tan(correction.baseline_yaw);
  views_[1].disparity_shift = views_[0].disparity_shift + correction.disparity_shift;
}

NormalizedPoint DriftTransform::CorrectPoint(int view_index, NormalizedPoint uncorrected) const {
  const View& view = views_[view_index];
  const double x = (uncorrected.x - view.principal_point.x) / view.scale;
  const double y = (uncorrected.y - view.principal_point.y) / view.scale;
  const double undistortion =
      distortion_ == 0 ? 1 : 2 / (1 + std::sqrt(std::max(1 - 4 * distortion_ * (x * x + y * y), 0.0)));
  const NormalizedPoint rotated = RotatePoint(cv::Matx33d(view.rotation.data()), x * undistortion, y * undistortion);
  return {rotated.x - view.disparity_shift, rotated.y};
}

NormalizedPoint DriftTransform::RestorePoint(int view_index, NormalizedPoint corrected) const {
  const View& view = views_[view_index];
  const auto [x, y] =
      RotatePoint(cv::Matx33d(view.rotation.data()).t(), corrected.x + view.disparity_shift, corrected.y);
  const double scale = view.scale / (1 + distortion_ * (x * x + y * y));
  return {view.principal_point.x + scale * x, view.principal_point.y + scale * y};
}

Rig DriftTransform::CorrectRig(Rig rig) const {
  if (!rig.lenses) {
    const auto make_ideal_lens = [&](const Intrinsics& intrinsics) {
      Lens lens{.intrinsics = intrinsics,
                .distortion = {0, 0, 0, 0, 0},
                .rectified_from_camera = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
      if (distortion_ != 0) lens.distortion.insert(lens.distortion.end(), {distortion_, 0, 0});  // OpenCV's k4.
      return lens;
    };
    rig.lenses = {make_ideal_lens(rig.rectified[0]), make_ideal_lens(rig.rectified[1])};
  }
  for (int view_index = 0; view_index < 2; ++view_index) {
    const View& view = views_[view_index];
    Lens& lens = (*rig.lenses)[view_index];
    const auto [fx, fy, cx, cy] = lens.intrinsics;
    lens.intrinsics = {fx * view.scale, fy * view.scale, cx + fx * view.principal_point.x,
                       cy + fy * view.principal_point.y};
    const cv::Matx33d rotation = cv::Matx33d(view.rotation.data()) * cv::Matx33d(lens.rectified_from_camera.data());
    std::ranges::copy(rotation.val, lens.rectified_from_camera.begin());
    rig.rectified[view_index].cx_px -= rig.rectified[view_index].fx_px * view.disparity_shift;
  }
  return rig;
}

Calibration MakeCorrectedCalibration(Calibration calibration, const Rig& corrected_rig, ImageSize view_size) {
  std::array<Lens, 2> lenses = *corrected_rig.lenses;
  if (corrected_rig.views_exchanged) std::swap(lenses[0], lenses[1]);
  calibration.width_px = view_size.width;
  calibration.height_px = view_size.height;
  const auto update_camera = [&](const Lens& lens, std::optional<RawCamera>& camera) {
    if (!camera) camera = RawCamera{.distortion = lens.distortion};
    camera->intrinsics = lens.intrinsics;
    if (calibration.rectified) camera->rectified_from_camera.assign_range(lens.rectified_from_camera);
  };
  update_camera(lenses[0], calibration.left);
  update_camera(lenses[1], calibration.right);
  if (calibration.right_from_left) {
    const cv::Matx33d second_from_rectified = cv::Matx33d(lenses[1].rectified_from_camera.data()).inv();
    const cv::Matx33d rotation = second_from_rectified * cv::Matx33d(lenses[0].rectified_from_camera.data());
    const double first_x = corrected_rig.views_exchanged ? corrected_rig.baseline : -corrected_rig.baseline;
    const cv::Vec3d translation = second_from_rectified * cv::Vec3d(first_x, 0, 0);
    calibration.right_from_left->rotation.assign_range(rotation.val);
    calibration.right_from_left->translation_m.assign_range(translation.val);
  }
  return calibration;
}

}  // namespace stereobp::camera
