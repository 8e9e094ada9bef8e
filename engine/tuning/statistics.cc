#include "engine/tuning/statistics.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/core/depth.h"
#include "engine/core/pixel_arithmetic.h"
#include "engine/core/row_io.h"

namespace stereobp::tuning {
namespace {

constexpr int kTargetSampleCount = 12000;
constexpr int kMismatchOffsetPx = 5;

// Evaluates the matching residual of single pixels. Coordinates are clamped to the image.
class ResidualSampler {
 public:
  ResidualSampler(const StereoPair& pair, const Params& params) : pair_(pair), params_(params) {
    if (params.blur_sigma_px > 0) side_tap_ = std::exp(-0.5 / (params.blur_sigma_px * params.blur_sigma_px));
  }

  [[nodiscard]] int GetLeftPixel(int x, int y) const { return GetClampedPixel(pair_.left, x, y); }

  [[nodiscard]] int ComputeResidual(int left_x, int right_x, int y) const {
    if (params_.data_cost == DataCost::kCensusGradient) return ComputeCensusResidual(left_x, right_x, y);
    return static_cast<int>(std::lround(std::abs(ComputeSignedDifference(left_x, right_x, y))));
  }

  // The difference left - right after the blur, which is approximated by its central 3x3 taps.
  [[nodiscard]] double ComputeSignedDifference(int left_x, int right_x, int y) const {
    double sum = 0;
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) {
        sum += (dx == 0 ? 1 : side_tap_) * (dy == 0 ? 1 : side_tap_) *
               (GetLeftPixel(left_x + dx, y + dy) - GetRightPixel(right_x + dx, y + dy));
      }
    }
    return sum / ((1 + 2 * side_tap_) * (1 + 2 * side_tap_));
  }

 private:
  static int GetClampedPixel(const ImageView& view, int x, int y) {
    return GetRow(view, Clamp(y, 0, view.height - 1))[Clamp(x, 0, view.width - 1)];
  }

  [[nodiscard]] int GetRightPixel(int x, int y) const { return GetClampedPixel(pair_.right, x, y); }

  // Twice the Hamming distance of the census, plus the truncated difference of the horizontal Sobel gradients.
  [[nodiscard]] int ComputeCensusResidual(int left_x, int right_x, int y) const {
    int hamming_distance = 0;
    int gradient_difference = 0;
    for (int dy = -kCensusRadius; dy <= kCensusRadius; ++dy) {
      for (int dx = -kCensusRadius; dx <= kCensusRadius; ++dx) {
        if (!IsCensusOffset(dx, dy)) continue;
        const int left = GetLeftPixel(left_x + dx, y + dy);
        const int right = GetRightPixel(right_x + dx, y + dy);
        hamming_distance += (left > GetLeftPixel(left_x, y)) != (right > GetRightPixel(right_x, y)) ? 1 : 0;
        if (std::abs(dx) == 1) gradient_difference += dx * (2 - std::abs(dy)) * (left - right);
      }
    }
    return 2 * hamming_distance + Min(std::abs(gradient_difference), params_.gradient_cap);
  }

  const StereoPair& pair_;
  const Params& params_;
  double side_tap_ = 0;  // The blur's weight at distance 1, relative to its center.
};

// Returns the disparity rounded to an integer, or nullopt if it is unknown or (x, y) is beyond the right or bottom
// edge.
std::optional<int> GetRoundedDisparity(const ImageView& map, int x, int y) {
  if (x >= map.width || y >= map.height) return std::nullopt;
  const float disparity = map.format == PixelFormat::kFixed16 ? ConvertFixedDisparity(LoadPixel<int16_t>(map.Row(y), x))
                                                              : LoadPixel<float>(map.Row(y), x);
  if (!(std::abs(disparity) <= kMaxImageSide)) return std::nullopt;  // Also true for NaN.
  return static_cast<int>(std::floor(disparity + 0.5F));
}

// Adds the differences between `center`, the disparity at (x, y), and the disparities to its right and below it.
void AccumulateSteps(const ResidualSampler& sampler, const ImageView& disparity, int x, int y, int center,
                     int edge_contrast, MapStatistics& statistics) {
  constexpr int kDistance = MapStatistics::kSlantDistancePx;
  const auto get_bin = [&](int other) { return Min(Distance(center, other), MapStatistics::kBinCount - 1); };
  for (const auto& [dx, dy] : {std::pair{1, 0}, std::pair{0, 1}}) {
    if (const std::optional<int> neighbor = GetRoundedDisparity(disparity, x + dx, y + dy)) {
      const int contrast = Distance(sampler.GetLeftPixel(x, y), sampler.GetLeftPixel(x + dx, y + dy));
      const double edge_weight = std::min(1.0 * contrast / edge_contrast, 1.0);
      statistics.steps[0][get_bin(*neighbor)] += 1 - edge_weight;
      statistics.steps[1][get_bin(*neighbor)] += edge_weight;
    }
    if (const std::optional<int> distant = GetRoundedDisparity(disparity, x + kDistance * dx, y + kDistance * dy)) {
      statistics.slants[get_bin(*distant)] += 1;
    }
  }
}

// Adds the products of the residual at (x, y) with itself and with the residuals to its right.
void AccumulateAutocorrelation(const ResidualSampler& sampler, const ImageView& disparity, int x, int y,
                               double data_cap, MapStatistics& statistics) {
  double first_residual = 0;
  for (int lag = 0; lag < MapStatistics::kLagCount; ++lag) {
    const std::optional<int> rounded = GetRoundedDisparity(disparity, x + lag, y);
    if (!rounded) continue;
    const double residual =
        std::clamp(sampler.ComputeSignedDifference(x + lag, x + lag - *rounded, y), -data_cap, data_cap);
    if (lag == 0) first_residual = residual;
    statistics.residual_autocorrelation[lag] += first_residual * residual;
  }
}

}  // namespace

bool CanMeasureResiduals(const Params& params) {
  return params.data_cost != DataCost::kLearned && params.edge_filter == EdgeFilter::kNone;
}

void AccumulateStatistics(const StereoPair& grayscale, const ImageView& disparity, const Params& params,
                          MapStatistics& statistics) {
  const ResidualSampler sampler(grayscale, params);
  const int width = disparity.width;
  const int height = disparity.height;
  // An odd stride keeps the samples from aliasing with the solver's tile grid.
  const int stride = static_cast<int>(std::sqrt(1.0 * width * height / kTargetSampleCount)) | 1;
  for (int y = 0; y < height; y += stride) {
    for (int x = 0; x < width; x += stride) {
      const std::optional<int> rounded = GetRoundedDisparity(disparity, x, y);
      if (!rounded) continue;
      const int right_x = x - *rounded;
      if (right_x < 0 || right_x >= width) continue;
      const int mismatch_x = right_x + ((x + y) % 2 == 0 ? kMismatchOffsetPx : -kMismatchOffsetPx);
      statistics.residuals[sampler.ComputeResidual(x, right_x, y)] += 1;
      statistics.mismatch_residuals[sampler.ComputeResidual(x, mismatch_x, y)] += 1;
      AccumulateSteps(sampler, disparity, x, y, *rounded, params.edge_contrast, statistics);
      if (params.data_cost != DataCost::kCensusGradient) {
        AccumulateAutocorrelation(sampler, disparity, x, y, params.data_cap, statistics);
      }
    }
  }
}

}  // namespace stereobp::tuning
