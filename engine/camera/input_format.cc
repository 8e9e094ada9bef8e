#include "engine/camera/input_format.h"

#include <algorithm>
#include <format>
#include <limits>
#include <opencv2/imgproc.hpp>
#include <string>
#include <utility>

#include "engine/core/text.h"

namespace stereobp {
namespace camera {
namespace {

constexpr int kNone = FormatInfo::kNoConversion;

// OpenCV names a Bayer pattern by the second and third pixels of its second row, so RGGB is its BayerBG.
// clang-format off
constexpr FormatInfo kFormatInfos[] = {
    {InputFormat::kMono8, "PIXEL_FORMAT_MONO8", 1, PixelFormat::kMono8, kNone, kNone},
    {InputFormat::kMono16, "PIXEL_FORMAT_MONO16", 2, PixelFormat::kMono16, kNone, kNone},
    {InputFormat::kBgr8, "PIXEL_FORMAT_BGR8", 3, PixelFormat::kBgr8, kNone, cv::COLOR_BGR2RGB},
    {InputFormat::kRgb8, "PIXEL_FORMAT_RGB8", 3, PixelFormat::kRgb8, kNone, kNone},
    {InputFormat::kBgra8, "PIXEL_FORMAT_BGRA8", 4, PixelFormat::kBgr8, cv::COLOR_BGRA2BGR, cv::COLOR_BGRA2RGB},
    {InputFormat::kRgba8, "PIXEL_FORMAT_RGBA8", 4, PixelFormat::kRgb8, cv::COLOR_RGBA2RGB, cv::COLOR_RGBA2RGB},
    {InputFormat::kYuyv, "PIXEL_FORMAT_YUYV", 2, PixelFormat::kMono8,
     cv::COLOR_YUV2GRAY_YUYV, cv::COLOR_YUV2RGB_YUYV, {2, 1}},
    {InputFormat::kUyvy, "PIXEL_FORMAT_UYVY", 2, PixelFormat::kMono8,
     cv::COLOR_YUV2GRAY_UYVY, cv::COLOR_YUV2RGB_UYVY, {2, 1}},
    {InputFormat::kNv12, "PIXEL_FORMAT_NV12", 1, PixelFormat::kMono8, kNone, cv::COLOR_YUV2RGB_NV12, {2, 2}},
    {InputFormat::kBayerRggb8, "PIXEL_FORMAT_BAYER_RGGB8", 1, PixelFormat::kMono8,
     cv::COLOR_BayerBG2GRAY, cv::COLOR_BayerBG2RGB, {2, 2}},
    {InputFormat::kBayerBggr8, "PIXEL_FORMAT_BAYER_BGGR8", 1, PixelFormat::kMono8,
     cv::COLOR_BayerRG2GRAY, cv::COLOR_BayerRG2RGB, {2, 2}},
    {InputFormat::kBayerGbrg8, "PIXEL_FORMAT_BAYER_GBRG8", 1, PixelFormat::kMono8,
     cv::COLOR_BayerGR2GRAY, cv::COLOR_BayerGR2RGB, {2, 2}},
    {InputFormat::kBayerGrbg8, "PIXEL_FORMAT_BAYER_GRBG8", 1, PixelFormat::kMono8,
     cv::COLOR_BayerGB2GRAY, cv::COLOR_BayerGB2RGB, {2, 2}},
    {InputFormat::kBayerRggb16, "PIXEL_FORMAT_BAYER_RGGB16", 2, PixelFormat::kMono16,
     cv::COLOR_BayerBG2GRAY, cv::COLOR_BayerBG2RGB, {2, 2}},
    {InputFormat::kBayerBggr16, "PIXEL_FORMAT_BAYER_BGGR16", 2, PixelFormat::kMono16,
     cv::COLOR_BayerRG2GRAY, cv::COLOR_BayerRG2RGB, {2, 2}},
    {InputFormat::kBayerGbrg16, "PIXEL_FORMAT_BAYER_GBRG16", 2, PixelFormat::kMono16,
     cv::COLOR_BayerGR2GRAY, cv::COLOR_BayerGR2RGB, {2, 2}},
    {InputFormat::kBayerGrbg16, "PIXEL_FORMAT_BAYER_GRBG16", 2, PixelFormat::kMono16,
     cv::COLOR_BayerGB2GRAY, cv::COLOR_BayerGB2RGB, {2, 2}},
};
// clang-format on

int ValidateSide(int64_t side, std::string_view image_name, std::string_view field) {
  if (side < 1 || side > kMaxImageSide) {
    ThrowInvalidValue(std::format("{}.{}", image_name, field), std::to_string(side),
                      std::format("from 1 to {}", kMaxImageSide));
  }
  return static_cast<int>(side);
}

}  // namespace

std::string_view GetFormatName(InputFormat format) {
  if (format == InputFormat::kPng) return "PIXEL_FORMAT_PNG";
  if (format == InputFormat::kJpeg) return "PIXEL_FORMAT_JPEG";
  return GetFormatInfo(format, "image").name;
}

const FormatInfo& GetFormatInfo(InputFormat format, std::string_view image_name) {
  const auto* info = std::ranges::find(kFormatInfos, format, &FormatInfo::format);
  if (info == std::end(kFormatInfos)) {
    ThrowInvalidValue(std::format("{}.format", image_name), std::to_string(std::to_underlying(format)),
                      "an input format, such as PIXEL_FORMAT_MONO8");
  }
  return *info;
}

InputFormat ToInputFormat(PixelFormat format, std::string_view image_name) {
  // The first entry for each matcher format is that format itself.
  const auto* info = std::ranges::find(kFormatInfos, format, &FormatInfo::matcher_format);
  if (info == std::end(kFormatInfos)) {
    ThrowInvalidValue(std::format("{}.format", image_name), GetPixelFormatName(format), "MONO8, MONO16, BGR8 or RGB8");
  }
  return info->format;
}

ImageSize ValidateImageSize(uint32_t width, uint32_t height, std::string_view image_name) {
  return {ValidateSide(width, image_name, "width"), ValidateSide(height, image_name, "height")};
}

size_t ValidateRowLayout(const RowLayout& layout, size_t data_bytes, std::string_view image_name) {
  constexpr size_t kMaxStrideBytes = std::numeric_limits<uint32_t>::max();  // Keeps max_bytes below 2^47.
  const size_t row_bytes = static_cast<size_t>(layout.size.width) * layout.bytes_per_pixel;
  const size_t stride_bytes = layout.stride_bytes == 0 ? row_bytes : layout.stride_bytes;
  if (stride_bytes < row_bytes || stride_bytes > kMaxStrideBytes) {
    ThrowInvalidValue(std::format("{}.stride", image_name), std::to_string(stride_bytes),
                      std::format("0, or from the row size of {} bytes to {}", row_bytes, kMaxStrideBytes));
  }
  const size_t max_bytes = stride_bytes * layout.row_count;
  const size_t min_bytes = max_bytes - (stride_bytes - row_bytes);
  if (data_bytes < min_bytes || data_bytes > max_bytes) {
    const std::string expected =
        min_bytes == max_bytes ? std::to_string(min_bytes) : std::format("from {} to {}", min_bytes, max_bytes);
    ThrowInvalidValue(std::format("{}.data", image_name), std::format("{} bytes", data_bytes),
                      std::format("{} for {} {} with a stride of {}", expected, FormatSize(layout.size),
                                  layout.format_name, stride_bytes));
  }
  return stride_bytes;
}

}  // namespace camera

InputImage MakeInputImage(const ImageView& view) {
  const int width = camera::ValidateSide(view.width, "view", "width");
  const int height = camera::ValidateSide(view.height, "view", "height");
  if (view.data == nullptr) ThrowInvalidValue("view.data", "null", "the address of the first row");
  return {.data = {static_cast<const char*>(view.data), view.Stride() * (height - 1) + view.RowBytes()},
          .width = static_cast<uint32_t>(width),
          .height = static_cast<uint32_t>(height),
          .stride_bytes = view.stride_bytes,
          .format = camera::ToInputFormat(view.format, "view")};
}

}  // namespace stereobp
