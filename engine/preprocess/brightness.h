// Compensates for a difference in exposure between the two cameras.
//
// The lower-contrast view is mapped, by a gain and an offset, to the other view's mean and standard deviation.
// Adjusting that view brings a dark image into the range that the cost thresholds assume, and any pixel that then
// saturates is also saturated in the brighter view.
#pragma once

#include "engine/core/grayscale.h"
#include "engine/core/host_context.h"

namespace stereobp::preprocess {

// Modifies one of the views in place. Requires no scratch memory.
void CompensateBrightness(GrayView left, GrayView right, const HostContext& context);

}  // namespace stereobp::preprocess
