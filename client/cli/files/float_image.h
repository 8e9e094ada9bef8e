// Element access for kFloat32 images, which hold the command's disparity maps and ground truth.
#pragma once

#include <limits>
#include <span>

#include "stereobp/image.h"

namespace stereobp::cli {

inline constexpr float kUnknownDisparity = std::numeric_limits<float>::quiet_NaN();

// Returns all pixels of a kFloat32 image in row-major order. The span is valid for the lifetime of `image`.
inline std::span<const float> GetFloats(const Image& image) {
  return {image.Row<float>(0), image.size().pixel_count()};
}
inline std::span<float> GetFloats(Image& image) { return {image.Row<float>(0), image.size().pixel_count()}; }

// Copies `values`, which holds size.pixel_count() pixels in row-major order, into a kFloat32 image.
inline Image MakeFloatImage(ImageSize size, std::span<const float> values) {
  return Image(ImageView{values.data(), size.width, size.height, 0, PixelFormat::kFloat32});
}

}  // namespace stereobp::cli
