#include "engine/camera/calibration/rig_builder.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <format>

#include "stereobp/errors.h"
#include "stereobp/image.h"

namespace stereobp::camera {
namespace {

constexpr const char* kSideNames[] = {"left", "right"};

std::optional<int> InferSideFromName(const std::string& name) {
  const std::string normalized = NormalizeName(name);
  for (const auto& [left_word, right_word] : {std::pair<const char*, const char*>("left", "right"), {"cam0", "cam1"}}) {
    const bool is_left = normalized.contains(left_word);
    if (is_left != normalized.contains(right_word)) return is_left ? kLeftSide : kRightSide;
  }
  return std::nullopt;
}

// The reference camera of a rectified pair has Tx = 0 in its projection matrix.
bool IsReferenceCamera(const PartialCamera& camera) { return camera.projection && (*camera.projection)(0, 3) == 0; }

// Uses the first of these that distinguishes the cameras: their names, their file names, their directory names, which
// is the reference camera, their relative position, and the order in which they were added.
bool IsFirstCameraLeft(const PartialCamera& first, const PartialCamera& second) {
  const auto list_names = [](const PartialCamera& camera) {
    const std::filesystem::path path = camera.file_name;
    return std::array<std::string, 3>{camera.name, path.filename(), path.parent_path().filename()};
  };
  const auto first_names = list_names(first);
  const auto second_names = list_names(second);
  for (size_t i = 0; i < first_names.size(); ++i) {
    const std::optional<int> side = InferSideFromName(first_names[i]);
    if (side && InferSideFromName(second_names[i]) == 1 - *side) return side == kLeftSide;
  }
  if (IsReferenceCamera(first) != IsReferenceCamera(second)) return IsReferenceCamera(first);
  if (first.body_from_camera && second.body_from_camera) {
    return (first.body_from_camera->inv() * *second.body_from_camera).translation()[0] > 0;
  }
  return true;
}

// Returns whether rectification would leave the camera's images unchanged.
bool HasIdentityRectification(const PartialCamera& camera) {
  const Intrinsics& raw = camera.raw_camera->intrinsics;
  const cv::Matx34d& projection = *camera.projection;
  return camera.raw_camera->lens_model != LensModel::kFisheye &&
         std::ranges::all_of(camera.raw_camera->distortion, [](double coefficient) { return coefficient == 0; }) &&
         camera.rectified_from_camera == cv::Matx33d::eye() && raw.fx_px == projection(0, 0) &&
         raw.fy_px == projection(1, 1) && raw.cx_px == projection(0, 2) && raw.cy_px == projection(1, 2);
}

template <int RowCount, int ColumnCount>
std::vector<double> FlattenMatrix(const cv::Matx<double, RowCount, ColumnCount>& matrix) {
  return {std::begin(matrix.val), std::end(matrix.val)};
}

}  // namespace

void RigBuilder::AddFile(const Document& document, const std::string& format_name, std::optional<LengthUnit> unit) {
  file_names_.push_back(document.file_name());
  if (!std::ranges::contains(format_names_, format_name)) format_names_.push_back(format_name);
  if (unit && unit_ && unit->meters != unit_->meters) {
    ThrowError(std::format("the files' length units differ: {:g} m and {:g} m", unit_->meters, unit->meters));
  }
  if (unit) unit_ = unit;
  has_file_without_unit_ = has_file_without_unit_ || !unit;
}

void RigBuilder::SetImageSize(const Entry& source, double width, double height) {
  for (const double dimension : {width, height}) {
    if (dimension < 1 || dimension > kMaxImageSide || dimension != std::floor(dimension)) {
      source.ThrowError(
          std::format("specifies a size of {:g}x{:g}, but the width and height must be integers from 1 to {}", width,
                      height, kMaxImageSide));
    }
  }
  const cv::Size size(static_cast<int>(width), static_cast<int>(height));
  if (image_size_ && size != *image_size_) {
    source.ThrowError(std::format("specifies a size of {}x{}, but the other camera's is {}x{}; they must be equal",
                                  width, height, image_size_->width, image_size_->height));
  }
  image_size_ = size;
}

void RigBuilder::SetExtrinsics(const Entry& source, const cv::Affine3d& right_from_left) {
  if (right_from_left_) {
    source.ThrowError("defines the stereo extrinsics, which another file also defines; pass only one calibration");
  }
  right_from_left_ = right_from_left;
}

void RigBuilder::AddCamera(int side, const PartialCamera& camera) {
  PartialCamera& merged = cameras_.at(side);
  const auto merge_field = [&](const auto& source, auto& destination) {
    if (source && destination) {
      throw InvalidArgument(std::format("{} and {} both describe the {} camera; pass only one calibration",
                                        merged.file_name, camera.file_name, kSideNames[side]));
    }
    if (source) destination = source;
  };
  merge_field(camera.raw_camera, merged.raw_camera);
  merge_field(camera.rectified_from_camera, merged.rectified_from_camera);
  merge_field(camera.projection, merged.projection);
  merge_field(camera.body_from_camera, merged.body_from_camera);
  merged.file_name = camera.file_name;
}

void RigBuilder::AddCameraOfUnknownSide(PartialCamera camera) {
  if (unassigned_cameras_.size() == 2) {
    throw InvalidArgument(camera.file_name + " describes a third camera; pass only one calibration");
  }
  unassigned_cameras_.push_back(std::move(camera));
}

void RigBuilder::AssignSides() {
  if (unassigned_cameras_.empty()) return;
  if (unassigned_cameras_.size() == 1 && !cameras_[kLeftSide].raw_camera) {
    throw InvalidArgument(unassigned_cameras_[0].file_name +
                          " describes one camera; add --calibration with the other camera's file");
  }
  if (unassigned_cameras_.size() != 2) ThrowError("the files describe a third camera; pass only one calibration");
  const int first_side = IsFirstCameraLeft(unassigned_cameras_[0], unassigned_cameras_[1]) ? kLeftSide : kRightSide;
  AddCamera(first_side, unassigned_cameras_[0]);
  AddCamera(1 - first_side, unassigned_cameras_[1]);
  format_names_.push_back("left camera from " + cameras_[kLeftSide].file_name);
}

// A projection matrix is [fx 0 cx Tx; 0 fy cy Ty; 0 0 1 0], where Tx is -fx times the camera's x coordinate.
RectifiedRig RigBuilder::MakeRectifiedRig() const {
  constexpr double kTolerancePx = 0.1;
  const cv::Matx34d& left = *cameras_[kLeftSide].projection;
  const cv::Matx34d& right = *cameras_[kRightSide].projection;
  const double tx_difference = right(0, 3) - left(0, 3);
  const double ty_difference = right(1, 3) - left(1, 3);
  if (std::abs(ty_difference) > std::abs(tx_difference)) {
    ThrowError(
        std::format("one camera is above the other (the projection matrices differ by {:g} in Ty and {:g} in Tx); "
                    "rotate the frames by 90 degrees and calibrate again",
                    ty_difference, tx_difference));
  }
  if (left(0, 3) == right(0, 3)) {
    ThrowError(
        std::format("both projection matrices have Tx = {:g}, so there is no baseline; calibrate the cameras as a "
                    "pair, not individually",
                    left(0, 3)));
  }
  for (const auto& [name, row, column] : {std::tuple<const char*, int, int>("fx", 0, 0), {"fy", 1, 1}, {"cy", 1, 2}}) {
    if (std::abs(left(row, column) - right(row, column)) > kTolerancePx) {
      ThrowError(std::format("the projection matrices differ in {} ({:g} and {:g}), so they are not a rectified pair",
                             name, left(row, column), right(row, column)));
    }
  }
  RectifiedRig rig = {.focal_px = left(0, 0),
                      .baseline_m = (left(0, 3) - right(0, 3)) / left(0, 0),
                      .left_cx_px = left(0, 2),
                      .right_cx_px = right(0, 2),
                      .cy_px = left(1, 2)};
  if (left(1, 1) != left(0, 0)) rig.focal_y_px = left(1, 1);
  return rig;
}

Calibration RigBuilder::CombineCameras() const {
  const auto& [left, right] = cameras_;
  const bool has_projections = left.projection && right.projection;

  // Rectified input.
  if (options_.already_rectified || (has_projections && !left.raw_camera && !right.raw_camera && !right_from_left_)) {
    if (!has_projections) {
      ThrowError(
          "there are no projection matrices, which --already-rectified requires; pass --focal-length and --baseline "
          "instead");
    }
    return {.rectified = MakeRectifiedRig()};
  }

  // Raw input, with extrinsics from which the pipeline computes the rectification.
  if (!left.raw_camera || !right.raw_camera) {
    ThrowError(std::format("the {} camera's matrix is missing; add --calibration with the intrinsics file{}",
                           kSideNames[left.raw_camera ? kRightSide : kLeftSide],
                           has_projections ? ", or --already-rectified if the frames are rectified" : ""));
  }
  Calibration calibration = {.left = left.raw_camera, .right = right.raw_camera};
  std::optional<cv::Affine3d> right_from_left = right_from_left_;
  if (left.body_from_camera && right.body_from_camera) {
    if (right_from_left) {
      ThrowError(std::format(
          "the stereo extrinsics are defined both by R and T and by the camera poses in {} and {}; pass only one "
          "calibration",
          left.file_name, right.file_name));
    }
    right_from_left = right.body_from_camera->inv() * *left.body_from_camera;
  }
  if (right_from_left) {
    calibration.right_from_left = {.rotation = FlattenMatrix(right_from_left->rotation()),
                                   .translation_m = FlattenMatrix(right_from_left->translation())};
    return calibration;
  }

  // Raw input, with the rectification that the files specify.
  if (!has_projections || !left.rectified_from_camera || !right.rectified_from_camera) {
    ThrowError("the stereo extrinsics (R and T) are missing; add --calibration with the extrinsics file");
  }
  calibration.rectified = MakeRectifiedRig();
  if (HasIdentityRectification(left) && HasIdentityRectification(right)) return {.rectified = calibration.rectified};
  calibration.left->rectified_from_camera = FlattenMatrix(*left.rectified_from_camera);
  calibration.right->rectified_from_camera = FlattenMatrix(*right.rectified_from_camera);
  return calibration;
}

ParsedCalibration RigBuilder::Build() {
  // The conventional unit of one format does not apply to extrinsics from a file in another format.
  if (has_file_without_unit_ && format_names_.size() > 1 && unit_ && unit_->is_overridable) unit_.reset();
  AssignSides();
  Calibration calibration = CombineCameras();
  if (image_size_) {
    calibration.width_px = image_size_->width;
    calibration.height_px = image_size_->height;
  }
  return FinalizeCalibration(std::move(calibration), unit_, absl::StrJoin(format_names_, ", "),
                             absl::StrJoin(file_names_, ", "), options_);
}

void RigBuilder::ThrowError(std::string_view problem) const {
  throw InvalidArgument(std::format("{}: {}", absl::StrJoin(file_names_, ", "), problem));
}

}  // namespace stereobp::camera
