#include "engine/camera/rig.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <opencv2/core.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "engine/core/text.h"
#include "stereobp/diagnostics.h"

namespace stereobp::camera {
namespace {

// Far above any real camera's values, and small enough that products of two values fit in a float.
constexpr double kMaxMagnitude = 1e6;
constexpr double kMinBaseline = 1e-6;

[[noreturn]] void ThrowInvalidCalibration(std::string_view field, std::string_view value, std::string_view rule) {
  ThrowInvalidValue(std::format("calibration.{}", field), value, rule);
}

// Returns `value`. Rejects NaN too.
double ValidateRange(std::string_view field, double value, double min_value = -kMaxMagnitude) {
  if (!(value >= min_value && value <= kMaxMagnitude)) {
    ThrowInvalidCalibration(field, std::format("{:g}", value),
                            std::format("from {:g} to {:g}", min_value, kMaxMagnitude));
  }
  return value;
}

void ValidateArray(std::string_view field, const std::vector<double>& values,
                   std::initializer_list<size_t> allowed_sizes) {
  if (!std::ranges::contains(allowed_sizes, values.size())) {
    std::string rule;
    for (const size_t size : allowed_sizes) rule += (rule.empty() ? "" : " or ") + std::to_string(size);
    ThrowInvalidCalibration(field, std::format("{} numbers", values.size()), rule);
  }
  for (const double value : values) ValidateRange(field, value);
}

// Returns the identity for an empty array.
cv::Matx33d ValidateRotation(std::string_view field, const std::vector<double>& values) {
  constexpr double kOrthonormalityTolerance = 0.01;  // Some calibration files round to three decimals.
  ValidateArray(field, values, {0, 9});
  if (values.empty()) return cv::Matx33d::eye();
  const cv::Matx33d rotation(values.data());
  if (cv::norm(rotation * rotation.t() - cv::Matx33d::eye()) > kOrthonormalityTolerance ||
      cv::determinant(rotation) < 0) {
    ThrowInvalidCalibration(field, std::format("a matrix with determinant {:.4g}", cv::determinant(rotation)),
                            "a rotation, with orthonormal rows");
  }
  return rotation;
}

void SetRotation(const cv::Matx33d& rectified_from_camera, Lens& lens) {
  std::ranges::copy(rectified_from_camera.val, lens.rectified_from_camera.begin());
}

// `name` is "left" or "right".
Lens MakeLens(const std::string& name, const RawCamera& raw) {
  Lens lens{.intrinsics = {ValidateRange(name + ".intrinsics.fx_px", raw.intrinsics.fx_px, 1),
                           ValidateRange(name + ".intrinsics.fy_px", raw.intrinsics.fy_px, 1),
                           ValidateRange(name + ".intrinsics.cx_px", raw.intrinsics.cx_px),
                           ValidateRange(name + ".intrinsics.cy_px", raw.intrinsics.cy_px)},
            .is_fisheye = raw.lens_model == LensModel::kFisheye,
            .distortion = raw.distortion};
  if (lens.is_fisheye) {
    ValidateArray(name + ".distortion", raw.distortion, {0, 4});
  } else {
    ValidateArray(name + ".distortion", raw.distortion, {0, 4, 5, 8, 12, 14});
  }
  if (lens.distortion.empty()) lens.distortion.resize(4);
  SetRotation(ValidateRotation(name + ".rectified_from_camera", raw.rectified_from_camera), lens);
  return lens;
}

cv::Point2d GetCenter(ImageSize size) { return {(size.width - 1) / 2.0, (size.height - 1) / 2.0}; }

void ExchangeCameras(Rig& rig) {
  rig.views_exchanged = true;
  std::swap(rig.rectified[0], rig.rectified[1]);
  if (rig.lenses) std::swap((*rig.lenses)[0], (*rig.lenses)[1]);
}

// Copies the calibration's own rectified cameras into `rig`, with defaults for the unset fields.
void SetRectifiedCameras(const RectifiedRig& rectified, ImageSize view_size, Rig& rig) {
  const cv::Point2d center = GetCenter(view_size);
  const double fx_px = ValidateRange("rectified.focal_px", rectified.focal_px, 1);
  const Intrinsics first{fx_px, ValidateRange("rectified.focal_y_px", rectified.focal_y_px.value_or(fx_px), 1),
                         ValidateRange("rectified.left_cx_px", rectified.left_cx_px.value_or(center.x)),
                         ValidateRange("rectified.cy_px", rectified.cy_px.value_or(center.y))};
  rig.rectified = {first, first};
  rig.rectified[1].cx_px = ValidateRange("rectified.right_cx_px", rectified.right_cx_px.value_or(first.cx_px));
  rig.baseline = ValidateRange("rectified.baseline_m, in magnitude,", std::abs(rectified.baseline_m), kMinBaseline);
  if (rectified.baseline_m < 0) ExchangeCameras(rig);
}

// Sets the baseline and each lens's rectifying rotation. The rectified x axis is along the baseline, and the z axis is
// the direction perpendicular to it that is closest to the mean of the two optical axes.
void ComputeRectifyingRotations(const Pose& right_from_left, Rig& rig) {
  const std::vector<double>& translation = right_from_left.translation_m;
  const cv::Matx33d second_from_first = ValidateRotation("right_from_left.rotation", right_from_left.rotation);
  ValidateArray("right_from_left.translation_m", translation, {3});
  const cv::Vec3d second_position = -(second_from_first.t() * cv::Vec3d(translation.data()));
  rig.baseline = ValidateRange("right_from_left.translation_m, in length,", cv::norm(second_position), kMinBaseline);
  if (std::abs(second_position[0]) < rig.baseline * std::sqrt(0.5)) {
    ThrowInvalidCalibration("right_from_left.translation_m",
                            std::format("({:g}, {:g}, {:g})", translation[0], translation[1], translation[2]),
                            "within 45 degrees of the x axis, because the baseline must be horizontal in the images");
  }
  const cv::Vec3d forward(0, 0, 1);
  const cv::Vec3d x = second_position / std::copysign(rig.baseline, second_position[0]);
  const cv::Vec3d y = cv::normalize((forward + second_from_first.t() * forward).cross(x));
  const cv::Vec3d z = x.cross(y);
  const cv::Matx33d rectified_from_first(x[0], x[1], x[2], y[0], y[1], y[2], z[0], z[1], z[2]);
  SetRotation(rectified_from_first, (*rig.lenses)[0]);
  SetRotation(rectified_from_first * second_from_first.inv(), (*rig.lenses)[1]);
  if (second_position[0] < 0) ExchangeCameras(rig);
}

// Returns the intrinsics for both rectified views. They keep the center of the raw views at the center, and at the same
// scale. With one principal point for both views, disparity is 0 at infinity.
Intrinsics ComputeRectifiedIntrinsics(const std::array<Lens, 2>& lenses, ImageSize view_size) {
  const cv::Point2d center = GetCenter(view_size);
  double focal_px = 0;
  cv::Point2d mean_center_ray;  // In rectified coordinates, at z = 1.
  for (const Lens& lens : lenses) {
    const auto [fx, fy, cx, cy] = lens.intrinsics;
    const cv::Vec3d ray = cv::Matx33d(lens.rectified_from_camera.data()) *
                          cv::normalize(cv::Vec3d((center.x - cx) / fx, (center.y - cy) / fy, 1));
    if (!(ray[2] > 0.5)) {
      const double angle_degrees = std::acos(std::max(ray[2], -1.0)) * 180 / std::numbers::pi;
      ThrowInvalidCalibration(
          "right_from_left",
          std::format("a pose with {:.0f} degrees between a raw view's center and the rectified optical axis",
                      angle_degrees),
          "the pose of two cameras that face the same direction, with that angle below 60 degrees");
    }
    focal_px += (fx + fy) / 4;
    mean_center_ray += cv::Point2d(ray[0], ray[1]) / (2 * ray[2]);
  }
  return {focal_px, focal_px, center.x - focal_px * mean_center_ray.x, center.y - focal_px * mean_center_ray.y};
}

void ValidateDeclaredSize(const Calibration& calibration, ImageSize view_size) {
  if (std::cmp_equal(calibration.width_px, view_size.width) &&
      std::cmp_equal(calibration.height_px, view_size.height)) {
    return;
  }
  throw DiagnosticError(
      DiagnosticCode::kCalibrationSize,
      std::format("the calibration is for views of {}x{}, but these are {}: use the calibration for this camera mode, "
                  "or send the frames at their original size and set region or downscale",
                  calibration.width_px, calibration.height_px, FormatSize(view_size)));
}

// For a calibration that declares no size. The principal point implies one, as it is near the image center in almost
// every camera.
void ValidateImpliedSize(const Intrinsics& intrinsics, ImageSize view_size) {
  // Limits on the offset of the principal point from the center, as a fraction of the width or height. Resizing offsets
  // it in the same direction on both axes, so such an offset has the tighter limit.
  constexpr double kMaxOffset = 0.15;
  constexpr double kMaxDiagonalOffset = 0.05;
  const cv::Point2d offset_px = cv::Point2d(intrinsics.cx_px, intrinsics.cy_px) - GetCenter(view_size);
  const cv::Point2d offset(offset_px.x / view_size.width, offset_px.y / view_size.height);
  const bool is_resized =
      std::min(offset.x, offset.y) > kMaxDiagonalOffset || std::max(offset.x, offset.y) < -kMaxDiagonalOffset;
  if (!is_resized && std::abs(offset.x) <= kMaxOffset && std::abs(offset.y) <= kMaxOffset) return;
  throw DiagnosticError(
      DiagnosticCode::kCalibrationSize,
      std::format("the calibration's principal point ({:.1f}, {:.1f}) implies views of about {:.0f}x{:.0f}, but these "
                  "are {}: use the calibration for this camera mode or, if it is correct, set its width_px and "
                  "height_px",
                  intrinsics.cx_px, intrinsics.cy_px, 2 * intrinsics.cx_px + 1, 2 * intrinsics.cy_px + 1,
                  FormatSize(view_size)));
}

}  // namespace

std::optional<Rig> ResolveRig(const Calibration& calibration, ImageSize view_size) {
  const bool is_raw = calibration.left || calibration.right || calibration.right_from_left;
  if (!is_raw && !calibration.rectified) return std::nullopt;
  if (!calibration.right_from_left && !calibration.rectified) {
    ThrowInvalidCalibration("right_from_left", "unset", "set unless calibration.rectified is set");
  }
  if (calibration.right_from_left && calibration.rectified) {
    ThrowInvalidCalibration("right_from_left", "set", "unset when calibration.rectified is set");
  }
  const bool declares_size = calibration.width_px != 0 || calibration.height_px != 0;
  if (declares_size) ValidateDeclaredSize(calibration, view_size);

  Rig rig;
  rig.is_metric = !calibration.length_unit_unknown;
  // An unset camera is rejected for its focal length of 0.
  const RawCamera left = calibration.left.value_or(RawCamera{});
  const RawCamera right = calibration.right.value_or(RawCamera{});
  if (is_raw) rig.lenses = {MakeLens("left", left), MakeLens("right", right)};
  if (calibration.rectified) SetRectifiedCameras(*calibration.rectified, view_size, rig);
  if (!declares_size) ValidateImpliedSize(rig.lenses ? (*rig.lenses)[0].intrinsics : rig.rectified[0], view_size);
  if (calibration.right_from_left) {
    if (!left.rectified_from_camera.empty() || !right.rectified_from_camera.empty()) {
      ThrowInvalidCalibration("right_from_left", "set",
                              "unset when a camera has rectified_from_camera, which requires calibration.rectified");
    }
    ComputeRectifyingRotations(*calibration.right_from_left, rig);
    rig.rectified.fill(ComputeRectifiedIntrinsics(*rig.lenses, view_size));
  }
  return rig;
}

}  // namespace stereobp::camera
