#include "engine/io/codec.h"

#include <format>

#include "engine/core/text.h"
#include "engine/io/decoders.h"
#include "stereobp/errors.h"

namespace stereobp::io {
namespace {

FileFormat RequireSupportedFormat(std::string_view file_contents) {
  if (const std::optional<FileFormat> format = DetectFileFormat(file_contents)) return *format;
  throw InvalidArgument(file_contents.empty() ? "the file is empty"
                                              : "not a PNG, JPEG, PGM, PPM or single-channel PFM image");
}

}  // namespace

std::optional<FileFormat> DetectFileFormat(std::string_view file_contents) {
  if (file_contents.starts_with("\x89PNG")) return FileFormat::kPng;
  if (file_contents.starts_with("\xFF\xD8\xFF")) return FileFormat::kJpeg;
  if (file_contents.starts_with("Pf")) return FileFormat::kPfm;
  for (const char* signature : {"P2", "P3", "P5", "P6"}) {
    if (file_contents.starts_with(signature)) return FileFormat::kPnm;
  }
  return std::nullopt;
}

ImageHeader DecodeImageHeader(std::string_view file_contents) {
  const FileFormat format = RequireSupportedFormat(file_contents);
  if (format == FileFormat::kPng) return DecodePngHeader(file_contents);
  return format == FileFormat::kJpeg ? DecodeJpegHeader(file_contents) : DecodeNetpbmHeader(file_contents);
}

Image DecodeImage(std::string_view file_contents) {
  const FileFormat format = RequireSupportedFormat(file_contents);
  if (format == FileFormat::kPng) return DecodePng(file_contents);
  return format == FileFormat::kJpeg ? DecodeJpeg(file_contents) : DecodeNetpbm(file_contents);
}

ImageHeader MakeValidatedHeader(int64_t width, int64_t height, PixelFormat format) {
  if (width < 1 || height < 1 || width > kMaxImageSide || height > kMaxImageSide) {
    throw InvalidArgument(
        std::format("the image is {}x{}, but its width and height must be from 1 to {}", width, height, kMaxImageSide));
  }
  return {.width = static_cast<int>(width), .height = static_cast<int>(height), .format = format};
}

void ThrowFileTooShort(std::string_view format_name, size_t file_bytes, const ImageHeader& header) {
  throw InvalidArgument(std::format("corrupt {}: the file has {} bytes, which is too short for its declared size of {}",
                                    format_name, file_bytes, FormatSize(header.size())));
}

}  // namespace stereobp::io
