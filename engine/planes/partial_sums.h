// Floating-point sums that are bit-identical on every instruction set.
//
// A kernel accumulates element i into partial sum i % kLaneCount, whatever the hardware's vector width, and then adds
// the partial sums in a fixed order. The kernels are also compiled without fused multiply-adds.
#pragma once

namespace stereobp::planes {

inline constexpr int kLaneCount = 16;

[[gnu::always_inline]] inline float ReduceSum(const float (&sums)[kLaneCount]) {
  float quarters[4];
  for (int i = 0; i < 4; ++i) quarters[i] = (sums[i] + sums[i + 8]) + (sums[i + 4] + sums[i + 12]);
  return (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
}

}  // namespace stereobp::planes
