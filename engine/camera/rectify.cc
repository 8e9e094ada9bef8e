#include "engine/camera/rectify.h"

#include <algorithm>
#include <cstdint>
#include <opencv2/imgproc.hpp>

#include "engine/camera/opencv_image.h"
#include "engine/camera/rectification_maps.h"
#include "engine/core/resampling.h"

namespace stereobp::camera {
namespace {

enum class Interpolation : uint8_t {
  kLinear,   // For kMono8 and kRgb8.
  kNearest,  // For labels, whose values cannot be averaged. The result is kMono16.
};

ImageView SelectMatchedRows(ImageView image, const FrameGeometry& geometry) {
  image.data = GetRow<uint8_t>(image, geometry.first_matched_row);
  image.height = geometry.matched_size.height;
  return image;
}

// Resamples `raw` through the left view's map. The map is converted to OpenCV's fixed-point form one strip of rows at a
// time, so that the converted map stays in cache.
ImageView RemapLinear(const ImageView& raw, const RectificationMaps& maps, ScratchImages& scratch) {
  constexpr int kStripRowCount = 16;
  constexpr int kDroppedBits = kSourceBits - cv::INTER_BITS;
  const auto [width, height] = maps.size();
  const MutableImageView rectified = scratch.Allocate(maps.size(), raw.format);
  const cv::Mat source = WrapInMat(raw);
  const cv::Mat destination = WrapInMat(rectified);
  cv::Mat2s integer_parts(kStripRowCount, width);
  cv::Mat1w fractions(kStripRowCount, width);
  for (int top = 0; top < height; top += kStripRowCount) {
    const int row_count = std::min(kStripRowCount, height - top);
    for (int y = 0; y < row_count; ++y) {
      const SourceRun* runs = maps.Row(0, top + y);
      for (int x = 0; x < width; ++x) {
        const SourcePoint point = GetSourcePoint(runs[x / kRunPixels], x % kRunPixels, maps.raw_size());
        const int u = (point.x + (1 << kDroppedBits) / 2) >> kDroppedBits;
        const int v = (point.y + (1 << kDroppedBits) / 2) >> kDroppedBits;
        integer_parts(y, x) = cv::Vec2s(u >> cv::INTER_BITS, v >> cv::INTER_BITS);
        fractions(y, x) = (v & (cv::INTER_TAB_SIZE - 1)) << cv::INTER_BITS | (u & (cv::INTER_TAB_SIZE - 1));
      }
    }
    cv::remap(source, destination.rowRange(top, top + row_count), integer_parts.rowRange(0, row_count),
              fractions.rowRange(0, row_count), cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  }
  return rectified;
}

// Sets each matched pixel to the value of the full-resolution input pixel nearest to its source position.
ImageView RemapNearest(const ImageView& labels, const FrameGeometry& geometry, const RectificationMaps* maps,
                       ScratchImages& scratch) {
  const ObjectMask input{.labels = labels};
  const auto to_input_index = [&](int position) {
    return (position + (1 << kSourceBits) / 2) * geometry.downscale >> kSourceBits;
  };
  const MutableImageView matched = scratch.Allocate(geometry.matched_size, PixelFormat::kMono16);
  for (int y = 0; y < matched.height; ++y) {
    auto* const row = GetRow<uint16_t>(matched, y);
    for (int x = 0; x < matched.width; ++x) {
      const SourcePoint source = maps != nullptr
                                     ? GetSourcePoint(maps->Row(0, y)[x / kRunPixels], x % kRunPixels, maps->raw_size())
                                     : SourcePoint{x << kSourceBits, (geometry.first_matched_row + y) << kSourceBits};
      row[x] = input.ValueAt(to_input_index(source.x), to_input_index(source.y));
    }
  }
  return matched;
}

// Resamples an image that is aligned with the left input view to the matched rows. `maps` is null for rectified input.
std::optional<ImageView> ResampleToMatchedRows(const std::optional<ImageView>& image, Interpolation interpolation,
                                               const FrameGeometry& geometry, const RectificationMaps* maps,
                                               ScratchImages& scratch) {
  if (!image) return std::nullopt;
  if (interpolation == Interpolation::kNearest) return RemapNearest(*image, geometry, maps, scratch);
  const ImageView downscaled = Downscale(*image, geometry.downscale, scratch);
  return maps != nullptr ? RemapLinear(downscaled, *maps, scratch) : SelectMatchedRows(downscaled, geometry);
}

}  // namespace

StereoPair DescribePair(const InputDescription& input, const FrameGeometry& geometry) {
  const ImageSize size = geometry.NeedsRectification() ? geometry.downscaled_size : geometry.matched_size;
  const ImageView view{.width = size.width, .height = size.height, .format = input.format};
  StereoPair pair{.left = view, .right = view, .bit_depth = input.bit_depth};
  if (geometry.NeedsRectification()) pair.rectification = {.size = geometry.matched_size};
  return pair;
}

RectifiedFrame RectifyFrame(const DecodedFrame& decoded, const InputDescription& input, const FrameGeometry& geometry,
                            MapCache* cache, ScratchImages& scratch) {
  RectifiedFrame frame{.pair = DescribePair(input, geometry)};
  if (frame.pair.rectification) {
    frame.maps = GetRectificationMaps(geometry, cache);
    frame.pair.rectification->maps = frame.maps.get();
  }

  const auto prepare_view = [&](const ImageView& view) {
    const ImageView downscaled = Downscale(view, geometry.downscale, scratch);
    return frame.maps ? downscaled : SelectMatchedRows(downscaled, geometry);
  };
  frame.pair.left = prepare_view(decoded.views[0]);
  frame.pair.right = prepare_view(decoded.views[1]);

  const RectificationMaps* maps = frame.maps.get();
  frame.left_color = ResampleToMatchedRows(decoded.left_color, Interpolation::kLinear, geometry, maps, scratch);
  frame.ignore_mask = ResampleToMatchedRows(decoded.ignore_mask, Interpolation::kLinear, geometry, maps, scratch);
  frame.labels = ResampleToMatchedRows(decoded.labels, Interpolation::kNearest, geometry, maps, scratch);
  return frame;
}

}  // namespace stereobp::camera
