// Reading takes three steps. A parser (parsers.h) turns each file into a Document of keys and values. The first format
// reader (readers.h) that recognizes the document adds its contents to a RigBuilder. Finally, the builder combines the
// contributions of all files into one Calibration.
#include "stereobp/calibration_files.h"

#include <algorithm>
#include <format>

#include "engine/camera/calibration/finalize.h"
#include "engine/camera/calibration/message_json.h"
#include "engine/camera/calibration/parsers.h"
#include "engine/camera/calibration/readers.h"
#include "engine/io/file.h"
#include "stereobp/errors.h"

namespace stereobp {
namespace {

void ValidateFileText(const CalibrationFile& file) {
  if (file.text.size() > kMaxCalibrationFileBytes) {
    throw InvalidArgument(std::format("{} has {} bytes, which exceeds the limit of {}", file.name, file.text.size(),
                                      kMaxCalibrationFileBytes));
  }
  if (file.text.contains('\0')) {
    throw InvalidArgument(file.name + " is not UTF-8 text; if it is a calibration in UTF-16, save it as UTF-8");
  }
}

void ValidateCameraIndices(const CalibrationFileOptions& options) {
  if (!options.cameras) return;
  const auto [left, right] = *options.cameras;
  if (left < 0 || right < 0 || left == right) {
    throw InvalidArgument(
        std::format("--cameras is {},{}, but must be two different non-negative indices", left, right));
  }
}

ParsedCalibration ReadMessageJson(const std::string& file_name, const std::string& json,
                                  const CalibrationFileOptions& options) {
  Calibration calibration = camera::ParseMessageJson(file_name, json);
  if (options.already_rectified) {
    if (!calibration.rectified) {
      throw InvalidArgument(file_name + " has no \"rectified\" field, which --already-rectified requires");
    }
    calibration.left.reset();
    calibration.right.reset();
  }
  const auto unit = calibration.length_unit_unknown ? std::nullopt : std::optional(camera::LengthUnit{.meters = 1});
  return camera::FinalizeCalibration(std::move(calibration), unit, "stereobp's message", file_name, options);
}

}  // namespace

ParsedCalibration ParseCalibrationFiles(const std::vector<CalibrationFile>& files,
                                        const CalibrationFileOptions& options) {
  if (files.empty()) throw InvalidArgument("the list of calibration files is empty");
  ValidateCameraIndices(options);
  camera::RigBuilder builder(options);
  for (const CalibrationFile& file : files) {
    ValidateFileText(file);
    const std::string text = camera::NormalizeText(file.text);
    const size_t content_start = text.find_first_not_of(" \n");
    if (content_start == std::string::npos) throw InvalidArgument(file.name + " is empty");
    const bool is_xml = text[content_start] == '<';
    if (!is_xml) {
      const camera::Document document = camera::ParseKeyValueLines(file.name, text);
      if (TryReadZed(document, builder) || TryReadRosOst(document, builder) || TryReadMiddlebury(document, builder) ||
          TryReadKitti(document, builder)) {
        continue;
      }
    }
    const camera::Document document =
        is_xml ? camera::ParseXml(file.name, text.substr(content_start)) : camera::ParseYaml(file.name, text);
    if (document.FindFirst({"rectified.focal_px", "left.intrinsics.fx_px"}) != nullptr) {
      if (files.size() > 1) document.ThrowError("is a complete calibration; pass no other file with it");
      return ReadMessageJson(file.name, text, options);
    }
    if (TryReadKalibr(document, builder) || TryReadEuroc(document, builder) || TryReadRos(document, builder) ||
        TryReadOpenCv(document, builder)) {
      continue;
    }
    document.ThrowError(
        "is not a calibration in a supported format: OpenCV (with keys such as M1, D1, M2, D2, R and T), ROS, Kalibr, "
        "EuRoC, KITTI, Middlebury, ETH3D or ZED");
  }
  return builder.Build();
}

ParsedCalibration ReadCalibrationFiles(const std::vector<std::filesystem::path>& paths,
                                       const CalibrationFileOptions& options) {
  std::vector<CalibrationFile> files;
  files.reserve(paths.size());
  for (const std::filesystem::path& path : paths) {
    files.push_back({.name = path, .text = io::ReadFile(path, kMaxCalibrationFileBytes)});
  }
  return ParseCalibrationFiles(files, options);
}

}  // namespace stereobp
