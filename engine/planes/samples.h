// A bounded subset of a superpixel's pixels, on which planes are fitted and scored in constant time.
#pragma once

#include <cstdint>

namespace stereobp::planes {

// A structure of arrays. The reliable samples, which are those with a nonzero confidence, come first.
struct Samples {
  static constexpr int kCapacity = 96;

  int count = 0;
  int reliable_count = 0;
  float pixels_per_sample = 0;  // The superpixel's estimated area divided by `count`.
  float x[kCapacity] = {};
  float y[kCapacity] = {};
  float disparity[kCapacity] = {};
  float weight[kCapacity] = {};  // From 0 to 1. Entries from index `count` on are 0.
  uint32_t census[kCapacity] = {};
};

}  // namespace stereobp::planes
