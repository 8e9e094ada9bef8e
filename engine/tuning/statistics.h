// The statistics of a disparity map and its stereo pair from which the energy's weights are estimated.
#pragma once

#include <array>

#include "stereobp/matcher.h"

namespace stereobp::tuning {

// Histograms over a regular sample of the pixels with known disparity.
struct MapStatistics {
  static constexpr int kBinCount = 256;
  static constexpr int kSlantDistancePx = 16;
  static constexpr int kLagCount = 9;
  using Histogram = std::array<double, kBinCount>;

  // The matching residuals at the map's disparity: census costs for the census, otherwise absolute gray differences.
  Histogram residuals = {};
  // The same at a disparity that is wrong by a few pixels.
  Histogram mismatch_residuals = {};
  // The absolute differences between the integer disparities of neighbors: [0] in flat regions and [1] at image edges.
  // Each pair is split between the two by its contrast, with the same interpolation as the penalties.
  std::array<Histogram, 2> steps = {};
  // The absolute differences between the integer disparities of pixels that are kSlantDistancePx apart.
  Histogram slants = {};
  // Indexed by horizontal lag: the sum of the products of two signed residuals, each clamped to Params::data_cap. All
  // zero for the census cost.
  std::array<double, kLagCount> residual_autocorrelation = {};
};

// Whether AccumulateStatistics supports `params`. It does not support the learned cost or an edge filter, whose
// residuals are not functions of the gray values alone.
bool CanMeasureResiduals(const Params& params);

// Adds the samples of one map to `statistics`. The views of `grayscale` must be kMono8, and `disparity` must be
// kFloat32 or kFixed16.
void AccumulateStatistics(const StereoPair& grayscale, const ImageView& disparity, const Params& params,
                          MapStatistics& statistics);

}  // namespace stereobp::tuning
