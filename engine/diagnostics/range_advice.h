// Finds the parts of a scene that are outside the disparity range or beyond infinity, and suggests a range.
#pragma once

#include <optional>
#include <vector>

#include "engine/camera/frame_geometry.h"
#include "engine/diagnostics/sparse_matches.h"
#include "stereobp/diagnostics.h"

namespace stereobp::diagnostics {

// Considers only the matches in the geometry's region.
class RangeAnalysis {
 public:
  RangeAnalysis(const camera::FrameGeometry& geometry, DisparityRange range, const SparseMatches& sparse);

  // Whether a fault is possible. The thresholds are half of those of the faults, for the quick check's few matches.
  [[nodiscard]] bool IsSuspect() const;
  // Whether so many disparities are implausibly low that the views must be swapped.
  [[nodiscard]] bool IsSwapped() const;
  // Whether so much of the scene is outside the range, for any reason, that the matcher's result needs verification.
  [[nodiscard]] bool NeedsVerification() const;

  // Returns the range for that verification, which includes implausible disparities.
  [[nodiscard]] DisparityRange GetVerificationRange() const;

  [[nodiscard]] std::optional<Diagnostic> DetectPointsBeyondInfinity() const;
  // `nearest_px` is the largest disparity that the verification found. The suggested range contains it.
  [[nodiscard]] std::optional<Diagnostic> DetectOutOfRange(float nearest_px) const;

 private:
  [[nodiscard]] bool Exceeds(int count, int min_count, double min_fraction) const;
  [[nodiscard]] DisparityRange CoverMatches(float min_disparity_px, float nearest_px) const;

  const camera::FrameGeometry& geometry_;
  DisparityRange range_;
  const SparseMatches& sparse_;
  // The lowest disparity that a correct pair can have: that of infinity if there is a calibration. Otherwise it is 0,
  // because a swapped pair cannot be told from converging cameras, unless the request declares them with a negative
  // range.
  float min_plausible_px_;
  std::vector<float> disparities_;  // In ascending order.
  int implausible_count_ = 0;
  int out_of_range_count_ = 0;  // Of the plausible matches.
  int unsearched_count_ = 0;    // Of all matches.
};

}  // namespace stereobp::diagnostics
