// Color handling for decoded images.
#pragma once

#include "stereobp/image.h"

namespace stereobp::io {

// Converts kRgb8 to kMono8 with the ITU-R BT.601 luma weights. An image in any other format is returned unchanged.
Image ConvertToGrayscale(Image image);

// Returns whether `image` is kRgb8 and has a pixel whose channels differ. Video from a grayscale or Bayer camera
// decodes to three equal channels, so the format alone is not sufficient.
bool HasColor(const Image& image);

}  // namespace stereobp::io
