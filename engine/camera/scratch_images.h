// Owns the intermediate images of one frame.
//
// A stage often returns its input unchanged: a kMono8 view needs no conversion, and a factor of 1 needs no downscaling.
// Stages therefore take and return views, and store any image that they do create here.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "stereobp/image.h"

namespace stereobp::camera {

// The returned views are valid for the lifetime of this object.
class ScratchImages {
 public:
  // The pixels are uninitialized.
  MutableImageView Allocate(ImageSize size, PixelFormat format) { return Store(Image(size, format)); }
  MutableImageView Store(Image image) { return images_.emplace_back(std::move(image)).mutable_view(); }

 private:
  static_assert(std::is_nothrow_move_constructible_v<Image>, "a growing vector must not copy the pixels");

  std::vector<Image> images_;
};

}  // namespace stereobp::camera
