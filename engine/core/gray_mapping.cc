#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "engine/core/grayscale.h"
#include "engine/core/row_io.h"
#include "stereobp/matcher.h"

namespace stereobp {
namespace {

// An inclusive range of pixel values.
struct ValueRange {
  int low;
  int high;
};

// The range of a sample of the pixels without its 0.2% tails.
ValueRange EstimateBulkRange(const StereoPair& pair) {
  constexpr int kGridSide = 32;
  constexpr int kTailCount = 4;
  std::array<uint16_t, size_t{2} * kGridSide * kGridSide> samples;
  size_t index = 0;
  for (const ImageView& view : {pair.left, pair.right}) {
    for (int row = 0; row < kGridSide; ++row) {
      const void* const pixels = view.Row((2 * row + 1) * view.height / (2 * kGridSide));
      for (int column = 0; column < kGridSide; ++column) {
        // Each row has a different phase, so that a narrow structure is not sampled in all of them.
        const int x = (column * kGridSide + row) * view.width / (kGridSide * kGridSide);
        const auto load_pixel = [&](int dx) { return LoadPixel<uint16_t>(pixels, std::min(x + dx, view.width - 1)); };
        // The median of three pixels rejects isolated defects, even if they are more numerous than the tails.
        const auto [darker, brighter] = std::minmax({load_pixel(0), load_pixel(2)});
        samples[index++] = std::clamp(load_pixel(4), darker, brighter);
      }
    }
  }
  std::ranges::nth_element(samples, samples.begin() + kTailCount);
  const int low = samples[kTailCount];
  std::ranges::nth_element(samples, samples.end() - 1 - kTailCount);
  return {low, *(samples.end() - 1 - kTailCount)};
}

// Extends `bulk` to the objects that are too small for its sample, such as a distant person in a thermal image. An
// object has three pixels on a diagonal, which defective pixels, rows and columns do not. One that is far outside the
// range is still clipped, because it would leave the rest of the scene too little contrast.
ValueRange IncludeSmallObjects(const ImageView& view, ValueRange bulk) {
  constexpr int kStep = 2;
  constexpr int kMaxRangeFactor = 8;
  const int max_distance = kMaxRangeFactor * std::max(bulk.high - bulk.low, 256);
  const auto lowest = static_cast<uint16_t>(std::max(bulk.low - max_distance, 0));
  const auto highest = static_cast<uint16_t>(std::min(bulk.high + max_distance, 0xFFFF));
  auto low = static_cast<uint16_t>(bulk.low);
  auto high = static_cast<uint16_t>(bulk.high);
  for (int y = 0; y + 2 * kStep < view.height; y += 2 * kStep) {
    const std::array<const void*, 3> rows = {view.Row(y), view.Row(y + kStep), view.Row(y + 2 * kStep)};
    for (int x = 0; x + 2 * kStep < view.width; ++x) {
      const auto load_pixel = [&](int i) { return LoadPixel<uint16_t>(rows[i], x + i * kStep); };
      const uint16_t darkest = Min(Min(load_pixel(0), load_pixel(1)), load_pixel(2));
      const uint16_t brightest = Max(Max(load_pixel(0), load_pixel(1)), load_pixel(2));
      high = std::max<uint16_t>(high, darkest <= highest ? darkest : 0);
      low = std::min<uint16_t>(low, brightest >= lowest ? brightest : 0xFFFF);
    }
  }
  return {low, high};
}

// The range that excludes outliers such as hot and dead pixels: that of the scene, extended by half its size on each
// side. It is at least 256 values wide on each side, so 8-bit data has no outliers.
ValueRange EstimateInlierRange(const StereoPair& pair) {
  const auto [low, high] = IncludeSmallObjects(pair.left, EstimateBulkRange(pair));
  const int margin = std::max((high - low) / 2, 256);
  return {std::max(low - margin, 0), std::min(high + margin, 0xFFFF)};
}

// The extremes of the pixels of both views that are within `inliers`.
ValueRange FindExtremes(const StereoPair& pair, ValueRange inliers) {
  // With wrapping subtraction, every outlier has a larger distance than any inlier, from both ends of the range. The
  // loop therefore needs only minima, and vectorizes.
  uint16_t distance_from_low = 0xFFFF;
  uint16_t distance_from_high = 0xFFFF;
  for (const ImageView& view : {pair.left, pair.right}) {
    for (int y = 0; y < view.height; ++y) {
      const void* const row = view.Row(y);
      for (int x = 0; x < view.width; ++x) {
        const auto value = LoadPixel<uint16_t>(row, x);
        distance_from_low = std::min<uint16_t>(distance_from_low, value - inliers.low);
        distance_from_high = std::min<uint16_t>(distance_from_high, inliers.high - value);
      }
    }
  }
  return {inliers.low + distance_from_low, inliers.high - distance_from_high};
}

}  // namespace

GrayMapping ComputeGrayMapping(const StereoPair& pair) {
  if (pair.left.format != PixelFormat::kMono16) return {};
  if (pair.bit_depth != 0) return {.shift = 16 - pair.bit_depth};
  const auto [low, high] = FindExtremes(pair, EstimateInlierRange(pair));
  const int shift = std::min(std::countl_zero(static_cast<uint16_t>(high - low)), 8);
  // Matching is invariant to an offset of whole gray levels, so the image keeps its brightness if it fits.
  const int fractional_offset = low % (256 >> shift);
  return {.offset = high - fractional_offset <= 0xFFFF >> shift ? fractional_offset : low, .shift = shift};
}

}  // namespace stereobp
