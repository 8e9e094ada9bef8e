// Reads the calibration files of cameras, calibration tools and datasets into the service's Calibration message.
// docs/calibration-files.md lists the formats. stereobp/calibration_files.h has the same readers without protobuf.
//
// Invalid contents throw InvalidArgument. The message names the file, the line or key, and the remedy; it refers to
// each option by the corresponding flag of the stereobp command.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "stereobp/v1/calibration.pb.h"

namespace stereobp {

// The maximum size of one file.
inline constexpr size_t kMaxCalibrationBytes = 2 << 20;

// Information that the files do not contain.
struct CalibrationOptions {
  // The size of one view, or 0 if unknown. ZED and KITTI files describe several sizes, and this selects one.
  int width = 0;
  int height = 0;
  // Selects KITTI's color cameras, 2 and 3, instead of its grayscale cameras.
  bool colour = false;
  // --cameras: the indices of the left and the right camera in a Kalibr chain or a KITTI file.
  std::optional<std::array<int, 2>> cameras = {};
  // --already-rectified: the input is already rectified, so only the projection matrices are used.
  bool already_rectified = false;
  // --lens: the lens model, for a file that has four distortion coefficients and does not specify one.
  v1::LensModel lens_model = v1::LENS_MODEL_UNSPECIFIED;
  // --baseline-unit: the files' length unit, in meters.
  std::optional<double> unit_m = {};
  // --baseline: the distance between the cameras, which overrides the value in the files.
  std::optional<double> baseline_m = {};
};

struct LoadedCalibration {
  // length_unit_unknown is set if neither the format nor the options specify a unit.
  v1::Calibration message;
  // One line for display: the format, the selected cameras or video mode, and the baseline.
  std::string summary;
};

struct CalibrationText {
  std::string name;  // Used in error messages, and to identify the left and the right camera if the contents do not.
  std::string text;
};

// The format of each file is detected from its contents. The files may be in any order, and together must describe
// exactly one pair of cameras.
LoadedCalibration ParseCalibration(const std::vector<CalibrationText>& files, const CalibrationOptions& options = {});
LoadedCalibration ReadCalibration(const std::vector<std::filesystem::path>& files,
                                  const CalibrationOptions& options = {});

}  // namespace stereobp
