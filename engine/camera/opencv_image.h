// Applies OpenCV to the engine's image views.
#pragma once

#include "engine/camera/scratch_images.h"
#include "stereobp/image.h"

namespace cv {
class Mat;
}

namespace stereobp::camera {

// Returns a cv::Mat over the same pixels, or a copy if a kMono16 image is not two-byte aligned, as OpenCV requires.
// Accepts kMono8, kMono16, kBgr8 and kRgb8.
cv::Mat WrapInMat(const ImageView& image);

// Averages blocks of factor x factor pixels, and drops the rows and columns that do not fill a block.
ImageView Downscale(const ImageView& image, int factor, ScratchImages& scratch);

}  // namespace stereobp::camera
