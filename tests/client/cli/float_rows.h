// Converts between literal lists of values and one-row kFloat32 images.
#pragma once

#include <vector>

#include "client/cli/files/float_image.h"

namespace stereobp::cli {

inline Image MakeFloatRow(const std::vector<float>& values) {
  return MakeFloatImage({static_cast<int>(values.size()), 1}, values);
}

inline std::vector<float> CopyFloats(const Image& image) { return {std::from_range, GetFloats(image)}; }

}  // namespace stereobp::cli
