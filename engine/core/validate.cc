#include "engine/core/validate.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <initializer_list>
#include <string>

#include "engine/core/depth.h"
#include "engine/core/text.h"

namespace stereobp {
namespace {

using enum PixelFormat;
using FormatList = std::initializer_list<PixelFormat>;

template <class Value>
[[noreturn]] void ThrowInvalidField(std::string_view parent, std::string_view field, const Value& value,
                                    std::string_view rule) {
  ThrowInvalidValue(std::format("{}.{}", parent, field), std::format("{}", value), rule);
}

void CheckSide(std::string_view name, std::string_view field, int side, int expected_side) {
  if (side < 1 || side > kMaxImageSide)
    ThrowInvalidField(name, field, side, std::format("from 1 to {}", kMaxImageSide));
  if (side != expected_side) ThrowInvalidField(name, field, side, std::format("the left view's, {}", expected_side));
}

void CheckLayout(std::string_view name, const ImageView& image, ImageSize expected_size, FormatList formats) {
  CheckSide(name, "width", image.width, expected_size.width);
  CheckSide(name, "height", image.height, expected_size.height);
  if (!std::ranges::contains(formats, image.format)) {
    std::string names;
    for (const PixelFormat format : formats)
      names.append(names.empty() ? "" : " or ").append(GetPixelFormatName(format));
    ThrowInvalidField(name, "format", GetPixelFormatName(image.format), names);
  }
  if (image.Stride() < image.RowBytes()) {
    ThrowInvalidField(name, "stride", image.stride_bytes,
                      std::format("0 or at least the row size, {} bytes", image.RowBytes()));
  }
}

void CheckData(std::string_view name, const ImageView& image) {
  if (image.data == nullptr) ThrowInvalidField(name, "data", "null", "the address of the pixels");
}

void CheckOutput(std::string_view name, const ImageView& image, ImageSize expected_size, FormatList formats) {
  CheckLayout(name, image, expected_size, formats);
  CheckData(name, image);
}

void CheckMaps(const StereoPair& pair) {
  const RectificationMaps* maps = pair.rectification->maps;
  if (maps != nullptr && maps->raw_size() == pair.left.size() && maps->size() == pair.Size()) return;
  const auto describe_maps = [](ImageSize raw_size, ImageSize rectified_size) {
    return std::format("a mapping from {} to {}", FormatSize(raw_size), FormatSize(rectified_size));
  };
  ThrowInvalidValue("rectification.maps", maps == nullptr ? "null" : describe_maps(maps->raw_size(), maps->size()),
                    describe_maps(pair.left.size(), pair.Size()));
}

void CheckPlanesEnabled(const Params& params, std::string_view feature) {
  if (params.plane_iterations > 0) return;
  ThrowInvalidValue("params.plane_iterations", "0",
                    std::format("above 0 for {}, as in the preset \"accurate\"", feature));
}

void CheckObjectMask(const ObjectMask& mask, ImageSize size, const Params& params) {
  CheckPlanesEnabled(params, "objects");
  if (mask.detect) {
    if (mask.labels.data != nullptr) ThrowInvalidValue("objects.detect", "true", "false if objects.labels is set");
  } else {
    if (mask.labels.size() != size) {
      ThrowInvalidValue("objects", FormatSize(mask.labels.size()), "the size of the views, " + FormatSize(size));
    }
    CheckLayout("objects", mask.labels, size, {kMono8, kMono16});
  }
  CheckRange("objects.class_divisor", mask.class_divisor, 1, 65536);
  CheckRange("the length of objects.classes", mask.classes.size(), 0, 256);
  const RectifiedCamera& camera = mask.camera;
  CheckRange("objects.camera.focal_px", camera.focal_px, 0.01, 1e7);
  CheckRange("objects.camera.focal_y_px", camera.focal_y_px, 0.01, 1e7);
  CheckRange("objects.camera.baseline_m", camera.baseline_m, 1e-6, 1e6);
  CheckRange("|cx_px| + |cy_px| + |disparity_offset_px| of objects.camera",
             std::abs(camera.cx_px) + std::abs(camera.cy_px) + std::abs(camera.disparity_offset_px), 0, 1e7);
}

void CheckNormals(const MatchOutputs& outputs, ImageSize size, const Params& params) {
  CheckOutput("normals", *outputs.normals, size, {kFloat32x3});
  CheckPlanesEnabled(params, "normals");
  const RectifiedCamera& camera = outputs.camera;
  if (!(camera.focal_px > 0)) ThrowInvalidField("camera", "focal_px", camera.focal_px, "above 0 for normals");
  if (!(camera.focal_y_px > 0)) ThrowInvalidField("camera", "focal_y_px", camera.focal_y_px, "above 0 for normals");
}

void CheckDepthScale(const DepthScale& scale) {
  if (!(scale.focal_px_times_baseline_m > 0 && scale.focal_px_times_baseline_m < 1e20F)) {
    ThrowInvalidField("depth_scale", "focal_px_times_baseline_m", scale.focal_px_times_baseline_m,
                      "above 0 and below 1e20");
  }
  if (!std::isfinite(scale.disparity_offset_px)) {
    ThrowInvalidField("depth_scale", "disparity_offset_px", scale.disparity_offset_px, "finite");
  }
}

void CheckDisparityAndDepth(const MatchOutputs& outputs, ImageSize size) {
  CheckOutput("disparity", outputs.disparity, size, {kFloat32, kFixed16});
  if (outputs.depth_m) CheckOutput("depth_m", *outputs.depth_m, size, {kFloat32});
  if (outputs.depth_mm) CheckOutput("depth_mm", *outputs.depth_mm, size, {kMono16});
  if (outputs.depth_m || outputs.depth_mm) CheckDepthScale(outputs.depth_scale);
}

void CheckDepthLimits(const Params& params, const DepthScale& scale) {
  if (scale == DepthScale{}) {
    const bool has_min = params.min_depth_m > 0;
    ThrowInvalidField("params", has_min ? "min_depth_m" : "max_depth_m",
                      has_min ? params.min_depth_m : params.max_depth_m,
                      "0 without a calibration that has a known length unit");
  }
  CheckDepthScale(scale);
}

}  // namespace

void ValidateFrameShape(const StereoPair& pair, const Params& params) {
  Validate(params);
  CheckLayout("left", pair.left, pair.left.size(), {kMono8, kMono16, kBgr8, kRgb8});
  CheckLayout("right", pair.right, pair.left.size(), {pair.left.format});
  if (pair.bit_depth != 0 && (pair.left.format != kMono16 || pair.bit_depth < 8 || pair.bit_depth > 16)) {
    ThrowInvalidField("left", "bit_depth", pair.bit_depth, "0, or from 8 to 16 for two-byte samples");
  }
  CheckRange("rectification.width", pair.Size().width, 1, kMaxImageSide);
  CheckRange("rectification.height", pair.Size().height, 1, kMaxImageSide);
  if (pair.objects != nullptr) CheckObjectMask(*pair.objects, pair.Size(), params);
}

void ValidateMatch(const StereoPair& pair, const Params& params, const MatchOutputs& outputs) {
  ValidateFrameShape(pair, params);
  CheckData("left", pair.left);
  CheckData("right", pair.right);
  if (pair.objects != nullptr && !pair.objects->detect) CheckData("objects", pair.objects->labels);
  if (pair.rectification) CheckMaps(pair);
  CheckDisparityAndDepth(outputs, pair.Size());
  if (HasDepthLimits(params)) CheckDepthLimits(params, outputs.depth_scale);
  if (outputs.confidence) CheckOutput("confidence", *outputs.confidence, pair.Size(), {kMono8});
  if (outputs.normals) CheckNormals(outputs, pair.Size(), params);
  if (outputs.greys) {
    for (const MutableImageView& view : *outputs.greys) CheckOutput("greys", view, pair.Size(), {kMono8});
  }
}

void ValidateDepthOutputs(const MatchOutputs& outputs) { CheckDisparityAndDepth(outputs, outputs.disparity.size()); }

}  // namespace stereobp
