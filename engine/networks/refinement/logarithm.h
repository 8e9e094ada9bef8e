// Piecewise linear logarithms and exponentials. They only reinterpret the bits of a float, so they are identical on
// every back end.
#pragma once

#include <bit>

#include "engine/core/scalar_arithmetic.h"

namespace stereobp::refinement {

inline constexpr int kBitsOfOne = 0x3F800000;

// About 8 * log2(value), for a positive value.
constexpr int ComputeLog(float value) { return (std::bit_cast<int>(value) - kBitsOfOne) >> 20; }
constexpr int ComputeLog(int value) { return ComputeLog(static_cast<float>(value)); }

// About 2^(exponent / 16).
constexpr float ComputeExp(int exponent) { return std::bit_cast<float>(kBitsOfOne + exponent * (1 << 19)); }

// Compresses a signed value logarithmically, with 64 for zero. Magnitudes from 512 are outside an activation's range.
constexpr int CompressSigned(int value) {
  const int magnitude = ComputeLog(Distance(value, 0) + 2) - 8;
  return value < 0 ? 64 - magnitude : 64 + magnitude;
}

}  // namespace stereobp::refinement
