#include "engine/plan/volume_plan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <format>
#include <functional>
#include <string>

#include "engine/core/text.h"

namespace stereobp {
namespace {

constexpr int kLabelAlignment = 32;
constexpr int kCensusBits = 16;

// The scalar instantiation of the vector arithmetic.
constexpr int Add(int a, int b) { return a + b; }
constexpr int MulHigh(int a, int b) { return static_cast<int>(int64_t{a} * b >> 16); }
constexpr int ShiftLeftSame(int value, int bits) { return value << bits; }

#define STEREOBP_VECTOR_FUNCTION constexpr
#include "engine/plan/volume_arithmetic-inl.h"
#undef STEREOBP_VECTOR_FUNCTION

int RoundToInt(double value) { return static_cast<int>(std::lround(value)); }

// The largest possible data cost.
struct MaxCost {
  int unscaled;  // As ComputeUnscaledCost returns it.
  double value;  // In parameter units.
};

MaxCost ComputeMaxCost(const CostPlan& plan, double weight) {
  using enum DataCost;
  const std::identity broadcast;
  const double gray_levels = plan.cap / 256.0;
  if (plan.kind == kCensusGradient) {
    const int unscaled = ComputeUnscaledCost<kCensusGradient>(plan.cap, kCensusBits, 0, broadcast);
    return {unscaled, weight * unscaled / 512};
  }
  if (plan.kind == kAbsoluteDifference) {
    return {ComputeUnscaledCost<kAbsoluteDifference>(plan.cap, 0, plan.shift, broadcast), weight * gray_levels};
  }
  if (plan.kind == kSquaredDifference) {
    return {ComputeUnscaledCost<kSquaredDifference>(plan.cap, 0, plan.shift, broadcast),
            weight * gray_levels * gray_levels};
  }
  const int unscaled = ComputeUnscaledCost<kPotential>(plan.cap, 0, plan.shift, broadcast);
  return {unscaled, weight * 2 * std::ldexp(unscaled, -plan.shift) / 16384 * 256 / 255};
}

// The smoothness penalties in parameter units. Index 0 applies at zero contrast, and index 1 across an image edge.
struct Penalties {
  std::array<double, 2> step = {};
  std::array<double, 2> cap = {};
};

Penalties GetPenalties(const Params& params, int label_count) {
  const double weight = params.smoothness_weight;
  if (params.smoothness == SmoothnessModel::kStepAndJump) {
    return {.step = {1.0 * params.step_penalty, 1.0 * params.step_penalty_at_edge},
            .cap = {1.0 * params.jump_penalty, 1.0 * params.jump_penalty_at_edge}};
  }
  if (params.smoothness == SmoothnessModel::kPotts) return {.cap = {weight, weight}};
  if (params.smoothness == SmoothnessModel::kContrastPotts) return {.cap = {weight, params.smoothness_weight_at_edge}};
  // A cap above the penalty of the largest label difference would only reduce the precision.
  const int exponent = params.smoothness == SmoothnessModel::kTruncatedQuadratic ? 2 : 1;
  const double cap = std::min(params.smoothness_cap, weight * std::pow(label_count - 1, exponent));
  return {.step = {weight, weight}, .cap = {cap, cap}};
}

PenaltyPlan PlanPenalty(const Params& params, const Penalties& penalties, double scale, int label_count) {
  PenaltyPlan plan{.quadratic = params.smoothness == SmoothnessModel::kTruncatedQuadratic};
  for (int edge_class = 0; edge_class < kEdgeClassCount; ++edge_class) {
    const double fraction = std::min(1.0 * edge_class * kContrastPerEdgeClass / params.edge_contrast, 1.0);
    const auto interpolate = [&](const std::array<double, 2>& values) {
      return std::lerp(values[0], values[1], fraction) * scale;
    };
    plan.cap[edge_class] = RoundToInt(interpolate(penalties.cap));
    plan.step[edge_class] = RoundToInt(std::min(interpolate(penalties.step), interpolate(penalties.cap)));
    plan.depends_on_contrast |= plan.cap[edge_class] != plan.cap[0] || plan.step[edge_class] != plan.step[0];
  }
  if (params.smoothness == SmoothnessModel::kStepAndJump) {
    plan.radius = 1;
  } else if (penalties.step[0] > 0) {
    plan.step.fill(std::max<int>(plan.step[0], 1));
    const auto is_below_cap = [&](int difference) {
      return plan.step[0] * difference * (plan.quadratic ? difference : 1) < plan.cap[0];
    };
    while (plan.radius < label_count - 1 && is_below_cap(plan.radius + 1)) ++plan.radius;
  }
  return plan;
}

}  // namespace

int GetSubpixelWeight(double gain) { return RoundToInt((1 << kSubpixelWeightBits) / gain); }

int GetMaxVolumeLabels(int width, int height) {
  const int64_t label_count = kMaxVolumeCells / (int64_t{width} * height) / kLabelAlignment * kLabelAlignment;
  return static_cast<int>(std::min<int64_t>(label_count, kMaxDisparities));
}

VolumePlan PlanVolume(int width, int height, const Params& params, DisparityRange range) {
  if (const int max_label_count = GetMaxVolumeLabels(width, height); range.count > max_label_count) {
    ThrowInvalidValue("params.num_disparities", std::to_string(range.count),
                      std::format("at most {} at {}x{} pixels, because this params.schedule stores a full cost volume; "
                                  "use the banded schedule or smaller images",
                                  max_label_count, width, height));
  }
  VolumePlan plan;
  plan.schedule = params.schedule;
  plan.inference = params.inference;
  plan.width = width;
  plan.height = height;
  plan.min_disparity = range.min;
  plan.label_count = range.count;
  plan.iteration_count = params.iterations;
  const int level_count = params.iterations == 0 ? 1 : params.levels;
  (plan.IsSolvedOnHost() ? plan.host_level_count : plan.level_count) = level_count;
  plan.subpixel = params.subpixel;
  plan.subpixel_weight = GetSubpixelWeight(params.subpixel_gain);
  plan.convergence_tolerance = params.convergence_percent / 100;
  plan.tracks_energy = params.report_iterations || plan.convergence_tolerance > 0;

  CostPlan& cost = plan.cost;
  cost.kind = params.data_cost;
  cost.cap = cost.kind == DataCost::kCensusGradient ? params.gradient_cap * 32 : RoundToInt(params.data_cap * 256);
  cost.shift = std::countl_zero(static_cast<uint16_t>(cost.cap));
  const MaxCost max_cost = ComputeMaxCost(cost, params.data_weight);
  const Penalties penalties = GetPenalties(params, range.count);
  const double max_penalty = std::max(penalties.cap[0], penalties.cap[1]);
  // A pyramid sums costs over blocks of pixels, so it needs more headroom.
  plan.scale = (level_count == 1 ? 8191 : 1023) / max_cost.value;
  if (max_penalty * plan.scale > kMaxPenalty) plan.scale = kMaxPenalty / max_penalty;
  cost.gain = std::min(RoundToInt(max_cost.value * plan.scale * 65536 / max_cost.unscaled), 0xffff);
  plan.penalty = PlanPenalty(params, penalties, plan.scale, range.count);
  plan.temperature = static_cast<float>(params.temperature * plan.scale);
  plan.kernels = {{{params.gaussian_weight, params.gaussian_sigma_px},
                   {params.bilateral_weight, params.bilateral_sigma_px, params.bilateral_sigma_grey}}};

  // The smaller of the maximum cost and the maximum penalty maps to 32, similar to the banded solver's range.
  const double reference_cost = (max_penalty > 0 ? std::min(max_penalty, max_cost.value) : max_cost.value) * plan.scale;
  plan.byte_gain = RoundToInt(32 * 65536 / std::max(reference_cost, 32.0));
  plan.prior_gain = 65536 / plan.byte_gain;
  return plan;
}

}  // namespace stereobp
