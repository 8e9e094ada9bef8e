// Decodes and encodes image files held in memory: PNG, JPEG, PGM, PPM and PFM. The input may be untrusted. No function
// here accesses the file system, and all are thread-safe.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "stereobp/image.h"

namespace stereobp::io {

enum class FileFormat : uint8_t { kPng, kJpeg, kPnm, kPfm };

// The size and pixel format that DecodeImage returns for a file. Alpha channels are discarded.
//
//   File contents                                 format
//   grayscale, up to 8 bits per sample            kMono8
//   color or palette, up to 8 bits per sample     kRgb8
//   grayscale or color, over 8 bits per sample    kMono16 (color becomes luma; values are not rescaled)
//   PFM                                           kFloat32
struct ImageHeader {
  int width = 0;
  int height = 0;
  PixelFormat format = PixelFormat::kMono8;

  [[nodiscard]] ImageSize size() const { return {width, height}; }
};

// Examines only the signature at the start of the file, so a caller can reject a format before its decoder runs.
std::optional<FileFormat> DetectFileFormat(std::string_view file_contents);

// Both throw InvalidArgument for an unsupported format, a corrupt file, or a width or height over kMaxImageSide. The
// memory that DecodeImageHeader allocates is independent of the image size.
ImageHeader DecodeImageHeader(std::string_view file_contents);
Image DecodeImage(std::string_view file_contents);

// Accepts kMono8, kMono16 and kRgb8. The compression settings favor speed over file size.
std::string EncodePng(const ImageView& image);

// Accepts kFloat32, kFloat32x3 and kFixed16, which is converted to float.
std::string EncodePfm(const ImageView& image);

}  // namespace stereobp::io
