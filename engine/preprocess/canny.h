// The Canny edge detector: a blur, non-maximum suppression of the gradient magnitude, and hysteresis thresholding.
#pragma once

#include <cstddef>

#include "engine/core/grayscale.h"
#include "engine/core/host_context.h"

namespace stereobp::preprocess {

// The size of the HostContext::scratch that DetectCannyEdges requires.
size_t ComputeCannyBytes(int width, int height);

// Writes kWhite to `edges` at edge pixels and 0 elsewhere. A local maximum of the gradient above `low_threshold` is an
// edge if it is 8-connected, through other such maxima, to one above `high_threshold`.
//
// The thresholds are changes of the blurred intensity over two pixels, in 8-bit gray levels. A sharp step of height h
// has a gradient of 5 * h / 8.
void DetectCannyEdges(GrayView image, double low_threshold, double high_threshold, GrayView edges,
                      const HostContext& context);

}  // namespace stereobp::preprocess
