#include "client/cli/tune/likelihood.h"

#include <algorithm>
#include <cmath>

#include "engine/tuning/estimate.h"

namespace stereobp::cli::tune {
namespace {

using tuning::MapStatistics;

// Returns the total of feature(value) over all samples in `histogram`.
template <class Feature>
double SumFeature(const MapStatistics::Histogram& histogram, const Feature& feature) {
  double sum = 0;
  for (int value = 0; value < MapStatistics::kBinCount; ++value) sum += histogram[value] * feature(value);
  return sum;
}

}  // namespace

Params ApplyLikelihoodStep(const Params& params, const MapStatistics& ground_truth, const MapStatistics& inferred,
                           double learning_rate) {
  // Adding 1 to both totals gives a factor of 1 for a feature that never occurs.
  const auto compute_factor = [&](const auto& compute_total) {
    const double ratio = (compute_total(inferred) + 1) / (compute_total(ground_truth) + 1);
    return std::pow(std::clamp(ratio, 0.25, 4.0), learning_rate);
  };
  // Selects neighbor pairs by their image contrast. A "step" is the absolute disparity difference of a pair.
  enum PairMask : uint8_t { kFlatPairs = 1, kEdgePairs = 2, kAllPairs = 3 };
  const auto compute_step_factor = [&](PairMask pairs, const auto& feature) {
    return compute_factor([&](const MapStatistics& statistics) {
      return ((pairs & kFlatPairs) != 0 ? SumFeature(statistics.steps[0], feature) : 0) +
             ((pairs & kEdgePairs) != 0 ? SumFeature(statistics.steps[1], feature) : 0);
    });
  };
  const auto is_nonzero = [](int step) { return step > 0; };
  Params updated = params;

  if (params.schedule != Schedule::kBanded) {
    const double cap = params.data_cost == DataCost::kCensusGradient ? MapStatistics::kBinCount : params.data_cap;
    const int exponent = params.data_cost == DataCost::kSquaredDifference ? 2 : 1;
    updated.data_weight *= compute_factor([&](const MapStatistics& statistics) {
      return SumFeature(statistics.residuals,
                        [&](int residual) { return std::pow(std::min<double>(residual, cap), exponent); });
    });
  }
  if (params.smoothness == SmoothnessModel::kStepAndJump) {
    const auto scale_penalty = [](int& penalty, double factor) {
      penalty = static_cast<int>(std::lround(std::max(penalty, 1) * factor));
    };
    const auto is_unit_step = [](int step) { return step == 1; };
    const auto is_jump = [](int step) { return step > 1; };
    scale_penalty(updated.step_penalty, compute_step_factor(kFlatPairs, is_unit_step));
    scale_penalty(updated.step_penalty_at_edge, compute_step_factor(kEdgePairs, is_unit_step));
    scale_penalty(updated.jump_penalty, compute_step_factor(kFlatPairs, is_jump));
    scale_penalty(updated.jump_penalty_at_edge, compute_step_factor(kEdgePairs, is_jump));
  } else if (params.smoothness == SmoothnessModel::kPotts) {
    updated.smoothness_weight *= compute_step_factor(kAllPairs, is_nonzero);
  } else if (params.smoothness == SmoothnessModel::kContrastPotts) {
    updated.smoothness_weight *= compute_step_factor(kFlatPairs, is_nonzero);
    updated.smoothness_weight_at_edge *= compute_step_factor(kEdgePairs, is_nonzero);
  } else {
    const auto compute_distance = [&](int step) {
      return params.smoothness == SmoothnessModel::kTruncatedQuadratic ? step * step : step;
    };
    const auto is_truncated = [&](int step) {
      return compute_distance(step) * params.smoothness_weight >= params.smoothness_cap;
    };
    updated.smoothness_weight *=
        compute_step_factor(kAllPairs, [&](int step) { return is_truncated(step) ? 0 : compute_distance(step); });
    updated.smoothness_cap *= compute_step_factor(kAllPairs, is_truncated);
  }
  return tuning::ClampToBounds(updated);
}

}  // namespace stereobp::cli::tune
