#include "client/cli/output/corrected_calibration_file.h"

#include <algorithm>
#include <format>
#include <stdexcept>

#include "client/cli/messages.h"
#include "engine/io/file.h"

namespace stereobp::cli {

void CorrectedCalibrationFile::AddResponse(const v1::MatchResponse& response) {
  if (path_.empty() || !response.has_drift() || WasInvalidated(response) ||
      std::ranges::contains(response.diagnostics(), v1::DIAGNOSTIC_CODE_ROWS_MISALIGNED, &v1::Diagnostic::code)) {
    return;
  }
  has_estimate_ = true;
  corrected_calibration_.reset();
  if (response.has_corrected_calibration()) corrected_calibration_ = response.corrected_calibration();
}

void CorrectedCalibrationFile::Write(const v1::Calibration& input_calibration) const {
  if (path_.empty()) return;
  if (!has_estimate_) {
    throw std::runtime_error(std::format(
        "--corrected-calibration {} was not written, because no frame has a valid drift estimate; use textured views "
        "without an input fault",
        path_.string()));
  }
  io::WriteFile(path_, FormatJson(corrected_calibration_.value_or(input_calibration)) + "\n");
}

}  // namespace stereobp::cli
