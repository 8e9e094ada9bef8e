// Random values that are identical on every platform. The C++ standard specifies the output of mt19937 but not that of
// its distributions.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace stereobp::synthetic {

class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  uint32_t DrawBits() { return engine_(); }
  double DrawUniform(double min, double max) { return min + (max - min) * (DrawBits() * 0x1p-32); }
  double DrawSymmetric(double radius) { return DrawUniform(-radius, radius); }
  double DrawLogUniform(double min, double max) { return min * std::pow(max / min, DrawUniform(0, 1)); }
  // From `min` to `max` inclusive.
  int DrawInteger(int min, int max) { return min + static_cast<int>(DrawBits() % (max - min + 1)); }
  bool DrawBool(double probability) { return DrawUniform(0, 1) < probability; }

  // Approximately normal, with mean 0 and standard deviation 1. The sum of four random bytes has mean 510 and standard
  // deviation 147.8.
  double DrawNormal() {
    const uint32_t bits = DrawBits();
    return (static_cast<double>((bits & 0xFF) + (bits >> 8 & 0xFF) + (bits >> 16 & 0xFF) + (bits >> 24)) - 510) / 147.8;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace stereobp::synthetic
