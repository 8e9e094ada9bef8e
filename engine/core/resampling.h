// Fixed-point bilinear sampling through RectificationMaps. Every back end produces exactly these values.
#pragma once

#include "engine/core/scalar_arithmetic.h"
#include "stereobp/rectification.h"

namespace stereobp {

// One pixel, in the units of a SourcePoint.
inline constexpr int kSourceOne = 1 << kSourceBits;

// A position inside the raw view, in units of 1 / kSourceOne pixels.
struct SourcePoint {
  int x;
  int y;
};

constexpr SourcePoint GetSourcePoint(const SourceRun& run, int pixel_index, ImageSize raw_size) {
  return {Clamp(run.x + pixel_index * run.step_x, 0, (raw_size.width - 1) * kSourceOne),
          Clamp(run.y + pixel_index * run.step_y, 0, (raw_size.height - 1) * kSourceOne)};
}

// Linear interpolation of 16-bit values, arranged so that each term fits 16 bits. Returns `a` exactly if a == b.
constexpr int InterpolateLinear(int a, int b, int fraction) {
  return a - (a * fraction >> kSourceBits) + (b * fraction >> kSourceBits);
}

// read_pixel(x, y) returns a 16-bit value of the raw view.
template <class ReadPixel>
constexpr int SampleBilinear(SourcePoint point, const ReadPixel& read_pixel) {
  const int left = point.x >> kSourceBits;
  const int right = (point.x + kSourceOne - 1) >> kSourceBits;
  const int top = point.y >> kSourceBits;
  const int bottom = (point.y + kSourceOne - 1) >> kSourceBits;
  const int fraction_x = point.x & (kSourceOne - 1);
  return InterpolateLinear(InterpolateLinear(read_pixel(left, top), read_pixel(right, top), fraction_x),
                           InterpolateLinear(read_pixel(left, bottom), read_pixel(right, bottom), fraction_x),
                           point.y & (kSourceOne - 1));
}

}  // namespace stereobp
