#include "engine/camera/calibration/finalize.h"

#include <cmath>
#include <format>
#include <utility>

#include "stereobp/errors.h"

namespace stereobp::camera {
namespace {

// Returns the distance between the cameras, or 0 if the calibration has no extrinsics.
double ComputeBaseline(const Calibration& calibration) {
  if (calibration.rectified) return std::abs(calibration.rectified->baseline_m);
  if (!calibration.right_from_left) return 0;
  double squared_norm = 0;
  for (const double component : calibration.right_from_left->translation_m) squared_norm += component * component;
  return std::sqrt(squared_norm);
}

void ScaleLengths(double factor, Calibration& calibration) {
  if (calibration.rectified) {
    calibration.rectified->baseline_m *= factor;
  } else {
    for (double& component : calibration.right_from_left->translation_m) component *= factor;
  }
}

void ValidateViewSize(const Calibration& calibration, const std::string& file_names,
                      const CalibrationFileOptions& options) {
  const int64_t width = calibration.width_px;
  const int64_t height = calibration.height_px;
  if (width == 0 || options.width == 0 || (width == options.width && height == options.height)) return;
  throw InvalidArgument(
      std::format("{}: the calibration is for views of {}x{}, but these are {}x{}; use a calibration made at this "
                  "size, or frames that were not resized or cropped",
                  file_names, width, height, options.width, options.height));
}

}  // namespace

ParsedCalibration FinalizeCalibration(Calibration calibration, std::optional<LengthUnit> unit,
                                      const std::string& format_names, const std::string& file_names,
                                      const CalibrationFileOptions& options) {
  ValidateViewSize(calibration, file_names, options);
  const double baseline = ComputeBaseline(calibration);
  if (!std::isnormal(baseline)) {
    throw InvalidArgument(std::format("{}: the baseline is {}, but must be finite and non-zero", file_names, baseline));
  }
  if (options.unit_m && unit && !unit->is_overridable && std::abs(*options.unit_m / unit->meters - 1) > 1e-9) {
    throw InvalidArgument(std::format(
        "{}: the length unit is {:g} m, but --baseline-unit is {:g} m; omit --baseline-unit, or pass --baseline",
        file_names, unit->meters, *options.unit_m));
  }
  if (options.unit_m) unit = {.meters = *options.unit_m};
  if (options.baseline_m) unit = {.meters = *options.baseline_m / baseline};
  ScaleLengths(unit ? unit->meters : 1, calibration);
  calibration.length_unit_unknown = !unit;
  std::string summary =
      std::format("{}; {} frames; baseline {:.5g} {}", format_names, calibration.left ? "raw" : "rectified",
                  ComputeBaseline(calibration), unit ? "m" : "in an unknown unit");
  return {.calibration = std::move(calibration), .summary = std::move(summary)};
}

}  // namespace stereobp::camera
