#include "engine/core/text.h"

#include <format>

#include "stereobp/errors.h"

namespace stereobp {

std::string FormatSize(ImageSize size) { return std::format("{}x{}", size.width, size.height); }

std::string_view GetPixelFormatName(PixelFormat format) {
  switch (format) {
    case PixelFormat::kMono8:
      return "MONO8";
    case PixelFormat::kMono16:
      return "MONO16";
    case PixelFormat::kBgr8:
      return "BGR8";
    case PixelFormat::kRgb8:
      return "RGB8";
    case PixelFormat::kFloat32:
      return "FLOAT32";
    case PixelFormat::kFixed16:
      return "FIXED16";
    case PixelFormat::kFloat32x3:
      return "FLOAT32X3";
  }
  return "unknown";
}

void ThrowInvalidValue(std::string_view field, std::string_view value, std::string_view rule) {
  throw InvalidArgument(std::format("{} is {}, but must be {}", field, value, rule));
}

void CheckRange(std::string_view field, double value, double min, double max) {
  if (value >= min && value <= max) return;
  ThrowInvalidValue(field, std::format("{:.10g}", value), std::format("from {:.10g} to {:.10g}", min, max));
}

}  // namespace stereobp
