// Renders kFloat32 disparity and error maps as kRgb8 false-color images, with a legend below the map.
#pragma once

#include <optional>

#include "stereobp/image.h"
#include "stereobp/matcher.h"

namespace stereobp::cli {

// Returns a range for VisualizeDisparity that covers the known disparities except for outliers, or nullopt if there are
// none.
std::optional<DisparityRange> FitColorRange(const Image& disparity);

// The colors run from blue at the minimum of `range` to red at its maximum. Unknown pixels are black.
Image VisualizeDisparity(const Image& disparity, DisparityRange range);

// `error_ratios` holds each pixel's error divided by the error threshold. Ratios up to 1 are blue, larger ratios are
// orange to red, and pixels without ground truth are black.
Image VisualizeErrors(const Image& error_ratios);

}  // namespace stereobp::cli
