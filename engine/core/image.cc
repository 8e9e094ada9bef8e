#include "stereobp/image.h"

#include <cstring>
#include <utility>

namespace stereobp {

Image::Image(ImageSize size, PixelFormat format, std::string storage)
    : size_(size), format_(format), storage_(std::move(storage)) {
  const size_t byte_count = size.pixel_count() * BytesPerPixel(format);
  // The minimum capacity rules out the small-string buffer, whose address would change when the image is moved.
  storage_.reserve(std::max(byte_count, sizeof(std::string)));
  storage_.resize_and_overwrite(byte_count, [byte_count](char* /*data*/, size_t /*size*/) { return byte_count; });
}

Image::Image(const ImageView& source) : Image(source.size(), source.format) { CopyPixels(source, mutable_view()); }

std::string Image::ReleaseStorage() {
  size_ = {};
  return std::exchange(storage_, {});
}

void CopyPixels(const ImageView& source, const MutableImageView& destination) {
  for (int y = 0; y < source.height; ++y) std::memcpy(destination.Row(y), source.Row(y), source.RowBytes());
}

}  // namespace stereobp
