// Text helpers for the file readers and for error messages.
#pragma once

#include <string>
#include <string_view>

#include "stereobp/image.h"

namespace stereobp {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// `text` without a leading UTF-8 byte order mark.
constexpr std::string_view StripByteOrderMark(std::string_view text) {
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

// Such as "640x480".
std::string FormatSize(ImageSize size);

// Such as "MONO8": the name in stereo.proto without its prefix.
std::string_view GetPixelFormatName(PixelFormat format);

// Throws InvalidArgument with the message "FIELD is VALUE, but must be RULE".
[[noreturn]] void ThrowInvalidValue(std::string_view field, std::string_view value, std::string_view rule);

// Throws InvalidArgument unless min <= value <= max. NaN is rejected.
void CheckRange(std::string_view field, double value, double min, double max);

}  // namespace stereobp
