#include "engine/camera/decode.h"

#include <algorithm>
#include <bit>
#include <format>
#include <future>
#include <opencv2/imgproc.hpp>
#include <string>
#include <utility>

#include "engine/camera/input_format.h"
#include "engine/camera/opencv_image.h"
#include "engine/core/text.h"
#include "engine/io/codec.h"
#include "stereobp/errors.h"

namespace stereobp::camera {
namespace {

// Uncompressed pixels in an input format.
struct SourceImage {
  const FormatInfo* info;
  ImageSize size;
  size_t stride_bytes = 0;
  const uint8_t* data = nullptr;  // Null for a file of which only the header has been read.
  size_t chroma_offset = 0;       // For NV12, the bytes from `data` to the UV plane.
};

// ---- Validation

// Checks the file's signature, calls `decode` on it, and adds the field name to any error from the codec.
template <class Decode>
auto CallCodec(const InputImage& image, std::string_view name, const Decode& decode) {
  const bool is_png = image.format == InputFormat::kPng;
  if (io::DetectFileFormat(image.data) != (is_png ? io::FileFormat::kPng : io::FileFormat::kJpeg)) {
    ThrowInvalidValue(std::format("{}.data", name), std::format("{} bytes in another format", image.data.size()),
                      is_png ? "a PNG file" : "a JPEG file");
  }
  try {
    return decode(image.data);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(std::format("{}.data: {}", name, error.what()));
  }
}

SourceImage InspectFile(const InputImage& image, std::string_view name) {
  const io::ImageHeader header = CallCodec(image, name, io::DecodeImageHeader);
  const auto validate = [&](std::string_view field, size_t declared, int actual) {
    if (declared == 0 || std::cmp_equal(declared, actual)) return;
    ThrowInvalidValue(std::format("{}.{}", name, field), std::to_string(declared),
                      actual == 0 ? "0 for a file" : std::format("0 or the file's {}", actual));
  };
  validate("width", image.width, header.width);
  validate("height", image.height, header.height);
  validate("stride", image.stride_bytes, 0);
  return {&GetFormatInfo(ToInputFormat(header.format, name), name), {header.width, header.height}};
}

// `context` is appended to the error message.
void ValidateSizeMultiple(const FormatInfo& info, ImageSize size, ImageSize multiple, std::string_view name,
                          std::string_view context) {
  const auto validate = [&](std::string_view field, int side, int divisor) {
    if (side % divisor == 0) return;
    ThrowInvalidValue(std::format("{}.{}", name, field), std::to_string(side),
                      std::format("a multiple of {} for {}{}", divisor, info.name, context));
  };
  validate("width", size.width, multiple.width);
  validate("height", size.height, multiple.height);
}

// Validates one image without decoding it.
SourceImage InspectImage(const InputImage& image, std::string_view name) {
  if (IsFileFormat(image.format)) return InspectFile(image, name);
  const ImageSize size = ValidateImageSize(image.width, image.height, name);
  const FormatInfo& info = GetFormatInfo(image.format, name);
  if (!info.IsBayer()) ValidateSizeMultiple(info, size, info.color_block, name, "");
  const int row_count = info.format == InputFormat::kNv12 ? size.height * 3 / 2 : size.height;
  const size_t stride_bytes = ValidateRowLayout({size, info.name, info.bytes_per_pixel, row_count, image.stride_bytes},
                                                image.data.size(), name);
  return {&info, size, stride_bytes, reinterpret_cast<const uint8_t*>(image.data.data()), stride_bytes * size.height};
}

// Splits an image that holds both views.
std::array<SourceImage, 2> SplitViews(const SourceImage& combined, StereoLayout layout) {
  const FormatInfo& info = *combined.info;
  const bool side_by_side = layout == StereoLayout::kSideBySide;
  const ImageSize multiple =
      side_by_side ? ImageSize{2 * info.color_block.width, 1} : ImageSize{1, 2 * info.color_block.height};
  ValidateSizeMultiple(info, combined.size, multiple, "left", " when it holds both views");
  SourceImage left = combined;
  (side_by_side ? left.size.width : left.size.height) /= 2;
  SourceImage right = left;
  if (left.data != nullptr) {
    right.data += side_by_side ? static_cast<size_t>(left.size.width) * info.bytes_per_pixel
                               : left.size.height * left.stride_bytes;
    if (!side_by_side) right.chroma_offset -= left.size.height / 2 * left.stride_bytes;
  }
  return {left, right};
}

template <class T>
void ValidateEqualToLeft(std::string_view field, const T& left_value, const T& right_value) {
  if (right_value == left_value) return;
  ThrowInvalidValue(std::format("right.{}", field), std::format("{}", right_value),
                    std::format("equal to left.{}, {}", field, left_value));
}

// Validates the layout and both views, and returns the left view.
SourceImage InspectViews(const FrameRequest& request) {
  if (!request.left) ThrowInvalidValue("left", "unset", "an image");
  if (request.layout != StereoLayout::kSeparate) {
    if (request.right) {
      ThrowInvalidValue("right", "set",
                        request.layout == StereoLayout::kSideBySide ? "unset for LAYOUT_SIDE_BY_SIDE"
                                                                    : "unset for LAYOUT_TOP_AND_BOTTOM");
    }
    return SplitViews(InspectImage(*request.left, "left"), request.layout)[0];
  }
  if (!request.right) ThrowInvalidValue("right", "unset", "an image");
  const SourceImage left = InspectImage(*request.left, "left");
  const SourceImage right = InspectImage(*request.right, "right");
  ValidateEqualToLeft("width", left.size.width, right.size.width);
  ValidateEqualToLeft("height", left.size.height, right.size.height);
  ValidateEqualToLeft("format", left.info->name, right.info->name);
  ValidateEqualToLeft("bit_depth", request.left->bit_depth, request.right->bit_depth);
  return left;
}

// Returns the value for StereoPair::bit_depth.
int ValidateBitDepth(uint32_t bit_depth, const FormatInfo& info) {
  if (info.matcher_format != PixelFormat::kMono16) {
    if (bit_depth != 0 && bit_depth != 8) {
      ThrowInvalidValue("left.bit_depth", std::to_string(bit_depth), "0 or 8 for one-byte samples");
    }
    return 0;
  }
  if (bit_depth != 0 && (bit_depth < 8 || bit_depth > 16)) {
    ThrowInvalidValue("left.bit_depth", std::to_string(bit_depth), "0, or from 8 to 16");
  }
  return static_cast<int>(bit_depth);
}

// Validates the ignore mask or the object labels. Their values must be exact, which rules out JPEG.
void ValidateMask(const InputImage& mask, std::string_view name, ImageSize view_size, bool allow_16_bit) {
  const SourceImage source = InspectImage(mask, name);
  const bool is_allowed = allow_16_bit ? source.info->IsGrayscale() : source.info->format == InputFormat::kMono8;
  if (!is_allowed || mask.format == InputFormat::kJpeg) {
    ThrowInvalidValue(std::format("{}.format", name), GetFormatName(mask.format),
                      allow_16_bit ? "PIXEL_FORMAT_MONO8, PIXEL_FORMAT_MONO16 or a grayscale PNG without a palette"
                                   : "PIXEL_FORMAT_MONO8 or an 8-bit grayscale PNG");
  }
  if (source.size != view_size) {
    ThrowInvalidValue(std::format("the size of {}", name), FormatSize(source.size),
                      std::format("the size of a view, {}", FormatSize(view_size)));
  }
}

void ValidateObjects(const ObjectLabels& objects, ImageSize view_size) {
  if (!objects.detect) {
    ValidateMask(objects.image, "objects.image", view_size, /*allow_16_bit=*/true);
  } else if (!objects.image.data.empty() || !objects.classes.empty() || objects.class_divisor != 0) {
    ThrowInvalidValue("objects.detect", "true",
                      "false if objects.image, objects.classes or objects.class_divisor is set");
  }
}

bool IsFile(const std::optional<InputImage>& image) { return image && IsFileFormat(image->format); }

// Returns the value for InputDescription::scratch_bytes.
size_t EstimateScratchBytes(const FrameRequest& request, const SourceImage& view) {
  // A PNG has at most 8 bytes per pixel. A progressive JPEG needs 6 for its coefficients and 3 for the result.
  constexpr size_t kCodecBytesPerPixel = 9;
  const size_t file_count = (IsFile(request.left) || IsFile(request.right) ? 2 : 0) +
                            (IsFile(request.ignore_mask) ? 1 : 0) +
                            (request.objects && IsFileFormat(request.objects->image.format) ? 1 : 0);
  // Two converted views, and an aligned copy of one (see WrapInMat).
  const size_t conversion_bytes_per_pixel =
      view.info->to_matcher_code == FormatInfo::kNoConversion ? 0 : 3 * BytesPerPixel(view.info->matcher_format);
  return (conversion_bytes_per_pixel + file_count * kCodecBytesPerPixel) * view.size.width * view.size.height;
}

// ---- Decoding

SourceImage StoreDecodedFile(Image decoded, std::string_view name, ScratchImages& scratch) {
  const MutableImageView view = scratch.Store(std::move(decoded));
  return {&GetFormatInfo(ToInputFormat(view.format, name), name), view.size(), view.Stride(),
          static_cast<const uint8_t*>(view.data)};
}

// Like InspectImage, but decodes a file, so that `data` is never null.
SourceImage LoadImage(const InputImage& image, std::string_view name, ScratchImages& scratch) {
  if (!IsFileFormat(image.format)) return InspectImage(image, name);
  return StoreDecodedFile(CallCodec(image, name, io::DecodeImage), name, scratch);
}

std::array<SourceImage, 2> LoadViews(const FrameRequest& request, int max_threads, ScratchImages& scratch) {
  if (request.layout != StereoLayout::kSeparate) {
    return SplitViews(LoadImage(*request.left, "left", scratch), request.layout);
  }
  if (max_threads < 2 || !IsFile(request.right)) {
    return {LoadImage(*request.left, "left", scratch), LoadImage(*request.right, "right", scratch)};
  }
  std::future<Image> right =
      std::async(std::launch::async, [&] { return CallCodec(*request.right, "right", io::DecodeImage); });
  return {LoadImage(*request.left, "left", scratch), StoreDecodedFile(right.get(), "right", scratch)};
}

// Interprets the bytes of `source` as `format`.
ImageView ViewSource(const SourceImage& source, PixelFormat format) {
  return {source.data, source.size.width, source.size.height, source.stride_bytes, format};
}

cv::Mat WrapSourceInMat(const SourceImage& source) {
  if (source.info->matcher_format == PixelFormat::kMono16) return WrapInMat(ViewSource(source, PixelFormat::kMono16));
  return {source.size.height, source.size.width, CV_8UC(source.info->bytes_per_pixel),
          const_cast<uint8_t*>(source.data), source.stride_bytes};
}

ImageView ConvertPixels(const SourceImage& source, int conversion_code, PixelFormat format, ScratchImages& scratch) {
  if (conversion_code == FormatInfo::kNoConversion) return ViewSource(source, format);
  const MutableImageView converted = scratch.Allocate(source.size, format);
  cv::cvtColor(WrapSourceInMat(source), WrapInMat(converted), conversion_code);
  return converted;
}

ImageView ConvertToMatcherFormat(const SourceImage& source, ScratchImages& scratch) {
  return ConvertPixels(source, source.info->to_matcher_code, source.info->matcher_format, scratch);
}

// Requires a color format. `bit_depth` is as in InputImage.
ImageView ConvertToRgb(const SourceImage& source, int bit_depth, ScratchImages& scratch) {
  const FormatInfo& info = *source.info;
  const bool is_nv12 = info.format == InputFormat::kNv12;
  const bool is_bayer16 = info.matcher_format == PixelFormat::kMono16;
  if (!is_nv12 && !is_bayer16) return ConvertPixels(source, info.to_rgb_code, PixelFormat::kRgb8, scratch);

  const cv::Mat pixels = WrapSourceInMat(source);
  const MutableImageView rgb = scratch.Allocate(source.size, PixelFormat::kRgb8);
  if (is_nv12) {
    const cv::Mat chroma(pixels.size() / 2, CV_8UC2, pixels.data + source.chroma_offset, source.stride_bytes);
    cv::cvtColorTwoPlane(pixels, chroma, WrapInMat(rgb), info.to_rgb_code);
  } else {
    if (bit_depth == 0) {
      bit_depth = std::max<int>(8, std::bit_width(static_cast<unsigned>(cv::norm(pixels, cv::NORM_INF))));
    }
    cv::Mat bayer8;
    pixels.convertTo(bayer8, CV_8U, 256.0 / (1 << bit_depth));
    cv::cvtColor(bayer8, WrapInMat(rgb), info.to_rgb_code);
  }
  return rgb;
}

// Saturates every nonzero value to 255, so that it stays nonzero after downscaling and interpolation.
ImageView BinarizeMask(const SourceImage& mask, ScratchImages& scratch) {
  const MutableImageView binary = scratch.Allocate(mask.size, PixelFormat::kMono8);
  cv::compare(WrapSourceInMat(mask), 0.0, WrapInMat(binary), cv::CMP_NE);
  return binary;
}

}  // namespace

InputDescription DescribeInput(const FrameRequest& request) {
  const SourceImage view = InspectViews(request);
  const FormatInfo& info = *view.info;
  if (info.IsBayer() && std::min(view.size.width, view.size.height) < 3) {
    ThrowInvalidValue("the size of a view", FormatSize(view.size), "at least 3x3 for a Bayer mosaic");
  }
  if (request.ignore_mask) ValidateMask(*request.ignore_mask, "ignore_mask", view.size, /*allow_16_bit=*/false);
  if (request.objects) ValidateObjects(*request.objects, view.size);
  return {.size = view.size,
          .format = info.matcher_format,
          .bit_depth = ValidateBitDepth(request.left->bit_depth, info),
          .has_color = !info.IsGrayscale(),
          .is_compressed = IsFile(request.left) || IsFile(request.right),
          .scratch_bytes = EstimateScratchBytes(request, view)};
}

DecodedFrame DecodeFrame(const FrameRequest& request, const DecodeOptions& options, ScratchImages& scratch) {
  auto [left, right] = LoadViews(request, options.max_threads, scratch);
  if (options.exchange_views) std::swap(left, right);
  DecodedFrame frame{.views = {ConvertToMatcherFormat(left, scratch), ConvertToMatcherFormat(right, scratch)}};
  if (options.decode_color) frame.left_color = ConvertToRgb(left, static_cast<int>(request.left->bit_depth), scratch);
  if (request.ignore_mask) {
    frame.ignore_mask = BinarizeMask(LoadImage(*request.ignore_mask, "ignore_mask", scratch), scratch);
  }
  if (request.objects && !request.objects->detect) {
    frame.labels = ConvertToMatcherFormat(LoadImage(request.objects->image, "objects.image", scratch), scratch);
  }
  return frame;
}

}  // namespace stereobp::camera
