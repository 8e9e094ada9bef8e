// Scalar helpers for host and device code. They take and return values, whereas std::min and std::max use references,
// which prevent GCC from vectorizing a loop and device code from using a host constant.
#pragma once

#include <concepts>
#include <type_traits>

namespace stereobp {

constexpr int Min(int a, int b) { return a < b ? a : b; }
constexpr int Max(int a, int b) { return a < b ? b : a; }

template <std::floating_point T>
constexpr T Min(T a, std::type_identity_t<T> b) {
  return a < b ? a : b;
}
template <std::floating_point T>
constexpr T Max(T a, std::type_identity_t<T> b) {
  return a > b ? a : b;
}

constexpr int Clamp(int value, int low, int high) { return Min(Max(value, low), high); }

// The absolute difference.
constexpr int Distance(int a, int b) { return a < b ? b - a : a - b; }

constexpr int CeilDiv(int value, int divisor) { return (value + divisor - 1) / divisor; }

}  // namespace stereobp
