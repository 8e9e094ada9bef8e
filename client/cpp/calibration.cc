// Adapts the engine's calibration file readers to protobuf types.
#include "stereobp/calibration.h"

#include <utility>

#include "proto/convert/calibration.h"
#include "stereobp/calibration_files.h"

namespace stereobp {
namespace {

static_assert(kMaxCalibrationBytes == kMaxCalibrationFileBytes);

CalibrationFileOptions MakeFileOptions(const CalibrationOptions& options) {
  std::optional<LensModel> lens_model;
  if (options.lens_model != v1::LENS_MODEL_UNSPECIFIED) {
    lens_model = options.lens_model == v1::LENS_MODEL_FISHEYE ? LensModel::kFisheye : LensModel::kPinhole;
  }
  return {.width = options.width,
          .height = options.height,
          .prefer_color_cameras = options.colour,
          .cameras = options.cameras,
          .already_rectified = options.already_rectified,
          .lens_model = lens_model,
          .unit_m = options.unit_m,
          .baseline_m = options.baseline_m};
}

LoadedCalibration MakeLoadedCalibration(ParsedCalibration parsed) {
  return {.message = convert::ToMessage(parsed.calibration), .summary = std::move(parsed.summary)};
}

}  // namespace

LoadedCalibration ParseCalibration(const std::vector<CalibrationText>& files, const CalibrationOptions& options) {
  std::vector<CalibrationFile> engine_files;
  engine_files.reserve(files.size());
  for (const CalibrationText& file : files) engine_files.push_back({.name = file.name, .text = file.text});
  return MakeLoadedCalibration(ParseCalibrationFiles(engine_files, MakeFileOptions(options)));
}

LoadedCalibration ReadCalibration(const std::vector<std::filesystem::path>& files, const CalibrationOptions& options) {
  return MakeLoadedCalibration(ReadCalibrationFiles(files, MakeFileOptions(options)));
}

}  // namespace stereobp
