#include "proto/convert/images.h"

#include <gtest/gtest.h>

#include "engine/camera/input_format.h"
#include "stereobp/errors.h"

namespace stereobp::convert {
namespace {

TEST(ConvertImages, LastRowPaddingIsOptional) {
  v1::Image image;
  image.set_width(3);
  image.set_height(2);
  image.set_stride(8);
  image.set_format(v1::PIXEL_FORMAT_MONO16);
  for (const int size_bytes : {14, 16}) {
    image.mutable_data()->resize(size_bytes);
    EXPECT_EQ(ViewImage(image, "left").Stride(), 8);
  }
  image.mutable_data()->resize(13);
  EXPECT_THROW(ViewImage(image, "left"), InvalidArgument);
}

TEST(ConvertImages, EachInputFormatConvertsToTheFormatOfTheSameName) {
  v1::Image image;
  for (int value = v1::PIXEL_FORMAT_MONO8; value <= v1::PIXEL_FORMAT_JPEG; ++value) {
    image.set_format(static_cast<v1::PixelFormat>(value));
    EXPECT_EQ(camera::GetFormatName(ViewInputImage(image, "left").format), v1::PixelFormat_Name(image.format()));
  }
}

}  // namespace
}  // namespace stereobp::convert
