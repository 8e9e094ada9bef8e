// The mask stage: marks pixels as unknown in the matcher's outputs. Depth is computed afterwards from the masked
// disparity, so it needs no masking of its own.
#pragma once

#include "engine/camera/rectify.h"
#include "engine/diagnostics/sparse_matches.h"
#include "engine/diagnostics/validity_mask.h"
#include "stereobp/matcher.h"

namespace stereobp::pipeline {

// Returns a mask that invalidates the pixels that have no usable input: those under the ignore mask, those
// that map to outside the raw left image, and those whose corresponding pixel maps to outside the raw right image.
diagnostics::ValidityMask FindUnobservedPixels(const camera::RectifiedFrame& rectified,
                                               const diagnostics::MatchedFrame& matched);

// Writes the "unknown" value at each invalid pixel of the disparity, confidence and normals. Their rows must be
// aligned in memory for their element types.
void ApplyValidityMask(const diagnostics::ValidityMask& validity, const MatchOutputs& outputs);

}  // namespace stereobp::pipeline
