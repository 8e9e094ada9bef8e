// The last step for every format: applies the options that concern the calibration as a whole.
#pragma once

#include <optional>
#include <string>

#include "stereobp/calibration_files.h"

namespace stereobp::camera {

// The unit of the lengths in a file.
struct LengthUnit {
  double meters = 1;
  bool is_overridable = false;  // The unit is only a convention of the format, so --baseline-unit may replace it.
};

// Validates the image size against options.width and options.height, converts the lengths from `unit` (std::nullopt if
// unknown) to meters, and writes the summary, which starts with `format_names`. `file_names` is for error messages.
ParsedCalibration FinalizeCalibration(Calibration calibration, std::optional<LengthUnit> unit,
                                      const std::string& format_names, const std::string& file_names,
                                      const CalibrationFileOptions& options);

}  // namespace stereobp::camera
