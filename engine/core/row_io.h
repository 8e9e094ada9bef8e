// Reads and writes pixels in caller-supplied rows, which may have any alignment. The compiler vectorizes the loops.
#pragma once

#include <cstdint>
#include <cstring>

namespace stereobp {

template <class T>
[[gnu::always_inline]] inline T LoadPixel(const void* row, int x) {
  T pixel;
  std::memcpy(&pixel, static_cast<const uint8_t*>(row) + x * sizeof(T), sizeof(T));
  return pixel;
}

// Stores compute_pixel(x) for each x from 0 to width - 1. Its return type is the pixel type.
template <class ComputePixel>
[[gnu::always_inline]] inline void WriteRow(void* __restrict row, int width, const ComputePixel& compute_pixel) {
  for (int x = 0; x < width; ++x) {
    const auto pixel = compute_pixel(x);
    std::memcpy(static_cast<uint8_t*>(row) + x * sizeof(pixel), &pixel, sizeof(pixel));
  }
}

}  // namespace stereobp
