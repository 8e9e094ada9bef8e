#include "client/cli/files/disparity_files.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "client/cli/files/extension.h"
#include "engine/core/depth.h"
#include "engine/core/row_io.h"
#include "engine/core/text.h"
#include "engine/io/codec.h"
#include "engine/io/color.h"
#include "engine/io/file.h"
#include "engine/io/image_files.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

// The sample value of one pixel of disparity in KITTI's PNG format.
constexpr int kKittiScale = 256;

// Returns the kFloat32 image of convert_sample(sample) for each pixel of `source`, whose pixel type is Sample.
template <class Sample, class ConvertSample>
Image ConvertSamples(const ImageView& source, const ConvertSample& convert_sample) {
  Image result(source.size(), PixelFormat::kFloat32);
  for (int y = 0; y < source.height; ++y) {
    const void* source_row = source.Row(y);
    auto* result_row = result.Row<float>(y);
    for (int x = 0; x < source.width; ++x) result_row[x] = convert_sample(LoadPixel<Sample>(source_row, x));
  }
  return result;
}

// `path` is used only in the error message.
std::string EncodeKittiPng(const std::filesystem::path& path, const Image& disparity) {
  Image samples(disparity.size(), PixelFormat::kMono16);
  std::ranges::transform(GetFloats(disparity), samples.Row<uint16_t>(0), [&](float value) -> uint16_t {
    if (std::isnan(value)) return 0;
    if (value < -0.5F || value >= kKittiScale) {
      throw InvalidArgument(std::format(
          "{}: disparity {} is outside [0, 256), the range of KITTI's PNG format; use PFM", path.string(), value));
    }
    // The sample 0 means unknown, so a disparity of 0 is stored as 1.
    return static_cast<uint16_t>(std::clamp(value * kKittiScale + 0.5F, 1.0F, 65535.0F));
  });
  return io::EncodePng(samples.view());
}

}  // namespace

Image ConvertDisparityToFloat(const ImageView& disparity) {
  if (disparity.format == PixelFormat::kFloat32) return Image(disparity);
  if (disparity.format != PixelFormat::kFixed16) {
    ThrowInvalidValue("disparity.format", GetPixelFormatName(disparity.format), "FLOAT32 or FIXED16");
  }
  return ConvertSamples<int16_t>(disparity, [](int16_t value) { return ConvertFixedDisparity(value); });
}

void WriteDisparity(const std::filesystem::path& path, const ImageView& disparity) {
  CheckExtension("--output", path, {".pfm", ".png"});
  io::WriteFile(path, io::GetLowercaseExtension(path) == ".pfm"
                          ? io::EncodePfm(disparity)
                          : EncodeKittiPng(path, ConvertDisparityToFloat(disparity)));
}

Image ReadGroundTruth(const std::filesystem::path& path, std::optional<double> scale) {
  const Image image = io::ConvertToGrayscale(io::ReadImage(path));
  const auto make_divider = [](double divisor) {
    return [divisor](double value) {
      return value > 0 && std::isfinite(value) ? static_cast<float>(value / divisor) : kUnknownDisparity;
    };
  };
  if (image.format() == PixelFormat::kFloat32) return ConvertSamples<float>(image.view(), make_divider(1));
  if (image.format() == PixelFormat::kMono16) {
    return ConvertSamples<uint16_t>(image.view(), make_divider(scale.value_or(kKittiScale)));
  }
  if (!scale) {
    throw InvalidArgument(std::format(
        "{} is 8-bit ground truth, which requires --truth-scale: the sample value of one pixel of disparity",
        path.string()));
  }
  return ConvertSamples<uint8_t>(image.view(), make_divider(*scale));
}

}  // namespace stereobp::cli
