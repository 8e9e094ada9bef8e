#include "client/cli/eval/metrics.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/core/text.h"

namespace stereobp::cli {
namespace {

enum class UnknownEstimates : bool { kExclude, kInclude };

void CheckSameSize(const Image& estimate, const Image& ground_truth) {
  if (estimate.size() == ground_truth.size()) return;
  ThrowInvalidValue("the estimate's size", FormatSize(estimate.size()),
                    "the ground truth's size, " + FormatSize(ground_truth.size()));
}

// Returns the mean of metric(estimate, ground_truth) over the pixels with known ground truth.
template <class Metric>
double ComputeMean(const Image& estimate, const Image& ground_truth, UnknownEstimates unknown_estimates,
                   const Metric& metric) {
  CheckSameSize(estimate, ground_truth);
  const std::span<const float> actual = GetFloats(estimate);
  const std::span<const float> expected = GetFloats(ground_truth);
  double sum = 0;
  double pixel_count = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (std::isnan(expected[i]) || (unknown_estimates == UnknownEstimates::kExclude && std::isnan(actual[i]))) continue;
    sum += metric(actual[i], expected[i]);
    ++pixel_count;
  }
  return pixel_count > 0 ? sum / pixel_count : std::numeric_limits<double>::quiet_NaN();
}

double ComputeErrorRatio(double actual, double expected, ErrorThreshold threshold) {
  if (std::isnan(actual) && !std::isnan(expected)) return std::numeric_limits<double>::infinity();
  return std::abs(actual - expected) / std::max(threshold.pixels, threshold.fraction * std::abs(expected));
}

// Returns a per-pixel metric that is 100 for a bad pixel and 0 otherwise.
auto MakeBadPixelMetric(ErrorThreshold threshold) {
  return [threshold](double actual, double expected) {
    return ComputeErrorRatio(actual, expected, threshold) > 1 ? 100 : 0;
  };
}

}  // namespace

double ComputeBadPercent(const Image& estimate, const Image& ground_truth, ErrorThreshold threshold) {
  return ComputeMean(estimate, ground_truth, UnknownEstimates::kInclude, MakeBadPixelMetric(threshold));
}

double ComputeSparseBadPercent(const Image& estimate, const Image& ground_truth, ErrorThreshold threshold) {
  return ComputeMean(estimate, ground_truth, UnknownEstimates::kExclude, MakeBadPixelMetric(threshold));
}

double ComputeMeanError(const Image& estimate, const Image& ground_truth) {
  return ComputeMean(estimate, ground_truth, UnknownEstimates::kExclude,
                     [](double actual, double expected) { return std::abs(actual - expected); });
}

double ComputeRmsError(const Image& estimate, const Image& ground_truth) {
  return std::sqrt(ComputeMean(estimate, ground_truth, UnknownEstimates::kExclude, [](double actual, double expected) {
    return (actual - expected) * (actual - expected);
  }));
}

double ComputeDensityPercent(const Image& estimate, const Image& ground_truth) {
  return ComputeMean(estimate, ground_truth, UnknownEstimates::kInclude,
                     [](float actual, float /*expected*/) { return std::isnan(actual) ? 0 : 100; });
}

Image ComputeErrorRatios(const Image& estimate, const Image& ground_truth, ErrorThreshold threshold) {
  CheckSameSize(estimate, ground_truth);
  Image ratios(ground_truth.size(), PixelFormat::kFloat32);
  std::ranges::transform(
      GetFloats(estimate), GetFloats(ground_truth), ratios.Row<float>(0),
      [&](float actual, float expected) { return static_cast<float>(ComputeErrorRatio(actual, expected, threshold)); });
  return ratios;
}

}  // namespace stereobp::cli
