// The final validity check: does the image support the disparity map?
//
// Belief propagation extends a disparity into a region that has no texture, and picks one of many equally good
// disparities in a repeating pattern, in both cases with a high margin. Two tests on windows of the images detect this.
// Every pixel of a window that fails is marked unreliable, so an invalid region ends at its true border.
//
// Correlation. The horizontal gradients of the left view are correlated with those of the right view at each pixel's
// disparity. Sensor noise, saturation and a surface that the right view does not see have no correlation. The products
// are summed over the even rows of blocks of 4x4 pixels, and then over windows of blocks.
//
// Periodicity. The left view's gradient at half resolution is compared with itself at horizontal lags. A window is
// periodic if it differs from itself at some lag and resembles itself again at a larger one. The absolute differences
// are summed over one row in each block of 8x8 pixels, and then over windows of blocks.
//
// Both tests read the views before any edge filter. Windows lie entirely inside the block grid. If the grid is smaller
// than a window, the window is reduced to fit.
#pragma once

#include <cstdint>

#include "engine/core/scalar_arithmetic.h"

namespace stereobp {

// The number of positions of a window along one axis of a grid.
constexpr int CountWindows(int block_count, int window_size) { return Max(block_count - window_size + 1, 1); }

// ---- Correlation

inline constexpr int kCorrelationBlockSide = 4;
inline constexpr int kCorrelationSamplesPerBlock = 8;
// In blocks. A wide window is two adjacent narrow ones.
inline constexpr int kNarrowWindowWidth = 4;
inline constexpr int kWideWindowWidth = 8;
inline constexpr int kCorrelationWindowHeight = 8;

// Six gray levels. The clamp keeps one strong edge from dominating a window.
inline constexpr int kMaxCorrelationGradient = 96;

// The gradient in units of 1/16 gray level, from SmoothSobel of the columns to the left and right of a pixel.
constexpr int ComputeCorrelationGradient(int left_column, int right_column) {
  return Clamp((right_column >> 4) - (left_column >> 4), -kMaxCorrelationGradient, kMaxCorrelationGradient);
}

// Sums over a block or a window. The correlation is 2 * product / energy, from -1 to 1.
struct CorrelationSums {
  int32_t product = 0;  // left * right.
  int32_t energy = 0;   // left * left + right * right.
};

// Correlations and their thresholds are in units of 1 / kCorrelationOne.
inline constexpr int kCorrelationOne = 64;

// True if there is no gradient at all.
constexpr bool IsCorrelationAtMost(CorrelationSums sums, int threshold) {
  return 2 * kCorrelationOne * sums.product <= threshold * sums.energy;
}

// `total` is the window's sum of left + right. A smooth shading gradient is equal in both views at every disparity, so
// its contribution, the square of the mean, is subtracted first. It is rounded up.
constexpr bool FailsWideWindowTest(CorrelationSums sums, int total, int min_correlation) {
  constexpr int kRoot = 32;  // The square root of the number of gradients in both views.
  static_assert(kRoot * kRoot == 2 * kWideWindowWidth * kCorrelationWindowHeight * kCorrelationSamplesPerBlock);
  const int scaled_total = CeilDiv(Distance(total, 0), kRoot);
  const int shading = scaled_total * scaled_total;
  return IsCorrelationAtMost({sums.product - CeilDiv(shading, 2), sums.energy - shading}, min_correlation);
}

// A strongly textured window has a high correlation if it is matched correctly, so a higher threshold applies to it.
// This detects a narrow object that is outside the right view. The result is at most kCorrelationOne.
constexpr int GetNarrowWindowThreshold(int min_correlation) { return Min(min_correlation * 3, kCorrelationOne); }

constexpr bool FailsNarrowWindowTest(CorrelationSums sums, int min_correlation) {
  constexpr int kMinEnergy = kNarrowWindowWidth * kCorrelationWindowHeight * kCorrelationSamplesPerBlock *
                             kMaxCorrelationGradient * kMaxCorrelationGradient;
  // The bitwise operator avoids a branch, so that a loop over windows vectorizes.
  return static_cast<int>(sums.energy > kMinEnergy) &
         static_cast<int>(IsCorrelationAtMost(sums, GetNarrowWindowThreshold(min_correlation)));
}

// A block is exempt from both tests if its column of blocks, within this distance and inside the grid, is strongly
// textured and well correlated. This keeps a thin object whose windows fail because of the occlusion beside it.
inline constexpr int kConfirmationRadius = 2;

constexpr bool IsBlockConfirmed(CorrelationSums column_sums) {
  constexpr int kMinEnergy = (2 * kConfirmationRadius + 1) * kCorrelationSamplesPerBlock * kMaxCorrelationGradient *
                             kMaxCorrelationGradient * 2 / 3;
  return static_cast<int>(column_sums.energy > kMinEnergy) &
         static_cast<int>(!IsCorrelationAtMost(column_sums, kCorrelationOne * 5 / 8));
}

// The correlation, clamped to 0..kCorrelationOne. IEEE division makes it identical on every back end.
constexpr int ComputeCorrelationWeight(CorrelationSums sums) {
  const float correlation =
      static_cast<float>(2 * kCorrelationOne * sums.product) / static_cast<float>(sums.energy + 1);
  return Clamp(static_cast<int>(correlation), 0, kCorrelationOne);
}

// The narrow window whose weight applies to a block: the one centered on it, as far as the grid allows.
constexpr int GetCenteredWindow(int block_index, int block_count, int window_size) {
  return Clamp(block_index - window_size / 2, 0, CountWindows(block_count, window_size) - 1);
}

// Scales a pixel's margin, and therefore its confidence, by the correlation around it.
constexpr int ApplyCorrelationWeight(int margin, int weight) { return Min(margin, 127) * weight / kCorrelationOne; }

// ---- Periodicity

inline constexpr int kPeriodicityBlockSide = 8;
inline constexpr int kPeriodicitySamplesPerBlock = 4;
// Block row i samples the average of the image rows 8 * i + kPeriodicityRowOffset and the one below.
inline constexpr int kPeriodicityRowOffset = 4;
// In blocks.
inline constexpr int kPeriodicityWindowWidth = 8;
inline constexpr int kPeriodicityWindowHeight = 4;
// A periodic window also invalidates this many blocks to its right, which the lagged comparison covers.
inline constexpr int kPeriodicityExtension = 3;
// The lags are 1 to kMaxLag half-resolution pixels, which covers periods of up to 64 pixels.
inline constexpr int kMaxLag = 32;

inline constexpr int kMaxPeriodicityGradient = 15;

// The gradient in gray levels at the half-resolution column x. It is 0 beyond the right border. The kernel is smoothed,
// so that sharp stripes resemble themselves even if their period is between two lags.
template <class GetPixel>
constexpr int ComputePeriodicityGradient(const GetPixel& get_pixel, int x) {
  const auto get_difference = [&](int radius) { return (get_pixel(x + radius) >> 8) - (get_pixel(x - radius) >> 8); };
  // The symmetric differences vanish at a period of four pixels.
  const int forward_difference = (get_pixel(x + 1) >> 8) - (get_pixel(x) >> 8);
  return Clamp(get_difference(1) + get_difference(2) / 2 + forward_difference / 4, -kMaxPeriodicityGradient,
               kMaxPeriodicityGradient);
}

// In these tests, `magnitude` is a window's sum of absolute gradients, and `difference` its sum of absolute
// differences at one lag.
constexpr bool IsTextured(int magnitude) {
  return magnitude > 2 * kPeriodicityWindowWidth * kPeriodicityWindowHeight * kPeriodicitySamplesPerBlock;
}
constexpr int GetMinDissimilarDifference(int magnitude) { return magnitude + 1; }
constexpr int GetMaxSimilarDifference(int magnitude) { return magnitude * 2 / 5; }

// Bit i of each mask belongs to the lag i + 1. Only the first `lag_count` lags count, because a period that exceeds the
// disparity range causes no ambiguity.
constexpr bool IsPeriodic(uint32_t dissimilar_lags, uint32_t similar_lags, int lag_count) {
  const uint32_t later_lags = ~(dissimilar_lags ^ (dissimilar_lags - 1));
  const uint32_t counted_lags = lag_count >= kMaxLag ? ~0U : (1U << lag_count) - 1;
  return (similar_lags & later_lags & counted_lags) != 0;
}

}  // namespace stereobp
