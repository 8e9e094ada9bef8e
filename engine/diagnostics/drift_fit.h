// Estimates a rig's drift from the row offsets of patch matches.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "engine/camera/frame_geometry.h"
#include "engine/preprocess/patches.h"

namespace stereobp::diagnostics {

using preprocess::PatchMatch;

// Minimum match count for a drift estimate or a diagnostic.
inline constexpr int kMinMatchCount = 8;

// Lengths are in pixels of the matched rows.
struct DriftFit {
  camera::DriftCorrection correction;  // Replaces the correction with which the views were matched.
  double misalignment_px = 0;          // The RMS row offset that the replacement removes.
  double drift_px = 0;                 // The RMS row offset that `correction` removes from the uncorrected views.
  double row_error_px = 0;             // The median absolute row offset of the matches.
  double residual_px = 0;              // The same after the replacement.
  // The disparity error at the sides of the view, from a wrong scale, that the replacement removes.
  double disparity_error_px = 0;
  int inlier_count = 0;
};

// Relates matches in the matched rows of a frame, which may already be corrected, to a DriftCorrection.
class DriftEstimator {
 public:
  explicit DriftEstimator(const camera::FrameGeometry& geometry);

  // Refines `initial` by robust least squares. Most matches must be within a few pixels of the true model. `scale` is
  // the factor by which the views were downscaled for matching. Returns nullopt with too few inliers.
  [[nodiscard]] std::optional<DriftFit> FitDrift(std::span<const PatchMatch> matches, int scale,
                                                 const camera::DriftCorrection& initial) const;

  // Returns the row offset that a patch with this disparity has in the matched rows, if `transform` is the true drift.
  [[nodiscard]] double PredictRowOffset(const camera::DriftTransform& transform, const preprocess::Patch& patch,
                                        float disparity) const;

  // Returns the disparity that `match` would have if the views were corrected with `transform`.
  [[nodiscard]] double PredictDisparity(const camera::DriftTransform& transform, const PatchMatch& match) const;

  // Returns the value for PipelineResult::drift.
  [[nodiscard]] Drift DescribeDrift(const DriftFit& fit) const;

  [[nodiscard]] double focal_px() const { return intrinsics_[0].fx_px; }

 private:
  // A match in the uncorrected views.
  struct Correspondence {
    std::array<camera::NormalizedPoint, 2> points;
    double weight = 1;
  };

  [[nodiscard]] Correspondence MakeCorrespondence(const PatchMatch& match) const;
  [[nodiscard]] double ComputeResidual(const camera::DriftTransform& transform,
                                       const Correspondence& correspondence) const;
  [[nodiscard]] camera::DriftCorrection Optimize(std::span<const Correspondence> correspondences, int scale,
                                                 camera::DriftCorrection correction, bool fits_left_view) const;
  [[nodiscard]] DriftFit EvaluateFit(std::span<const Correspondence> correspondences, int scale,
                                     const camera::DriftCorrection& correction) const;

  const camera::FrameGeometry& geometry_;
  std::array<Intrinsics, 2> intrinsics_;  // Of the matched rows.
  camera::DriftTransform applied_;
};

// Returns the largest subset of `matches` whose row offsets are within `tolerance_px` of one affine function of their
// position, by RANSAC with a fixed seed. An ambiguous match counts for less than a reliable one.
std::vector<PatchMatch> FindConsensus(std::span<const PatchMatch> matches, float tolerance_px);

}  // namespace stereobp::diagnostics
