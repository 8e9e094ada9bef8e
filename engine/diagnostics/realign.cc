#include "engine/diagnostics/realign.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>

namespace stereobp::diagnostics {
namespace {

// Real calibrations leave a smaller RMS row offset, which costs almost no accuracy.
constexpr double kMinCorrectedOffsetPx = 0.5;
// In a wide view, a change of scale shifts the disparities at the sides much more than it shifts the rows.
constexpr double kMinCorrectedDisparityErrorPx = 1;
// From this row offset on, the error rate rises steeply.
constexpr double kMaxRowOffsetPx = 1.4;

// Returns whether the fit explains the row offsets, which it does not if they are measurement errors.
bool IsSignificant(const DriftFit& fit) { return fit.residual_px < 0.8 * fit.row_error_px; }

// A larger correction indicates the wrong calibration or unrectified input, whose depth would be wrong even with
// aligned rows.
bool IsPlausibleDrift(const camera::DriftCorrection& correction, double focal_px) {
  constexpr double kMaxAngle = 2.5 * std::numbers::pi / 180;
  constexpr double kMaxCenterOffsetPx = 24;  // Applies if it exceeds kMaxAngle.
  constexpr double kMaxScaleChange = 0.03;
  return std::abs(correction.pitch + correction.row_shift) <= std::max(kMaxAngle, kMaxCenterOffsetPx / focal_px) &&
         std::abs(correction.roll) <= kMaxAngle && std::abs(correction.scale_change) <= kMaxScaleChange;
}

// Returns the change of DriftCorrection::disparity_shift that makes the disparities positive; 0 if they already are.
double ComputeDisparityShift(const camera::FrameGeometry& geometry, const SparseMatches& sparse,
                             const camera::DriftCorrection& correction) {
  const DriftEstimator estimator(geometry);
  const camera::DriftTransform transform(correction);
  const auto predict = [&](const PatchMatch& match) {
    return static_cast<float>(estimator.PredictDisparity(transform, match));
  };
  const double low_px = sparse.ComputeQuantile(0.02, predict);
  // The patches may miss the farthest objects.
  const double margin_px = 4 + 0.1 * (sparse.ComputeQuantile(0.9, predict) - low_px);
  return low_px < -0.5 ? (margin_px - low_px) / estimator.focal_px() : 0;
}

}  // namespace

bool NeedsRealignment(const SparseMatches& sparse) {
  return sparse.fit && IsSignificant(*sparse.fit) &&
         (sparse.fit->misalignment_px >= kMinCorrectedOffsetPx * sparse.scale ||
          sparse.fit->disparity_error_px >= kMinCorrectedDisparityErrorPx * sparse.scale);
}

bool IsScaleSuspect(const camera::FrameGeometry& geometry, const SparseMatches& sparse) {
  // After a correction, the underestimate itself would differ from the applied scale on every frame.
  return sparse.fit && !geometry.correction && sparse.fit->disparity_error_px >= kMinCorrectedDisparityErrorPx / 2;
}

bool HasMisalignedRows(const SparseMatches& sparse) {
  if (!sparse.fit) return false;
  const double offset_px =
      std::max(sparse.fit->row_error_px, IsSignificant(*sparse.fit) ? sparse.fit->misalignment_px : 0);
  return offset_px >= kMaxRowOffsetPx * std::max(sparse.scale / 2, 1);
}

std::optional<camera::DriftCorrection> SelectCorrection(const camera::FrameGeometry& geometry,
                                                        const SparseMatches& sparse) {
  // The present correction may be so wrong that the true drift is outside the search.
  if (geometry.correction && sparse.AreViewsUnrelated()) return camera::DriftCorrection{};
  if (!sparse.fit || !sparse.HasMatches()) return std::nullopt;
  camera::DriftCorrection correction = geometry.GetCorrection();
  const double scale_drift_px = std::abs(sparse.fit->correction.scale_change) * geometry.matched_size.width / 2;
  if (geometry.correction && sparse.fit->drift_px < kMinCorrectedOffsetPx / 2 &&
      scale_drift_px < kMinCorrectedDisparityErrorPx / 2) {
    correction = {.disparity_shift = correction.disparity_shift};
  } else if (NeedsRealignment(sparse) || HasMisalignedRows(sparse)) {
    correction = sparse.fit->correction;
  }
  if (geometry.auto_rectify) {
    correction.disparity_shift += ComputeDisparityShift(geometry, sparse, correction);
  } else if (!IsPlausibleDrift(correction, geometry.GetRectifiedIntrinsics(0).fy_px)) {
    return std::nullopt;
  }
  return correction != geometry.GetCorrection() ? std::optional(correction) : std::nullopt;
}

std::optional<Diagnostic> DetectLargeDrift(const camera::FrameGeometry& geometry, const Drift& drift) {
  const double min_reported_offset_px = std::max(2.5, geometry.view_size.width / 512.0);
  if (!drift.corrected || geometry.auto_rectify || drift.max_row_offset_px < min_reported_offset_px)
    return std::nullopt;
  const char* remedy = geometry.rig ? "recalibrate the rig, because its yaw may have drifted too, which biases depth"
                                    : "recalibrate the rig or, if the frames are not rectified, provide their "
                                      "calibration or set auto_rectify";
  return Diagnostic{.code = DiagnosticCode::kRecalibrationNeeded,
                    .message = std::format(
                        "a row offset of up to {:.1f} px was corrected (pitch {:+.2f} deg, roll {:+.2f} deg, scale "
                        "{:.4f}): {}",
                        drift.max_row_offset_px, drift.pitch_deg, drift.roll_deg, drift.scale, remedy),
                    .row_offset_px = drift.row_offset_px};
}

}  // namespace stereobp::diagnostics
