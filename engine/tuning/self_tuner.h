// Self-tuning (Params::self_tuning_iterations): alternates between matching a frame and re-estimating the weights from
// the result.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/plan/backend.h"
#include "engine/tuning/estimate.h"

namespace stereobp::tuning {

// Owns the buffers for the intermediate results, which grow to fit the largest frame.
class SelfTuner {
 public:
  // The memory that TuneParams allocates for a frame of this size.
  static size_t EstimateMemoryBytes(ImageSize size) { return size.pixel_count() * (sizeof(int16_t) + 2); }
  [[nodiscard]] size_t allocated_bytes() const {
    return disparity_.capacity() * sizeof(int16_t) + grayscale_.capacity();
  }

  // Returns `params` after `iteration_count` rounds of matching and estimation. match(const Params&, const RunOutputs&)
  // must match the frame over `label_count` disparities.
  template <class Match>
  Params TuneParams(Params params, ImageSize size, int label_count, int iteration_count, const Match& match) {
    const size_t pixel_count = size.pixel_count();
    // reserve() allocates the exact size, whereas resize() alone may grow geometrically.
    disparity_.reserve(pixel_count);
    grayscale_.reserve(2 * pixel_count);
    disparity_.resize(pixel_count);
    grayscale_.resize(2 * pixel_count);
    const MutableImageView disparity{disparity_.data(), size.width, size.height, 0, PixelFormat::kFixed16};
    const MutableImageView left{grayscale_.data(), size.width, size.height};
    const MutableImageView right{&grayscale_[pixel_count], size.width, size.height};
    const RunOutputs outputs{.disparity = disparity, .grayscale = std::array{left, right}};
    for (int iteration = 0; iteration < iteration_count; ++iteration) {
      match(MakeMeasurementParams(params), outputs);
      MapStatistics statistics;
      AccumulateStatistics({left, right}, disparity, params, statistics);
      params = EstimateWeights(statistics, params, label_count);
    }
    return params;
  }

 private:
  std::vector<int16_t> disparity_;
  std::vector<uint8_t> grayscale_;  // The left view, followed by the right view.
};

}  // namespace stereobp::tuning
