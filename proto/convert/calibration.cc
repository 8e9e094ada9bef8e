#include "proto/convert/calibration.h"

#include <format>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/text.h"

namespace stereobp::convert {
namespace {

using RepeatedDouble = google::protobuf::RepeatedField<double>;

std::vector<double> ReadArray(const RepeatedDouble& field) { return {field.begin(), field.end()}; }

void WriteArray(const std::vector<double>& values, RepeatedDouble& field) {
  field.Assign(values.begin(), values.end());
}

void WriteIntrinsics(const Intrinsics& intrinsics, v1::Intrinsics& message) {
  message.set_fx_px(intrinsics.fx_px);
  message.set_fy_px(intrinsics.fy_px);
  message.set_cx_px(intrinsics.cx_px);
  message.set_cy_px(intrinsics.cy_px);
}

// `name` is "left" or "right".
RawCamera ReadRawCamera(const v1::RawCamera& message, std::string_view name) {
  if (!v1::LensModel_IsValid(message.lens_model())) {
    ThrowInvalidValue(std::format("calibration.{}.lens_model", name), std::to_string(message.lens_model()),
                      "LENS_MODEL_PINHOLE or LENS_MODEL_FISHEYE");
  }
  const v1::Intrinsics& intrinsics = message.intrinsics();
  return {.intrinsics = {intrinsics.fx_px(), intrinsics.fy_px(), intrinsics.cx_px(), intrinsics.cy_px()},
          .lens_model = message.lens_model() == v1::LENS_MODEL_FISHEYE ? LensModel::kFisheye : LensModel::kPinhole,
          .distortion = ReadArray(message.distortion()),
          .rectified_from_camera = ReadArray(message.rectified_from_camera())};
}

void WriteRawCamera(const RawCamera& raw, v1::RawCamera& message) {
  WriteIntrinsics(raw.intrinsics, *message.mutable_intrinsics());
  message.set_lens_model(raw.lens_model == LensModel::kFisheye ? v1::LENS_MODEL_FISHEYE : v1::LENS_MODEL_PINHOLE);
  WriteArray(raw.distortion, *message.mutable_distortion());
  WriteArray(raw.rectified_from_camera, *message.mutable_rectified_from_camera());
}

RectifiedRig ReadRectifiedRig(const v1::RectifiedRig& message) {
  RectifiedRig rig{.focal_px = message.focal_px(), .baseline_m = message.baseline_m()};
  if (message.has_left_cx_px()) rig.left_cx_px = message.left_cx_px();
  if (message.has_right_cx_px()) rig.right_cx_px = message.right_cx_px();
  if (message.has_cy_px()) rig.cy_px = message.cy_px();
  if (message.has_focal_y_px()) rig.focal_y_px = message.focal_y_px();
  return rig;
}

void WriteRectifiedRig(const RectifiedRig& rig, v1::RectifiedRig& message) {
  message.set_focal_px(rig.focal_px);
  message.set_baseline_m(rig.baseline_m);
  if (rig.left_cx_px) message.set_left_cx_px(*rig.left_cx_px);
  if (rig.right_cx_px) message.set_right_cx_px(*rig.right_cx_px);
  if (rig.cy_px) message.set_cy_px(*rig.cy_px);
  if (rig.focal_y_px) message.set_focal_y_px(*rig.focal_y_px);
}

}  // namespace

Calibration FromMessage(const v1::Calibration& message) {
  Calibration calibration{.width_px = message.width_px(),
                          .height_px = message.height_px(),
                          .length_unit_unknown = message.length_unit_unknown()};
  if (message.has_left()) calibration.left = ReadRawCamera(message.left(), "left");
  if (message.has_right()) calibration.right = ReadRawCamera(message.right(), "right");
  if (message.has_right_from_left()) {
    const v1::Pose& pose = message.right_from_left();
    calibration.right_from_left = Pose{ReadArray(pose.rotation()), ReadArray(pose.translation_m())};
  }
  if (message.has_rectified()) calibration.rectified = ReadRectifiedRig(message.rectified());
  return calibration;
}

v1::Calibration ToMessage(const Calibration& calibration) {
  v1::Calibration message;
  message.set_width_px(calibration.width_px);
  message.set_height_px(calibration.height_px);
  if (calibration.left) WriteRawCamera(*calibration.left, *message.mutable_left());
  if (calibration.right) WriteRawCamera(*calibration.right, *message.mutable_right());
  if (calibration.right_from_left) {
    v1::Pose& pose = *message.mutable_right_from_left();
    WriteArray(calibration.right_from_left->rotation, *pose.mutable_rotation());
    WriteArray(calibration.right_from_left->translation_m, *pose.mutable_translation_m());
  }
  if (calibration.rectified) WriteRectifiedRig(*calibration.rectified, *message.mutable_rectified());
  message.set_length_unit_unknown(calibration.length_unit_unknown);
  return message;
}

v1::Geometry ToMessage(const Geometry& geometry) {
  v1::Geometry message;
  if (geometry.intrinsics) WriteIntrinsics(*geometry.intrinsics, *message.mutable_intrinsics());
  message.set_baseline_m(geometry.baseline_m);
  message.set_disparity_offset_px(geometry.disparity_offset_px);
  WriteArray(geometry.rectified_from_camera, *message.mutable_rectified_from_camera());
  message.set_views_exchanged(geometry.views_exchanged);
  message.set_region_x_px(geometry.region_x_px);
  message.set_region_y_px(geometry.region_y_px);
  message.set_downscale(geometry.downscale);
  return message;
}

}  // namespace stereobp::convert
