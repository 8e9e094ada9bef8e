// The calibration as given on the command line: either files, or a focal length and a baseline for rectified input.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "stereobp/calibration.h"
#include "stereobp/image.h"

namespace stereobp::cli {

struct CalibrationArguments {
  std::vector<std::filesystem::path> files = {};
  CalibrationOptions options = {};
  // The alternative to `files`. focal_px requires options.baseline_m.
  std::optional<double> focal_px = {};
  std::vector<double> principal_point_px = {};  // x and y, or empty for the image center.

  [[nodiscard]] bool IsSpecified() const { return !files.empty() || focal_px; }

  // `view_size` and `is_color` select among the camera modes of a ZED or KITTI file.
  [[nodiscard]] LoadedCalibration LoadCalibration(ImageSize view_size, bool is_color) const;
};

}  // namespace stereobp::cli
