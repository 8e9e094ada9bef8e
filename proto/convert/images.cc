#include "proto/convert/images.h"

#include <algorithm>
#include <array>
#include <format>
#include <string>
#include <utility>

#include "engine/camera/input_format.h"
#include "engine/core/text.h"

namespace stereobp::convert {
namespace {

using FormatPair = std::pair<PixelFormat, v1::PixelFormat>;
constexpr std::array kPixelFormats = {
    FormatPair{PixelFormat::kMono8, v1::PIXEL_FORMAT_MONO8},
    FormatPair{PixelFormat::kMono16, v1::PIXEL_FORMAT_MONO16},
    FormatPair{PixelFormat::kBgr8, v1::PIXEL_FORMAT_BGR8},
    FormatPair{PixelFormat::kRgb8, v1::PIXEL_FORMAT_RGB8},
    FormatPair{PixelFormat::kFloat32, v1::PIXEL_FORMAT_FLOAT32},
    FormatPair{PixelFormat::kFixed16, v1::PIXEL_FORMAT_FIXED16},
    FormatPair{PixelFormat::kFloat32x3, v1::PIXEL_FORMAT_FLOAT32X3},
};

// InputFormat has the numeric values of v1::PixelFormat.
constexpr auto kFirstInputFormat = static_cast<v1::PixelFormat>(InputFormat::kMono8);
constexpr auto kLastInputFormat = static_cast<v1::PixelFormat>(InputFormat::kJpeg);
static_assert(kFirstInputFormat == v1::PIXEL_FORMAT_MONO8 && kLastInputFormat == v1::PIXEL_FORMAT_JPEG);

// Sets the fields that describe packed rows.
void SetImageLayout(ImageSize size, PixelFormat format, v1::Image& message) {
  message.set_width(size.width);
  message.set_height(size.height);
  message.set_stride(0);
  message.set_format(ToMessage(format));
  message.set_scale(format == PixelFormat::kFixed16 ? kDisparityScale : 0);
}

}  // namespace

v1::PixelFormat ToMessage(PixelFormat format) {
  const auto* pair = std::ranges::find(kPixelFormats, format, &FormatPair::first);
  return pair == kPixelFormats.end() ? v1::PIXEL_FORMAT_UNSPECIFIED : pair->second;
}

v1::Image ToMessage(Image image) {
  v1::Image message;
  SetImageLayout(image.size(), image.format(), message);
  message.set_data(image.ReleaseStorage());
  return message;
}

void CopyImage(const ImageView& view, v1::Image& message) {
  SetImageLayout(view.size(), view.format, message);
  message.set_data(Image(view).ReleaseStorage());
}

InputImage ViewInputImage(const v1::Image& message, std::string_view name) {
  if (message.format() < kFirstInputFormat || message.format() > kLastInputFormat) {
    ThrowInvalidValue(std::format("{}.format", name), std::to_string(message.format()),
                      "an input format, such as PIXEL_FORMAT_MONO8");
  }
  return {.data = message.data(),
          .width = message.width(),
          .height = message.height(),
          .stride_bytes = message.stride(),
          .format = static_cast<InputFormat>(message.format()),
          .bit_depth = message.bit_depth()};
}

ImageView ViewImage(const v1::Image& message, std::string_view name) {
  const ImageSize size = camera::ValidateImageSize(message.width(), message.height(), name);
  const auto* pair = std::ranges::find(kPixelFormats, message.format(), &FormatPair::second);
  if (pair == kPixelFormats.end()) {
    ThrowInvalidValue(std::format("{}.format", name), std::to_string(message.format()),
                      "a grayscale, BGR, RGB or output format, such as PIXEL_FORMAT_MONO8");
  }
  const PixelFormat format = pair->first;
  const camera::RowLayout layout{size, v1::PixelFormat_Name(message.format()), BytesPerPixel(format), size.height,
                                 message.stride()};
  const size_t stride_bytes = camera::ValidateRowLayout(layout, message.data().size(), name);
  return {message.data().data(), size.width, size.height, stride_bytes, format};
}

}  // namespace stereobp::convert
