// Writes --corrected-calibration: the input calibration with the estimated drift undone, as the JSON that --calibration
// reads.
#pragma once

#include <filesystem>
#include <optional>
#include <utility>

#include "stereobp/v1/stereo.pb.h"

namespace stereobp::cli {

class CorrectedCalibrationFile {
 public:
  // An empty `path` disables the output.
  explicit CorrectedCalibrationFile(std::filesystem::path path) : path_(std::move(path)) {}

  // Keeps the response's estimate, unless it has none or its rows remained misaligned.
  void AddResponse(const v1::MatchResponse& response);

  // Writes the last estimate, which is `input_calibration` if that needed no correction. Throws std::runtime_error if
  // no response had an estimate.
  void Write(const v1::Calibration& input_calibration) const;

 private:
  const std::filesystem::path path_;
  bool has_estimate_ = false;
  std::optional<v1::Calibration> corrected_calibration_;
};

}  // namespace stereobp::cli
