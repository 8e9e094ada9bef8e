// Reads Kalibr's camera chains and EuRoC's sensor.yaml, which use the same keys for a camera. T_a_b transforms
// coordinates from b to a, and lengths are in meters.
#include <algorithm>
#include <format>

#include "engine/camera/calibration/readers.h"
#include "engine/camera/calibration/values.h"

namespace stereobp::camera {
namespace {

constexpr LengthUnit kKalibrUnit = {.meters = 1, .is_overridable = true};

// Also sets the builder's image size.
RawCamera ReadKalibrCamera(const Document& document, const std::string& prefix, RigBuilder& builder) {
  const Entry* camera_model = document.Find(prefix + "camera_model");
  if (camera_model != nullptr && NormalizeName(camera_model->GetText()) != "pinhole") {
    camera_model->ThrowError(std::format("is {}, which is not supported; calibrate with pinhole-radtan or pinhole-equi",
                                         camera_model->GetQuotedText()));
  }
  ReadImageSize(document, prefix, builder);
  const Entry& intrinsics = document.Get(prefix + "intrinsics");
  const std::vector<double> k = intrinsics.ParseNumbers({4});
  const Entry& distortion_model = document.Get(prefix + "distortion_model");
  const std::optional<LensModel> lens_model = ParseLensModel(&distortion_model, builder.options().lens_model);
  const Entry* distortion = document.Find(prefix + "distortion_coefficients");
  if (distortion == nullptr && NormalizeName(distortion_model.GetText()) != "none") {
    distortion = &document.Get(prefix + "distortion_coeffs");
  }
  return MakeRawCamera(ValidateIntrinsics(intrinsics, {.fx_px = k[0], .fy_px = k[1], .cx_px = k[2], .cy_px = k[3]}),
                       distortion, lens_model);
}

// Returns target_from_source. Each T_cn_cnm1 transforms from camera n - 1 to camera n; if one between the two cameras
// is missing, returns std::nullopt.
std::optional<cv::Affine3d> ComposeChainTransforms(const Document& document, int source_index, int target_index) {
  const auto [first_index, last_index] = std::minmax(source_index, target_index);
  cv::Affine3d last_from_first;
  for (int index = first_index + 1; index <= last_index; ++index) {
    const Entry* entry = document.Find(std::format("cam{}.T_cn_cnm1", index));
    if (entry == nullptr) return std::nullopt;
    last_from_first = ParseRigidTransform(*entry) * last_from_first;
  }
  return source_index < target_index ? last_from_first : last_from_first.inv();
}

cv::Affine3d ReadImuFromCamera(const Document& document, int camera_index) {
  if (const Entry* entry = document.Find(std::format("cam{}.T_cam_imu", camera_index))) {
    return ParseRigidTransform(*entry).inv();
  }
  if (const Entry* entry = document.Find(std::format("cam{}.T_imu_cam", camera_index))) {
    return ParseRigidTransform(*entry);
  }
  document.ThrowError(
      std::format("has no extrinsics for cam{}: it needs T_cn_cnm1, T_cam_imu or T_imu_cam", camera_index));
}

}  // namespace

bool TryReadKalibr(const Document& document, RigBuilder& builder) {
  // A matrix with a `rows` member is OpenCV's.
  if (document.Find("cam0.intrinsics") == nullptr || document.Find("cam0.intrinsics.rows") != nullptr) return false;
  const std::array<int, 2> indices = builder.options().cameras.value_or(std::array{0, 1});
  const auto [left_index, right_index] = indices;
  builder.AddFile(document, std::format("Kalibr cam{} and cam{}", left_index, right_index), kKalibrUnit);
  for (const int side : {kLeftSide, kRightSide}) {
    builder.AddCamera(side, {.file_name = document.file_name(),
                             .raw_camera = ReadKalibrCamera(document, std::format("cam{}.", indices[side]), builder)});
  }
  std::optional<cv::Affine3d> right_from_left = ComposeChainTransforms(document, left_index, right_index);
  if (!right_from_left) {
    right_from_left = ReadImuFromCamera(document, right_index).inv() * ReadImuFromCamera(document, left_index);
  }
  builder.SetExtrinsics(document.Get("cam0.intrinsics"), *right_from_left);
  return true;
}

bool TryReadEuroc(const Document& document, RigBuilder& builder) {
  const Entry* body_from_sensor = document.Find("T_BS");
  if (body_from_sensor == nullptr) return false;
  builder.AddFile(document, "EuRoC", kKalibrUnit);
  const Entry* name = document.FindFirst({"camera_id", "comment"});
  builder.AddCameraOfUnknownSide({.file_name = document.file_name(),
                                  .name = name == nullptr ? "" : name->GetText(),
                                  .raw_camera = ReadKalibrCamera(document, "", builder),
                                  .body_from_camera = ParseRigidTransform(*body_from_sensor)});
  return true;
}

}  // namespace stereobp::camera
