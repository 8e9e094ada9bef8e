// The decoders of the individual file formats. Private to engine/io: other code uses codec.h.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "engine/io/codec.h"

namespace stereobp::io {

// The Netpbm and PFM code assumes this byte order.
static_assert(std::endian::native == std::endian::little);

ImageHeader DecodePngHeader(std::string_view file_contents);
Image DecodePng(std::string_view file_contents);

ImageHeader DecodeJpegHeader(std::string_view file_contents);
Image DecodeJpeg(std::string_view file_contents);

// PGM, PPM and PFM.
ImageHeader DecodeNetpbmHeader(std::string_view file_contents);
Image DecodeNetpbm(std::string_view file_contents);

// Throws InvalidArgument unless `width` and `height` are from 1 to kMaxImageSide.
ImageHeader MakeValidatedHeader(int64_t width, int64_t height, PixelFormat format);

// Throws InvalidArgument. Each decoder checks the file's length against its header first, so that a small file cannot
// cause a large allocation.
[[noreturn]] void ThrowFileTooShort(std::string_view format_name, size_t file_bytes, const ImageHeader& header);

}  // namespace stereobp::io
