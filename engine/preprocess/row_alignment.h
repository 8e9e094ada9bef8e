// Removes the residual vertical offset between rectified views.
//
// After rectification, corresponding pixels still differ by a fraction of a row, and the offset grows as a rig drifts
// from its calibration. That is enough to give every near-horizontal edge a wrong disparity. The offset is measured on
// a few hundred patches, modeled as a smooth function of position in the right view, and removed by resampling that
// view.
#pragma once

#include <cstddef>

#include "engine/core/grayscale.h"
#include "engine/core/host_context.h"

namespace stereobp::preprocess {

// The size of the HostContext::scratch that AlignRows requires.
size_t ComputeRowAlignmentBytes(int width, int height, int thread_count);

// Resamples `right` in place, or leaves it unchanged if the patches show no significant offset. Corresponding pixels
// are searched up to `search_radius_px` columns to either side.
void AlignRows(GrayView left, GrayView right, int search_radius_px, const HostContext& context);

}  // namespace stereobp::preprocess
