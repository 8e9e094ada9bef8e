// Converts the command's RGB images to OpenCV's channel order, for both modules.
#pragma once

#include <opencv2/imgproc.hpp>

#include "stereobp/image.h"

namespace stereobp::cli::video {

// `image` is kRgb8.
inline cv::Mat ConvertToBgr(const ImageView& image) {
  cv::Mat bgr;
  const cv::Mat rgb(image.height, image.width, CV_8UC3, const_cast<void*>(image.data), image.Stride());
  cv::cvtColor(rgb, bgr, cv::COLOR_RGB2BGR);
  return bgr;
}

}  // namespace stereobp::cli::video
