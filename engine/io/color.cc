#include "engine/io/color.h"

#include <span>
#include <string>

#include "engine/core/grayscale.h"

namespace stereobp::io {

Image ConvertToGrayscale(Image image) {
  if (image.format() != PixelFormat::kRgb8) return image;
  Image grayscale(image.size(), PixelFormat::kMono8);
  const uint8_t* rgb = image.Row(0);
  for (uint8_t& pixel : std::span(grayscale.Row(0), grayscale.bytes().size())) {
    pixel = static_cast<uint8_t>(Luma(rgb[0], rgb[1], rgb[2]));
    rgb += 3;
  }
  return grayscale;
}

bool HasColor(const Image& image) {
  if (image.format() != PixelFormat::kRgb8) return false;
  const std::string& rgb = image.bytes();
  for (size_t i = 0; i < rgb.size(); i += 3) {
    if (rgb[i] != rgb[i + 1] || rgb[i] != rgb[i + 2]) return true;
  }
  return false;
}

}  // namespace stereobp::io
