// Accuracy metrics of an estimated disparity map against ground truth.
//
// Both maps are kFloat32 images of the same size, with NaN where unknown. Only pixels with known ground truth are
// counted, and a metric over zero pixels is NaN.
#pragma once

#include "client/cli/files/float_image.h"

namespace stereobp::cli {

// A pixel is bad if its absolute error exceeds both `pixels` and `fraction` times its ground-truth disparity.
struct ErrorThreshold {
  double pixels = 1;
  double fraction = 0;
};

inline constexpr ErrorThreshold kKittiD1 = {.pixels = 3, .fraction = 0.05};

// Returns the percentage of bad pixels. Unknown estimates count as bad.
double ComputeBadPercent(const Image& estimate, const Image& ground_truth, ErrorThreshold threshold);

// Returns the percentage of bad pixels among those with a known estimate.
double ComputeSparseBadPercent(const Image& estimate, const Image& ground_truth, ErrorThreshold threshold);

// Returns the mean absolute error, in pixels, of the known estimates.
double ComputeMeanError(const Image& estimate, const Image& ground_truth);

// Returns the root mean square error, in pixels, of the known estimates.
double ComputeRmsError(const Image& estimate, const Image& ground_truth);

// Returns the percentage of pixels with a known estimate.
double ComputeDensityPercent(const Image& estimate, const Image& ground_truth);

// Returns each pixel's error divided by the threshold: infinity where only the estimate is unknown, and NaN where the
// ground truth is unknown.
Image ComputeErrorRatios(const Image& estimate, const Image& ground_truth, ErrorThreshold threshold);

}  // namespace stereobp::cli
