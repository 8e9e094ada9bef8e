// A small random number generator for parallel tasks. Each task seeds its own generator from its keys, so no result
// depends on which thread runs the task.
#pragma once

#include <cstdint>

namespace stereobp::planes {

class Random {
 public:
  Random(uint64_t seed, uint64_t iteration, uint64_t index) : state_(seed << 44 ^ iteration << 24 ^ index) {}

  // Uniform in [0, count).
  int DrawIndex(int count) { return static_cast<int>((DrawBits() >> 32) * count >> 32); }

  // Uniform in [-1, 1).
  float DrawUniform() { return static_cast<float>(static_cast<int64_t>(DrawBits()) >> 40) / (1 << 23); }

  // Approximately normal, with mean 0 and standard deviation 1: the sum of three uniform values.
  float DrawNormal() {
    const float first = DrawUniform();
    const float second = DrawUniform();
    return first + second + DrawUniform();
  }

 private:
  // SplitMix64.
  uint64_t DrawBits() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }

  uint64_t state_;
};

}  // namespace stereobp::planes
