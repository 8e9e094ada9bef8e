#include "engine/diagnostics/drift_fit.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <opencv2/core.hpp>

namespace stereobp::diagnostics {
namespace {

using camera::DriftCorrection;
using camera::DriftTransform;
using camera::NormalizedPoint;

// The fitted parameters. The first kRightParameterCount leave the left view unchanged.
constexpr std::array kParameters = {&DriftCorrection::pitch,        &DriftCorrection::roll,
                                    &DriftCorrection::scale_change, &DriftCorrection::row_shift,
                                    &DriftCorrection::yaw,          &DriftCorrection::baseline_roll,
                                    &DriftCorrection::baseline_yaw, &DriftCorrection::distortion};
constexpr int kParameterCount = kParameters.size();
constexpr int kRightParameterCount = 5;
using ParameterVector = cv::Vec<double, kParameterCount>;

constexpr double kInlierThresholdPx = 0.75;

// Returns the standard deviations of zero-mean priors on kParameters. The scale, the row shift and the yaw change the
// disparity at the sides of the view several times as much as the row offset, so they must not absorb small errors of
// the lens model. Their priors are heavy-tailed: narrow until the estimate itself is large.
ParameterVector ComputePriorStddevs(const DriftCorrection& estimate, double min_stddev, bool is_unrectified) {
  if (is_unrectified) return {0.2, 0.2, 0.05, 0.05, 0.1, 0.05, 0.1, 0.5};
  const double offset = std::abs(estimate.pitch + estimate.row_shift);
  const auto widen = [&](double stddev, double value) { return min_stddev + stddev + 0.7 * std::abs(value); };
  return {0.05, widen(0.002, estimate.roll), widen(0, estimate.scale_change), widen(0.5 * offset, estimate.row_shift),
          widen(0.1 * (offset + std::abs(estimate.roll)), estimate.yaw)};
}

double ComputeMedianValue(std::vector<double> values) {
  const auto median = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, median);
  return *median;
}

}  // namespace

DriftEstimator::DriftEstimator(const camera::FrameGeometry& geometry)
    : geometry_(geometry), applied_(geometry.correction.value_or(DriftCorrection{})) {
  for (int view_index = 0; view_index < 2; ++view_index) {
    intrinsics_[view_index] = camera::DownscaleIntrinsics(geometry.GetRectifiedIntrinsics(view_index),
                                                          geometry.downscale, 0, geometry.first_matched_row);
  }
}

std::optional<DriftFit> DriftEstimator::FitDrift(std::span<const PatchMatch> matches, int scale,
                                                 const DriftCorrection& initial) const {
  std::vector<Correspondence> correspondences;
  for (const PatchMatch& match : matches) {
    if (match.HasPreciseRow()) correspondences.push_back(MakeCorrespondence(match));
  }
  if (std::ssize(correspondences) < kMinMatchCount) return std::nullopt;
  const bool may_fit_left_view = geometry_.auto_rectify && std::ssize(correspondences) >= 4 * kParameterCount;
  DriftCorrection right_only = initial;
  for (int i = kRightParameterCount; may_fit_left_view && i < kParameterCount; ++i) right_only.*kParameters[i] = 0;
  DriftFit fit = EvaluateFit(correspondences, scale, Optimize(correspondences, scale, right_only, false));
  // The left view is resampled only if that is clearly better.
  constexpr double kMaxRightOnlyResidualPx = 0.2;
  if (may_fit_left_view && fit.residual_px > kMaxRightOnlyResidualPx * scale) {
    const DriftFit both = EvaluateFit(correspondences, scale, Optimize(correspondences, scale, initial, true));
    if (both.residual_px < 0.7 * fit.residual_px) fit = both;
  }
  return fit.inlier_count >= kMinMatchCount ? std::optional(fit) : std::nullopt;
}

double DriftEstimator::PredictRowOffset(const DriftTransform& transform, const preprocess::Patch& patch,
                                        float disparity) const {
  PatchMatch match{.patch = patch, .disparity = disparity};
  for (int iteration = 0; iteration < 3; ++iteration) {
    match.row_offset -= static_cast<float>(ComputeResidual(transform, MakeCorrespondence(match)));
  }
  return match.row_offset;
}

double DriftEstimator::PredictDisparity(const DriftTransform& transform, const PatchMatch& match) const {
  const auto [left, right] = MakeCorrespondence(match).points;
  return focal_px() * (transform.CorrectPoint(0, left).x - transform.CorrectPoint(1, right).x) + intrinsics_[0].cx_px -
         intrinsics_[1].cx_px;
}

Drift DriftEstimator::DescribeDrift(const DriftFit& fit) const {
  constexpr double kDegreesPerRadian = 180 / std::numbers::pi;
  const DriftTransform transform(fit.correction);
  const Intrinsics intrinsics = geometry_.GetRectifiedIntrinsics(1);
  // `u` and `v` are fractions of the width and height.
  const auto compute_offset_px = [&](double u, double v) {
    const NormalizedPoint point{(u * geometry_.view_size.width - intrinsics.cx_px) / intrinsics.fx_px,
                                (v * geometry_.view_size.height - intrinsics.cy_px) / intrinsics.fy_px};
    return intrinsics.fy_px * (transform.RestorePoint(1, point).y - transform.RestorePoint(0, point).y);
  };
  Drift drift{.pitch_deg = (fit.correction.pitch + std::atan(fit.correction.row_shift)) * kDegreesPerRadian,
              .roll_deg = fit.correction.roll * kDegreesPerRadian,
              .scale = 1 + fit.correction.scale_change,
              .row_offset_px = compute_offset_px(0.5, 0.5),
              .residual_px = fit.row_error_px * geometry_.downscale,
              .match_count = fit.inlier_count,
              .corrected = geometry_.correction.has_value()};
  for (const double u : {0.0, 0.5, 1.0}) {
    for (const double v : {0.0, 0.5, 1.0}) {
      drift.max_row_offset_px = std::max(drift.max_row_offset_px, std::abs(compute_offset_px(u, v)));
    }
  }
  return drift;
}

DriftEstimator::Correspondence DriftEstimator::MakeCorrespondence(const PatchMatch& match) const {
  const auto restore_point = [&](int view_index, double x, double y) {
    const auto [fx, fy, cx, cy] = intrinsics_[view_index];
    return applied_.RestorePoint(view_index, {(x - cx) / fx, (y - cy) / fy});
  };
  const double x = match.patch.x + (preprocess::kPatchWidth - 1) / 2.0;
  const double y = match.patch.y + (preprocess::kPatchHeight - 1) / 2.0;
  return {{restore_point(0, x, y), restore_point(1, x - match.disparity, y + match.row_offset)},
          1 / (1 + 4.0 * match.row_uncertainty * match.row_uncertainty)};
}

double DriftEstimator::ComputeResidual(const DriftTransform& transform, const Correspondence& correspondence) const {
  const auto& [left, right] = correspondence.points;
  return intrinsics_[0].fy_px * (transform.CorrectPoint(1, right).y - transform.CorrectPoint(0, left).y);
}

// Gauss-Newton steps on a Cauchy loss whose scale decreases.
DriftCorrection DriftEstimator::Optimize(std::span<const Correspondence> correspondences, int scale,
                                         DriftCorrection correction, bool fits_left_view) const {
  constexpr double kDerivativeStep = 1e-5;
  constexpr double kMatchStddevPx = 0.25;
  // The errors of a lens model are correlated, so all matches together count as at most this many.
  constexpr double kMaxIndependentCount = 40;
  // A raw view's principal point is not where a yaw needs it to be, so its yaw is left as calibrated.
  const int parameter_count =
      fits_left_view ? kParameterCount : kRightParameterCount - (geometry_.HasRawInput() ? 1 : 0);
  const double information = std::min(kMaxIndependentCount / static_cast<double>(correspondences.size()), 1.0) /
                             std::pow(kMatchStddevPx * scale, 2);
  std::vector<DriftTransform> perturbed;
  for (const double loss_scale_px : {8.0, 2.0, 1.0, 0.5, 0.4}) {
    perturbed.clear();
    for (int i = 0; i < parameter_count; ++i) {
      DriftCorrection changed = correction;
      changed.*kParameters[i] += kDerivativeStep;
      perturbed.emplace_back(changed);
    }
    const DriftTransform transform(correction);
    cv::Matx<double, kParameterCount, kParameterCount> hessian;
    ParameterVector gradient;
    for (const Correspondence& correspondence : correspondences) {
      const double residual = ComputeResidual(transform, correspondence);
      const double weight = information * correspondence.weight / (1 + std::pow(residual / (loss_scale_px * scale), 2));
      ParameterVector jacobian;
      for (int i = 0; i < parameter_count; ++i) {
        jacobian[i] = (ComputeResidual(perturbed[i], correspondence) - residual) / kDerivativeStep;
        gradient[i] += weight * jacobian[i] * residual;
        for (int j = 0; j <= i; ++j) hessian(j, i) = hessian(i, j) += weight * jacobian[i] * jacobian[j];
      }
    }
    // The priors start wide, so that the data can move a parameter into the tail.
    const ParameterVector stddevs = ComputePriorStddevs(correction, 2e-4 * loss_scale_px, geometry_.auto_rectify);
    for (int i = 0; i < kParameterCount; ++i) {
      const double precision = i < parameter_count ? 1 / (stddevs[i] * stddevs[i]) : 1;
      hessian(i, i) += precision;
      if (i < parameter_count) gradient[i] += precision * correction.*kParameters[i];
    }
    const ParameterVector step = hessian.solve(gradient, cv::DECOMP_CHOLESKY);
    for (int i = 0; i < parameter_count; ++i) correction.*kParameters[i] -= step[i];
  }
  return correction;
}

DriftFit DriftEstimator::EvaluateFit(std::span<const Correspondence> correspondences, int scale,
                                     const DriftCorrection& correction) const {
  const DriftTransform transform(correction);
  const DriftTransform identity({});
  DriftFit fit{.correction = correction};
  std::vector<double> row_errors;
  std::vector<double> residuals;
  for (const Correspondence& correspondence : correspondences) {
    const double row_offset = ComputeResidual(applied_, correspondence);
    const double residual = ComputeResidual(transform, correspondence);
    row_errors.push_back(std::abs(row_offset));
    residuals.push_back(std::isfinite(residual) ? std::abs(residual) : kMaxImageSide);
    if (residuals.back() > kInlierThresholdPx * scale) continue;
    ++fit.inlier_count;
    fit.misalignment_px += std::pow(row_offset - residual, 2);
    fit.drift_px += std::pow(ComputeResidual(identity, correspondence) - residual, 2);
  }
  fit.misalignment_px = std::sqrt(fit.misalignment_px / std::max(fit.inlier_count, 1));
  fit.drift_px = std::sqrt(fit.drift_px / std::max(fit.inlier_count, 1));
  // The inliers may be concentrated where the row offset is small. An extrapolated offset is less certain.
  constexpr double kExtrapolationWeight = 0.8;
  double square_sum = 0;
  for (const int x_percent : {15, 50, 85}) {
    for (const int y_percent : {15, 50, 85}) {
      const Correspondence point = MakeCorrespondence(
          {.patch = {geometry_.matched_size.width * x_percent / 100, geometry_.matched_size.height * y_percent / 100}});
      square_sum += std::pow(ComputeResidual(transform, point), 2);
    }
  }
  fit.misalignment_px = std::max(fit.misalignment_px, kExtrapolationWeight * std::sqrt(square_sum / 9));
  fit.disparity_error_px =
      std::abs(correction.scale_change - geometry_.GetCorrection().scale_change) * geometry_.matched_size.width / 2;
  fit.row_error_px = ComputeMedianValue(std::move(row_errors));
  fit.residual_px = ComputeMedianValue(std::move(residuals));
  return fit;
}

std::vector<PatchMatch> FindConsensus(std::span<const PatchMatch> matches, float tolerance_px) {
  constexpr int kHypothesisCount = 600;
  constexpr double kMaxSlope = 0.2;
  constexpr double kAmbiguousWeight = 0.25;
  if (matches.empty()) return {};
  const auto get_terms = [](const PatchMatch& match) {
    return cv::Vec3d(1, static_cast<double>(match.patch.x) - match.disparity, match.patch.y);
  };
  const auto compute_error = [&](const cv::Vec3d& model, const PatchMatch& match) {
    return std::abs(model.dot(get_terms(match)) - match.row_offset) / tolerance_px;
  };
  cv::Vec3d best_model;
  double best_score = 0;
  const auto test_model = [&](const cv::Vec3d& model, double weight) {
    if (!(std::hypot(model[1], model[2]) <= kMaxSlope)) return;
    double score = 0;
    for (const PatchMatch& match : matches) {
      const double error = compute_error(model, match);
      score += weight * std::max(1 - error * error, 0.0) * (match.IsReliable() ? 1 : kAmbiguousWeight);
    }
    if (score <= best_score) return;
    best_score = score;
    best_model = model;
  };
  // A constant offset has two degrees of freedom fewer with which to fit outliers, so it gets a higher weight.
  for (const PatchMatch& match : matches) test_model({match.row_offset, 0, 0}, 1.15);
  cv::RNG random;
  for (int i = 0; i < kHypothesisCount; ++i) {
    cv::Matx33d terms;
    cv::Vec3d offsets;
    for (int row = 0; row < 3; ++row) {
      const PatchMatch& match = matches[random(static_cast<unsigned>(matches.size()))];
      std::ranges::copy(get_terms(match).val, &terms(row, 0));
      offsets[row] = match.row_offset;
    }
    test_model(terms.solve(offsets, cv::DECOMP_LU), 1);
  }
  std::vector<PatchMatch> inliers;
  std::ranges::copy_if(matches, std::back_inserter(inliers),
                       [&](const PatchMatch& match) { return compute_error(best_model, match) < 1; });
  return inliers;
}

}  // namespace stereobp::diagnostics
