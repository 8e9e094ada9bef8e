#include "stereobp/params.h"

#include <array>
#include <bit>
#include <format>
#include <string>
#include <type_traits>
#include <utility>

#include "engine/core/text.h"

namespace stereobp {
namespace {

// Enum values as the command's flags spell them. The enums start at 1.
template <class Enum>
std::string_view GetEnumName(Enum value, std::initializer_list<std::string_view> names) {
  return names.begin()[std::to_underlying(value) - 1];
}
std::string_view FormatValue(EdgeFilter value) {
  return GetEnumName(value, {"none", "sobel", "canny", "phase-congruency"});
}
std::string_view FormatValue(DataCost value) {
  return GetEnumName(value, {"census-gradient", "absolute-difference", "squared-difference", "potential", "learned"});
}
std::string_view FormatValue(SmoothnessModel value) {
  return GetEnumName(value, {"step-and-jump", "potts", "contrast-potts", "truncated-linear", "truncated-quadratic"});
}
std::string_view FormatValue(Schedule value) {
  return GetEnumName(value, {"banded", "sweeps", "checkerboard", "synchronous"});
}
std::string_view FormatValue(Inference value) {
  return GetEnumName(value, {"min-sum", "trws", "sum-product", "mean-field"});
}
template <class T>
  requires std::is_arithmetic_v<T>
std::string FormatValue(T value) {
  return std::format("{}", value);
}

// Builds the message only on failure, so that validating valid parameters allocates nothing.
template <class T>
void CheckParam(bool is_valid, std::string_view name, T value, std::string_view rule, std::string_view context = {}) {
  if (!is_valid)
    ThrowInvalidValue(std::format("params.{}", name), FormatValue(value), std::format("{}{}", rule, context));
}

void CheckBounds(std::string_view name, double value, Bounds bounds) {
  if (!(value >= bounds.low && value <= bounds.high)) {
    CheckRange(std::format("params.{}", name), value, bounds.low, bounds.high);
  }
}

void CheckBandSize(std::string_view name, int label_count) {
  CheckParam(std::has_single_bit(static_cast<unsigned>(label_count)), name, label_count, "8, 16, 32 or 64");
}

bool IsBandedCost(DataCost cost) { return cost == DataCost::kCensusGradient || cost == DataCost::kLearned; }

// The banded solver makes one min-sum sweep in 8-bit arithmetic, and derives its pyramid from the disparity range.
void CheckBandedSchedule(const Params& params) {
  const auto check_param = [](bool is_valid, std::string_view name, auto value, std::string_view rule) {
    CheckParam(is_valid, name, value, rule,
               " when params.schedule is banded; other values require sweeps, checkerboard or synchronous");
  };
  check_param(IsBandedCost(params.data_cost), "data_cost", params.data_cost, "census-gradient or learned");
  check_param(params.smoothness == SmoothnessModel::kStepAndJump, "smoothness", params.smoothness, "step-and-jump");
  check_param(params.inference == Inference::kMinSum, "inference", params.inference, "min-sum");
  check_param(params.levels == 1, "levels", params.levels, "1");
  check_param(params.iterations == 1, "iterations", params.iterations, "1");
  check_param(!params.report_iterations, "report_iterations", params.report_iterations, "false");
  check_param(params.convergence_percent == 0, "convergence_percent", params.convergence_percent, "0");
}

void CheckVolumeSchedule(const Params& params) {
  CheckParam(params.data_cost != DataCost::kLearned, "schedule", params.schedule,
             "banded when params.data_cost is learned");
  if (params.inference == Inference::kTrws) {
    CheckParam(params.schedule == Schedule::kSweeps, "schedule", params.schedule,
               "sweeps when params.inference is trws: its lower bound requires a sequential order");
    CheckParam(params.levels == 1, "levels", params.levels,
               "1 when params.inference is trws: its lower bound applies to the full-resolution problem");
  }
  if (params.inference == Inference::kMeanField) {
    constexpr std::string_view kContext = " when params.inference is mean-field";
    CheckParam(params.schedule == Schedule::kSynchronous, "schedule", params.schedule, "synchronous", kContext);
    CheckParam(params.levels == 1, "levels", params.levels, "1", kContext);
    CheckParam(params.smoothness != SmoothnessModel::kContrastPotts, "smoothness", params.smoothness,
               "a contrast-independent model", kContext);
  }
}

// Self-tuning models the residuals of the gray values, so it does not apply to costs that are computed from other data.
void CheckSelfTuning(const Params& params) {
  if (params.self_tuning_iterations == 0) return;
  CheckParam(params.data_cost != DataCost::kLearned, "self_tuning_iterations", params.self_tuning_iterations,
             "0 when params.data_cost is learned");
  CheckParam(params.edge_filter == EdgeFilter::kNone, "self_tuning_iterations", params.self_tuning_iterations,
             "0 when params.edge_filter is ", FormatValue(params.edge_filter));
}

}  // namespace

void Validate(const Params& params) {
  ForEachParam(params, []<class T>(std::string_view name, const T& value, Bounds bounds) {
    if constexpr (std::is_same_v<T, std::optional<int>>) {
      if (value) CheckBounds(name, *value, bounds);
    } else {
      CheckBounds(name, static_cast<double>(value), bounds);
    }
  });
  CheckBandSize("band_labels", params.band_labels);
  CheckBandSize("coarse_band_labels", params.coarse_band_labels);
  if (params.canny_low > params.canny_high) {
    ThrowInvalidValue("params.canny_low", FormatValue(params.canny_low),
                      std::format("at most params.canny_high, {}", params.canny_high));
  }
  if (params.max_depth_m > 0 && params.min_depth_m > params.max_depth_m) {
    ThrowInvalidValue("params.min_depth_m", FormatValue(params.min_depth_m),
                      std::format("at most params.max_depth_m, {}", params.max_depth_m));
  }
  CheckSelfTuning(params);
  CheckParam(IsBandedCost(params.coarse_data_cost), "coarse_data_cost", params.coarse_data_cost,
             "census-gradient or learned");
  if (params.schedule == Schedule::kBanded) {
    CheckBandedSchedule(params);
  } else {
    CheckVolumeSchedule(params);
  }
}

}  // namespace stereobp
