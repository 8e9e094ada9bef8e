// The properties of each InputFormat, and the validation of an image's dimensions against its data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "stereobp/camera.h"

namespace stereobp::camera {

// An InputFormat that holds uncompressed pixels.
struct FormatInfo {
  static constexpr int kNoConversion = -1;

  InputFormat format;
  std::string_view name;  // As in stereo.proto.
  int bytes_per_pixel;    // For NV12, of the Y plane.
  PixelFormat matcher_format;
  int to_matcher_code;             // The cv::cvtColor code that produces matcher_format, or kNoConversion.
  int to_rgb_code;                 // Likewise for kRgb8.
  ImageSize color_block = {1, 1};  // The block of pixels that share their color samples.

  [[nodiscard]] bool IsGrayscale() const { return format == InputFormat::kMono8 || format == InputFormat::kMono16; }
  [[nodiscard]] bool IsBayer() const { return color_block.height == 2 && format != InputFormat::kNv12; }
};

constexpr bool IsFileFormat(InputFormat format) { return format == InputFormat::kPng || format == InputFormat::kJpeg; }

// Returns the name in stereo.proto, such as "PIXEL_FORMAT_MONO8".
std::string_view GetFormatName(InputFormat format);

// The functions below throw InvalidArgument, and name the invalid field as a member of `image_name`.

// Rejects a file format.
const FormatInfo& GetFormatInfo(InputFormat format, std::string_view image_name);

// Rejects the output-only formats.
InputFormat ToInputFormat(PixelFormat format, std::string_view image_name);

// Rejects a width or height outside 1 to kMaxImageSide.
ImageSize ValidateImageSize(uint32_t width, uint32_t height, std::string_view image_name);

// The memory layout that an image declares.
struct RowLayout {
  ImageSize size;
  std::string_view format_name;
  int bytes_per_pixel;
  int row_count;        // size.height, plus the rows of any second plane.
  size_t stride_bytes;  // 0: rows are packed.
};

// Checks that `data_bytes` holds exactly the rows of `layout`, with or without the last row's padding. Returns the
// stride, which is never 0.
size_t ValidateRowLayout(const RowLayout& layout, size_t data_bytes, std::string_view image_name);

}  // namespace stereobp::camera
