// The engine's internal grayscale: 16 bits per pixel, of which the input occupies the high bits. One level of
// an 8-bit image is therefore 256.
#pragma once

#include <cstdint>

#include "engine/core/scalar_arithmetic.h"
#include "stereobp/image.h"

namespace stereobp {

using GrayView = BasicImageView<uint16_t>;

inline constexpr int kWhite = 255 * 256;

// ITU-R BT.601 luma weights in units of 2^-kLumaBits, with OpenCV's rounding.
inline constexpr int kLumaRed = 9798;
inline constexpr int kLumaGreen = 19235;
inline constexpr int kLumaBlue = 3735;
inline constexpr int kLumaBits = 15;

// The channels may have up to 16 bits, and the result has as many.
constexpr int Luma(int red, int green, int blue) {
  return (red * kLumaRed + green * kLumaGreen + blue * kLumaBlue + (1 << (kLumaBits - 1))) >> kLumaBits;
}

// Converts a kMono16 pixel to a gray value. Values outside the mapped range saturate.
struct GrayMapping {
  int offset = 0;
  int shift = 8;

  [[nodiscard]] constexpr int Apply(int value) const { return Clamp(value - offset, 0, 0xFFFF >> shift) << shift; }
};

struct StereoPair;

// The mapping for both views of a kMono16 pair. Unless the pair states its bit depth, the mapping stretches the range
// of values in use by a power of two, so that neither a constant offset nor a few outliers reduce the contrast.
GrayMapping ComputeGrayMapping(const StereoPair& pair);

}  // namespace stereobp
