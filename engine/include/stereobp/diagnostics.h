// Faults in a frame's input, such as swapped views or misaligned rows, for which a matcher returns a plausible but
// wrong disparity map. ProcessFrame (stereobp/pipeline.h) detects them and reports each as a Diagnostic.
// docs/cameras.md describes how each fault is detected.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "stereobp/errors.h"
#include "stereobp/matcher.h"

namespace stereobp {

// Whether to detect faults, and what to do with the result of a faulty frame.
enum class DiagnosticMode : uint8_t {
  kEnforce,  // Report each fault, and mark the pixels that it affects as unknown.
  kReport,   // Report each fault, and return the result unchanged.
  kOff,      // Do not inspect the views, and so do not correct drift either.
};

// The numeric values are those of v1::DiagnosticCode.
enum class DiagnosticCode : uint8_t {
  kSwappedViews = 1,  // The left view comes from the right camera.
  kRowsMisaligned,    // The rows are misaligned and were not corrected; see Diagnostic::row_offset_px.
  kOutOfRange,        // Much of the scene is outside the disparity range; see Diagnostic::suggested_range.
  kIdenticalViews,    // Both views are the same image.
  kBlankView,         // A view has no content.
  kCalibrationSize,   // The calibration is for another image size. Thrown as a DiagnosticError.
  kUnrelatedViews,    // The views do not show the same scene, at any disparity or nearby row.
  // The last two are warnings: the pixels inside the disparity range are kept.
  kRecalibrationNeeded,  // A large drift was corrected; see PipelineResult::drift.
  kBeyondInfinity,       // Part of the scene is beyond infinity, as it is after a drift in yaw.
};

struct Diagnostic {
  DiagnosticCode code;
  std::string message = {};  // What was measured, and how to correct the fault.
  // For kRowsMisaligned and kRecalibrationNeeded: the typical y_right - y_left before any correction, in pixels of the
  // full-resolution rectified views.
  double row_offset_px = 0;
  // For kOutOfRange: a range that covers the scene. Unset if the scene spans more than kMaxDisparities.
  std::optional<DisparityRange> suggested_range = {};
  bool result_withheld = false;  // Because of this fault, the frame was rejected or all of its pixels are unknown.
};

// An invalid request that also has a DiagnosticCode, so that callers can count it with the other faults.
class DiagnosticError : public InvalidArgument {
 public:
  DiagnosticError(DiagnosticCode code, const std::string& message) : InvalidArgument(message), code_(code) {}

  [[nodiscard]] Diagnostic GetDiagnostic() const { return {.code = code_, .message = what(), .result_withheld = true}; }

 private:
  DiagnosticCode code_;
};

}  // namespace stereobp
