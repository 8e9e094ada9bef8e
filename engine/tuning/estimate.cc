#include "engine/tuning/estimate.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>
#include <type_traits>

namespace stereobp::tuning {
namespace {

using Histogram = MapStatistics::Histogram;

double CountSamples(const Histogram& histogram) { return std::accumulate(histogram.begin(), histogram.end(), 0.0); }

// The function min(slope * value, cap).
struct TruncatedLinear {
  double slope;
  double cap;
};

// Fits a mixture of a geometric distribution and outliers that are uniform over `outlier_range` values, by expectation
// maximization. Returns the approximation of its negative log-probability, in nats.
TruncatedLinear FitTruncatedLinear(const Histogram& histogram, double outlier_range) {
  const double sample_count = CountSamples(histogram);
  // Pseudocounts keep the weights finite for a histogram without nonzero values or without outliers.
  const double pseudocount = 0.002 * sample_count;
  double inlier_fraction = 0.9;
  double decay = 0.5;  // P(value + 1) / P(value) for inliers.
  for (int iteration = 0; iteration < 20; ++iteration) {
    double inlier_count = 0;
    double inlier_sum = 0;
    double density = inlier_fraction * (1 - decay);
    for (int value = 0; value < MapStatistics::kBinCount && density > 1e-12; ++value) {
      const double bin_inliers = histogram[value] * density / (density + (1 - inlier_fraction) / outlier_range);
      inlier_count += bin_inliers;
      inlier_sum += bin_inliers * value;
      density *= decay;
    }
    inlier_fraction = (inlier_count + pseudocount) / (sample_count + 2 * pseudocount);
    decay = (inlier_sum + pseudocount) / (inlier_count + inlier_sum + 2 * pseudocount);
  }
  const double inlier_odds = inlier_fraction * (1 - decay) * outlier_range / (1 - inlier_fraction);  // At value 0.
  return {-std::log(decay) * inlier_odds / (1 + inlier_odds), std::log1p(inlier_odds)};
}

// Returns nats per unit of census cost. Census costs are approximately Gaussian, not exponential, so this is the slope
// of the log-likelihood ratio between the distributions of correct and of incorrect matches.
double EstimateCensusSlope(const MapStatistics& statistics) {
  const auto compute_moment = [](const Histogram& histogram, int order) {
    double sum = 0;
    for (int value = 0; value < MapStatistics::kBinCount; ++value) sum += histogram[value] * std::pow(value, order);
    return sum / CountSamples(histogram);
  };
  const auto compute_variance = [&](const Histogram& histogram) {
    return compute_moment(histogram, 2) - std::pow(compute_moment(histogram, 1), 2);
  };
  const Histogram& correct = statistics.residuals;
  const Histogram& incorrect = statistics.mismatch_residuals;
  const double mean_difference = compute_moment(incorrect, 1) - compute_moment(correct, 1);
  // The census windows of neighbors overlap, so each pixel contributes only this fraction of an independent sample.
  constexpr double kIndependentFraction = 0.55;
  return kIndependentFraction *
         std::max(2 * mean_difference / (compute_variance(incorrect) + compute_variance(correct) + 1), 0.01);
}

// Returns the factor by which the independence assumption overweights the data term. Blur and differences in exposure
// or lighting correlate neighboring residuals, and the standard deviation of a sum of correlated terms exceeds that of
// independent terms by the square root of the correlation length.
double EstimateCorrelationFactor(const MapStatistics& statistics) {
  const auto& autocorrelation = statistics.residual_autocorrelation;
  if (autocorrelation[0] == 0) return 1;
  const double correlation_length_px =
      2 * std::accumulate(autocorrelation.begin(), autocorrelation.end(), 0.0) / autocorrelation[0] - 1;
  return std::sqrt(std::max(correlation_length_px, 1.0));
}

// Sets the data term's parameters, and returns the number of cost units per nat.
double EstimateDataTerm(const MapStatistics& statistics, Params& params) {
  if (params.data_cost == DataCost::kCensusGradient) {
    if (params.schedule != Schedule::kBanded) params.data_weight = 1;
    return 1 / EstimateCensusSlope(statistics);
  }
  const TruncatedLinear fit = FitTruncatedLinear(statistics.residuals, MapStatistics::kBinCount);
  params.data_cap = fit.cap / fit.slope;
  // The nonlinear costs are scaled to equal the linear fit at the truncation threshold.
  const double difference = std::min(params.data_cap, 127.0);
  params.data_weight = params.data_cost == DataCost::kAbsoluteDifference ? fit.slope
                       : params.data_cost == DataCost::kSquaredDifference
                           ? fit.slope / difference
                           : fit.slope * difference / (-2 * std::log1p(-difference / 255));
  return 1;
}

// Returns the first census preset with the same band_labels, or the default preset if there is none.
const Params& FindReferencePreset(const Params& params) {
  for (const Preset& preset : Presets()) {
    if (preset.params.data_cost == DataCost::kCensusGradient && preset.params.band_labels == params.band_labels) {
      return preset.params;
    }
  }
  return Presets().front().params;
}

// Sets all step and jump penalties to a preset's, scaled by one factor that is derived from `estimated_jump_penalty`. A
// single map does not determine the at-edge penalties reliably enough to estimate them separately.
void ScalePenalties(double estimated_jump_penalty, Params& params) {
  const Params& preset = FindReferencePreset(params);
  double scale = estimated_jump_penalty / preset.jump_penalty;
  // The census is invariant to contrast, so the preset's scale is as reliable as the estimate. Use their geometric
  // mean.
  if (params.data_cost == DataCost::kCensusGradient) scale = std::sqrt(scale);
  // Clamping only the largest penalty to its upper bound would change the ratios, so limit the scale instead.
  const int max_jump_penalty = ClampToBounds({.jump_penalty = INT_MAX}).jump_penalty;
  scale = std::min(scale, 1.0 * max_jump_penalty / preset.jump_penalty);
  for (const auto penalty :
       {&Params::step_penalty, &Params::step_penalty_at_edge, &Params::jump_penalty, &Params::jump_penalty_at_edge,
        &Params::coarse_step_penalty, &Params::coarse_step_penalty_at_edge, &Params::coarse_jump_penalty,
        &Params::coarse_jump_penalty_at_edge}) {
    params.*penalty = static_cast<int>(std::lround(preset.*penalty * scale));
  }
}

// Adjusts the penalties to `run_length_px`, the mean length of a run of constant disparity. The step penalty flattens a
// slanted surface when it exceeds the data term summed over one run, so it can grow with the run length. Long runs also
// indicate a few large surfaces, whose discontinuities coincide with image edges.
void AdjustPenaltiesToRunLength(double run_length_px, Params& params) {
  constexpr double kTypicalRunLengthPx = 22;
  const double factor = std::max(run_length_px / kTypicalRunLengthPx, 0.8);
  const auto scale_penalty = [&](int& penalty, double exponent) {
    penalty = static_cast<int>(std::lround(penalty * std::pow(factor, exponent)));
  };
  scale_penalty(params.step_penalty, 1.5);
  scale_penalty(params.jump_penalty, 0.5);
  if (factor > 1) scale_penalty(params.coarse_jump_penalty_at_edge, -1);
}

void EstimateSmoothnessTerm(const MapStatistics& statistics, int label_count, double cost_per_nat, Params& params) {
  Histogram all_steps = statistics.steps[0];
  for (int step = 0; step < MapStatistics::kBinCount; ++step) all_steps[step] += statistics.steps[1][step];
  // A histogram with at most 1% of the samples is replaced by the combined one.
  const auto fit_steps = [&](const Histogram& steps) {
    const TruncatedLinear fit =
        FitTruncatedLinear(CountSamples(steps) > CountSamples(all_steps) / 100 ? steps : all_steps, label_count);
    return TruncatedLinear{fit.slope * cost_per_nat, fit.cap * cost_per_nat};
  };
  const TruncatedLinear flat = fit_steps(statistics.steps[0]);
  const TruncatedLinear edge = fit_steps(statistics.steps[1]);
  const TruncatedLinear combined = fit_steps(all_steps);
  switch (params.smoothness) {
    case SmoothnessModel::kStepAndJump:
      ScalePenalties(combined.cap, params);
      if (params.data_cost == DataCost::kCensusGradient) {
        AdjustPenaltiesToRunLength(std::exp(flat.slope / cost_per_nat), params);
      }
      return;
    case SmoothnessModel::kPotts:
      params.smoothness_weight = (combined.slope + combined.cap) / 2;
      return;
    case SmoothnessModel::kContrastPotts:
      params.smoothness_weight = (flat.slope + flat.cap) / 2;
      params.smoothness_weight_at_edge = (edge.slope + edge.cap) / 2;
      return;
    case SmoothnessModel::kTruncatedLinear:
    case SmoothnessModel::kTruncatedQuadratic: {
      // The penalty is constant beyond the cap, so a slanted surface has a lower energy as a staircase of a few large
      // steps than as a ramp, and over a few pixels the data term cannot distinguish the two. The cap is therefore set
      // above the disparity change of typical surfaces over kSlantDistancePx.
      const TruncatedLinear slant =
          FitTruncatedLinear(CountSamples(statistics.slants) > 0 ? statistics.slants : all_steps, label_count);
      // Only these two models get the correlation correction. The others cannot represent slant, so a higher weight
      // would only flatten their surfaces.
      const double correlation_factor = EstimateCorrelationFactor(statistics);
      params.smoothness_weight = correlation_factor * combined.slope;
      params.smoothness_cap = correlation_factor * std::max(combined.cap, combined.slope * slant.cap / slant.slope);
      return;
    }
  }
}

}  // namespace

Params ClampToBounds(Params params) {
  ForEachParam(params, []<class T>(std::string_view /*name*/, T& value, const Bounds& bounds) {
    if constexpr (std::is_same_v<T, int> || std::is_same_v<T, double>) {
      value = std::clamp<T>(value, bounds.low, bounds.high);
    }
  });
  return params;
}

Params MakeMeasurementParams(Params params) {
  params.fill_holes = true;
  if (params.smoothness == SmoothnessModel::kTruncatedLinear) {
    params.smoothness_cap =
        std::max(params.smoothness_cap, 2 * MapStatistics::kSlantDistancePx * params.smoothness_weight);
  }
  return ClampToBounds(params);
}

Params EstimateWeights(const MapStatistics& statistics, const Params& params, int label_count) {
  constexpr double kMinSampleCount = 100;
  if (CountSamples(statistics.residuals) < kMinSampleCount ||
      CountSamples(statistics.steps[0]) + CountSamples(statistics.steps[1]) < kMinSampleCount) {
    return params;
  }
  // In a blank frame, incorrect matches also have zero residual.
  if (statistics.mismatch_residuals[0] > 0.9 * CountSamples(statistics.residuals)) return params;
  Params result = params;
  const double cost_per_nat = EstimateDataTerm(statistics, result);
  EstimateSmoothnessTerm(statistics, label_count, cost_per_nat, result);
  return ClampToBounds(result);
}

}  // namespace stereobp::tuning
