// Combines the contents of one or more calibration files into a Calibration.
//
// A rig is often split over several files: intrinsics and extrinsics, or one file per camera. The format readers add
// whatever each file contains, and Build checks that the parts describe exactly one stereo pair.
#pragma once

#include <array>
#include <opencv2/core.hpp>
#include <opencv2/core/affine.hpp>
#include <optional>
#include <string>
#include <vector>

#include "engine/camera/calibration/document.h"
#include "engine/camera/calibration/finalize.h"
#include "stereobp/calibration_files.h"

namespace stereobp::camera {

// The values of a `side` parameter.
inline constexpr int kLeftSide = 0;
inline constexpr int kRightSide = 1;

// The properties of one camera that one file contains.
struct PartialCamera {
  std::string file_name;
  std::string name = {};  // The camera's name in the file, which may identify its side.
  std::optional<RawCamera> raw_camera = {};
  std::optional<cv::Matx33d> rectified_from_camera = {};
  std::optional<cv::Matx34d> projection = {};  // Into the camera's rectified view.
  std::optional<cv::Affine3d> body_from_camera = {};
};

// Each method that adds information throws InvalidArgument if it contradicts or duplicates earlier information.
class RigBuilder {
 public:
  // `options` must outlive the builder.
  explicit RigBuilder(const CalibrationFileOptions& options) : options_(options) {}

  [[nodiscard]] const CalibrationFileOptions& options() const { return options_; }

  // Call once for each file. `unit` is std::nullopt if neither the format nor the file specifies one.
  void AddFile(const Document& document, const std::string& format_name, std::optional<LengthUnit> unit);
  // `source` is the entry that error messages refer to.
  void SetImageSize(const Entry& source, double width, double height);
  void SetExtrinsics(const Entry& source, const cv::Affine3d& right_from_left);
  void AddCamera(int side, const PartialCamera& camera);
  // For formats with one camera per file or section. Build infers the side.
  void AddCameraOfUnknownSide(PartialCamera camera);

  // Throws InvalidArgument if the information is incomplete.
  ParsedCalibration Build();

 private:
  void AssignSides();
  // Sets every field of the result except the image size and length_unit_unknown.
  [[nodiscard]] Calibration CombineCameras() const;
  [[nodiscard]] RectifiedRig MakeRectifiedRig() const;
  [[noreturn]] void ThrowError(std::string_view problem) const;

  const CalibrationFileOptions& options_;
  std::vector<std::string> file_names_;
  std::vector<std::string> format_names_;
  std::optional<LengthUnit> unit_;
  bool has_file_without_unit_ = false;
  std::optional<cv::Size> image_size_;
  std::optional<cv::Affine3d> right_from_left_;
  std::array<PartialCamera, 2> cameras_;  // By side.
  std::vector<PartialCamera> unassigned_cameras_;
};

}  // namespace stereobp::camera
