#include "engine/camera/opencv_image.h"

#include <cstdint>
#include <opencv2/imgproc.hpp>

namespace stereobp::camera {

cv::Mat WrapInMat(const ImageView& image) {
  cv::Mat bytes(image.height, static_cast<int>(image.RowBytes()), CV_8U, const_cast<void*>(image.data), image.Stride());
  if (image.format != PixelFormat::kMono16) return bytes.reshape(BytesPerPixel(image.format));
  if ((reinterpret_cast<uintptr_t>(image.data) | image.Stride()) % 2 == 0) {
    return {image.height, image.width, CV_16U, bytes.data, image.Stride()};
  }
  cv::Mat aligned(image.height, image.width, CV_16U);
  bytes.copyTo(cv::Mat(bytes.size(), CV_8U, aligned.data));
  return aligned;
}

ImageView Downscale(const ImageView& image, int factor, ScratchImages& scratch) {
  if (factor == 1) return image;
  const cv::Size size(image.width / factor, image.height / factor);
  const MutableImageView downscaled = scratch.Allocate({size.width, size.height}, image.format);
  cv::resize(WrapInMat(image)(cv::Rect({}, size * factor)), WrapInMat(downscaled), size, 0, 0, cv::INTER_AREA);
  return downscaled;
}

}  // namespace stereobp::camera
