// Reads the calibration files of cameras, calibration tools and datasets into a Calibration (stereobp/camera.h).
//
// The formats are OpenCV (YAML, XML and JSON), ROS, Kalibr, EuRoC, KITTI, Middlebury, ETH3D, ZED, and the JSON form of
// the service's Calibration message; docs/calibration-files.md has the details. The contents may be untrusted.
//
// Invalid contents throw InvalidArgument. The message names the file, the line or key, and the remedy; it refers to
// each option by the corresponding flag of the stereobp command.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "stereobp/camera.h"

namespace stereobp {

inline constexpr size_t kMaxCalibrationFileBytes = 2 << 20;

// Information that the files do not contain.
struct CalibrationFileOptions {
  // The size of one view, or 0 if unknown. ZED and KITTI files describe several sizes, and this selects one.
  int width = 0;
  int height = 0;
  // Selects KITTI's color cameras, 2 and 3, instead of its grayscale cameras.
  bool prefer_color_cameras = false;
  // --cameras: the indices of the left and the right camera in a Kalibr chain or a KITTI file.
  std::optional<std::array<int, 2>> cameras = {};
  // --already-rectified: the input is already rectified, so only the projection matrices are used.
  bool already_rectified = false;
  // --lens: the lens model, for a file that has four distortion coefficients and does not specify one.
  std::optional<LensModel> lens_model = {};
  // --baseline-unit: the files' length unit, in meters.
  std::optional<double> unit_m = {};
  // --baseline: the distance between the cameras, which overrides the value in the files.
  std::optional<double> baseline_m = {};
};

struct CalibrationFile {
  std::string name;  // Used in error messages, and to identify the left and the right camera if the contents do not.
  std::string text;
};

struct ParsedCalibration {
  // length_unit_unknown is set if neither the format nor the options specify a unit.
  Calibration calibration;
  // One line for display: the format, the selected cameras or video mode, and the baseline.
  std::string summary;
};

// The format of each file is detected from its contents. The files may be in any order, and together must describe
// exactly one pair of cameras.
ParsedCalibration ParseCalibrationFiles(const std::vector<CalibrationFile>& files,
                                        const CalibrationFileOptions& options = {});

// The same, for files on disk. Throws std::system_error if one cannot be read.
ParsedCalibration ReadCalibrationFiles(const std::vector<std::filesystem::path>& paths,
                                       const CalibrationFileOptions& options = {});

}  // namespace stereobp
