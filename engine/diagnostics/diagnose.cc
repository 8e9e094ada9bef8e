#include "engine/diagnostics/diagnose.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>
#include <opencv2/core.hpp>
#include <string>

#include "engine/camera/opencv_image.h"
#include "engine/diagnostics/range_advice.h"
#include "engine/diagnostics/realign.h"

namespace stereobp::diagnostics {
namespace {

bool HasIdenticalBytes(const StereoPair& pair) {
  for (int y = 0; y < pair.left.height; ++y) {
    if (std::memcmp(pair.left.Row(y), pair.right.Row(y), pair.left.RowBytes()) != 0) return false;
  }
  return true;
}

// Averaging blocks of 8x8 pixels removes most of the variance of sensor noise, but not that of a scene.
bool IsBlank(const ImageView& view) {
  const auto compute_stddev = [](const ImageView& image) {
    cv::Scalar means;
    cv::Scalar stddevs;
    cv::meanStdDev(camera::WrapInMat(image), means, stddevs);
    return std::max({stddevs[0], stddevs[1], stddevs[2]});
  };
  constexpr double kRoundingStddev = 0.55;  // Rounding the averages to integers can cause up to 0.5.
  camera::ScratchImages scratch;
  return compute_stddev(camera::Downscale(view, 8, scratch)) <
         std::clamp(compute_stddev(view) / 3, kRoundingStddev, 2.0);
}

Diagnostic MakeIdenticalViewsDiagnostic() {
  return {DiagnosticCode::kIdenticalViews,
          "both views are the same image, with no parallax: take the right view from the other camera"};
}

Diagnostic MakeUnrelatedViewsDiagnostic() {
  return {DiagnosticCode::kUnrelatedViews,
          "the views have almost no matches on the same or nearby rows: check that they are a synchronized stereo "
          "pair, and that they are rectified or sent with their calibration"};
}

Diagnostic MakeSwappedRawViewsDiagnostic() {
  return {DiagnosticCode::kSwappedViews,
          "the views are swapped, because each fits the other camera's calibration: exchange left and right"};
}

Diagnostic MakeSwappedViewsDiagnostic(const camera::FrameGeometry& geometry, const SparseMatches& sparse) {
  const char* alternative = geometry.rig ? "if they are in the correct order, recalibrate the rig"
                                         : "if they are in the correct order and the cameras converge, provide their "
                                           "calibration or a negative min_disparity";
  return {DiagnosticCode::kSwappedViews,
          std::format("the views appear to be swapped, because the median disparity is {:.1f} px: exchange left and "
                      "right or, {}",
                      sparse.ComputeQuantile(0.5, &PatchMatch::disparity), alternative)};
}

// Detects one camera's image that was sent as both views, with different compression or noise.
bool HasNoParallax(const camera::FrameGeometry& geometry, const SparseMatches& sparse) {
  const auto compute_displacement = [](const PatchMatch& match) {
    return std::max(std::abs(match.disparity), std::abs(match.row_offset));
  };
  const bool is_infinity_at_zero = !geometry.rig || std::abs(geometry.GetDepthScale().disparity_offset_px) < 1;
  return is_infinity_at_zero && sparse.ComputeQuantile(0.75, compute_displacement) < 0.25F &&
         sparse.ComputeQuantile(0.95, compute_displacement) < 1;
}

// The message names the views as the request does, before any exchange.
std::optional<Diagnostic> DetectBlankView(const camera::FrameGeometry& geometry, const StereoPair& pair) {
  const bool is_left_blank = IsBlank(geometry.ExchangesViews() ? pair.right : pair.left);
  const bool is_right_blank = IsBlank(geometry.ExchangesViews() ? pair.left : pair.right);
  if (!is_left_blank && !is_right_blank) return std::nullopt;
  const char* single_view_subject = is_left_blank ? "the left view is" : "the right view is";
  return Diagnostic{DiagnosticCode::kBlankView,
                    std::format("{} blank: check the lens caps, the exposure and the camera connections",
                                is_left_blank && is_right_blank ? "both views are" : single_view_subject)};
}

// Requires sparse.fit.
Diagnostic MakeMisalignedRowsDiagnostic(const camera::FrameGeometry& geometry, const SparseMatches& sparse) {
  // The offsets are those of the input, so a correction that has been applied is added.
  const double applied_px =
      DriftEstimator(geometry).DescribeDrift({.correction = geometry.GetCorrection()}).row_offset_px;
  const auto compute_offset_px = [&](double fraction) {
    return applied_px +
           static_cast<double>(sparse.ComputeQuantile(fraction, &PatchMatch::row_offset)) * geometry.downscale;
  };
  const double low_px = compute_offset_px(0.1);
  const double median_px = compute_offset_px(0.5);
  const double high_px = compute_offset_px(0.9);
  const std::string cause =
      high_px - low_px < 2.0 * geometry.downscale
          ? std::format("is {:.1f} px {} than the left", std::abs(median_px), median_px > 0 ? "lower" : "higher")
          : std::format("is rotated or scaled, with a row offset from {:+.1f} to {:+.1f} px across the frame", low_px,
                        high_px);
  const char* remedy = "rectify the frames, or provide the calibration of the raw cameras";
  if (geometry.HasRawInput()) {
    remedy = "check that the calibration is for this rig and that the frames are raw, or recalibrate";
  } else if (!geometry.rig && !geometry.auto_rectify) {
    remedy = "rectify the frames, provide the calibration of the raw cameras, or set auto_rectify";
  }
  return {.code = DiagnosticCode::kRowsMisaligned,
          .message = std::format("the rows are misaligned, because the right view {}: {}", cause, remedy),
          .row_offset_px = median_px};
}

// Returns the faults that affect every pixel.
std::vector<Diagnostic> DetectFrameFaults(const camera::FrameGeometry& geometry, const StereoPair& pair,
                                          const SparseMatches& sparse, const RangeAnalysis& range,
                                          const VerificationMatcher& verifier) {
  if (HasIdenticalBytes(pair)) return {DetectBlankView(geometry, pair).value_or(MakeIdenticalViewsDiagnostic())};
  if (!sparse.HasMatches()) {
    if (const std::optional<Diagnostic> blank = DetectBlankView(geometry, pair)) return {*blank};
    if (!sparse.AreViewsUnrelated()) return {};
  } else if (HasNoParallax(geometry, sparse)) {
    return {MakeIdenticalViewsDiagnostic()};
  }

  const bool is_misaligned = !sparse.HasMatches() || HasMisalignedRows(sparse);
  // Swapped raw views are rectified with each other's maps. That can give any disparity, but it misaligns the rows.
  if (is_misaligned && geometry.HasRawInput() && verifier.IsAlignedWhenSwapped(geometry, pair)) {
    return {MakeSwappedRawViewsDiagnostic()};
  }
  if (!sparse.HasMatches()) return {MakeUnrelatedViewsDiagnostic()};

  std::vector<Diagnostic> faults;
  if (range.IsSwapped()) faults.push_back(MakeSwappedViewsDiagnostic(geometry, sparse));
  if (is_misaligned) faults.push_back(MakeMisalignedRowsDiagnostic(geometry, sparse));
  return faults;
}

}  // namespace

SparseMatches InspectFrame(const camera::FrameGeometry& geometry, const MatchedFrame& frame,
                           const ValidityMask& validity) {
  SparseMatches quick = RunQuickCheck(geometry, frame, validity);
  if (quick.IsConclusive() && !NeedsRealignment(quick) && !IsScaleSuspect(geometry, quick) &&
      !HasMisalignedRows(quick) && !HasNoParallax(geometry, quick) &&
      !RangeAnalysis(geometry, frame.range, quick).IsSuspect()) {
    return quick;
  }
  return RunFullCheck(geometry, frame, validity);
}

std::vector<Diagnostic> DiagnoseFrame(DiagnosticMode mode, const camera::FrameGeometry& geometry,
                                      const StereoPair& pair, const MatchedFrame& frame, const SparseMatches& sparse,
                                      const VerificationMatcher& verifier, ValidityMask& validity) {
  const bool enforces = mode == DiagnosticMode::kEnforce;
  const RangeAnalysis range(geometry, frame.range, sparse);
  std::vector<Diagnostic> faults = DetectFrameFaults(geometry, pair, sparse, range, verifier);
  bool withholds_result = enforces && !faults.empty();
  if (faults.empty() && sparse.HasMatches()) {
    if (range.NeedsVerification()) {
      // A smaller remainder consists of chance matches.
      constexpr double kMinConfirmedFraction = 0.002;
      const Image reference = verifier.MatchWiderRange(frame, range.GetVerificationRange());
      withholds_result =
          enforces && InvalidateUnconfirmed(frame.disparity, reference.view(), validity) < kMinConfirmedFraction;
      const float nearest_px = FindNearestDisparity(reference.view(), geometry.region);
      if (const std::optional<Diagnostic> fault = range.DetectOutOfRange(nearest_px)) faults.push_back(*fault);
    }
    if (const std::optional<Diagnostic> fault = range.DetectPointsBeyondInfinity()) faults.push_back(*fault);
  }
  if (withholds_result && !faults.empty()) {
    for (Diagnostic& fault : faults) fault.result_withheld = true;
    validity.InvalidateAll();
  }
  return faults;
}

}  // namespace stereobp::diagnostics
