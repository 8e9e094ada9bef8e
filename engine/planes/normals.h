// Computes per-pixel surface normals from the superpixels' planes, which are less noisy than disparity gradients.
#pragma once

#include "engine/planes/superpixels.h"
#include "stereobp/matcher.h"

namespace stereobp::planes {

// Writes outputs.normals from outputs.disparity and outputs.camera. The normal is NaN if a pixel's disparity is unknown
// or more than 2 pixels from its superpixel's plane.
void WriteNormals(const Superpixels& superpixels, const MatchOutputs& outputs);

}  // namespace stereobp::planes
