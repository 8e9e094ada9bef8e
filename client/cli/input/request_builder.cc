#include "client/cli/input/request_builder.h"

#include <algorithm>
#include <format>
#include <print>

#include "client/cli/messages.h"
#include "client/cli/output/console.h"
#include "engine/camera/calibration/length.h"
#include "engine/io/color.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

// Returns a kMono8 image that is 255 where the file has any nonzero channel, and 0 elsewhere.
Image ReadIgnoreMask(const std::filesystem::path& path) {
  const Image image = io::ReadImage(path);
  const size_t pixel_bytes = BytesPerPixel(image.format());
  Image mask(image.size(), PixelFormat::kMono8);
  const uint8_t* pixel = image.Row(0);
  for (uint8_t& value : std::span(mask.Row(0), mask.size().pixel_count())) {
    value = std::any_of(pixel, pixel + pixel_bytes, [](uint8_t byte) { return byte != 0; }) ? UINT8_MAX : 0;
    pixel += pixel_bytes;
  }
  return mask;
}

// Applies --bit-depth and --bayer to `image`.
void ApplyFormatFlags(const InputArguments& arguments, v1::Image& image) {
  const bool is_16_bit = image.format() == v1::PIXEL_FORMAT_MONO16;
  if (!is_16_bit && arguments.bit_depth > 8) {
    throw InvalidArgument(std::format("--bit-depth is {}, but the images have 8 bits per sample", arguments.bit_depth));
  }
  if (is_16_bit) image.set_bit_depth(arguments.bit_depth);
  if (v1::PixelFormat bayer_format{}; v1::PixelFormat_Parse(
          "PIXEL_FORMAT_BAYER_" + arguments.bayer_pattern + (is_16_bit ? "16" : "8"), &bayer_format)) {
    image.set_format(bayer_format);
  }
}

}  // namespace

std::vector<std::filesystem::path> InputArguments::ListPaths() const {
  std::vector<std::filesystem::path> paths = views;
  paths.append_range(calibration.files);
  paths.push_back(ignore_mask);
  paths.push_back(object_mask);
  return paths;
}

ImageSize InputArguments::GetViewSize(ImageSize image_size) const {
  return {.width = image_size.width / (layout == v1::LAYOUT_SIDE_BY_SIDE ? 2 : 1),
          .height = image_size.height / (layout == v1::LAYOUT_TOP_AND_BOTTOM ? 2 : 1)};
}

RequestBuilder::RequestBuilder(const v1::Params& params, const InputArguments& arguments, bool requires_metric_scale)
    : params_(params), arguments_(arguments), requires_metric_scale_(requires_metric_scale || arguments.HasObjects()) {
  if (arguments.HasObjects()) CheckPlaneFittingEnabled(params, "--objects");
  if (requires_metric_scale_ && !arguments.calibration.IsSpecified()) {
    throw InvalidArgument("--depth, --cloud and --objects require --calibration, or --focal-length and --baseline");
  }
  common_fields_.set_layout(arguments.layout);
  common_fields_.set_downscale(arguments.downscale);
  common_fields_.set_checks(arguments.checks);
  common_fields_.set_correct_drift(arguments.correct_drift);
  common_fields_.set_auto_rectify(arguments.auto_rectify);
  if (arguments.detect_objects) common_fields_.mutable_objects()->set_detect(true);
  if (!arguments.ignore_mask.empty()) {
    *common_fields_.mutable_ignore_mask() = MakePngMessage(ReadIgnoreMask(arguments.ignore_mask));
  }
  if (!arguments.region.empty()) {
    v1::Region& region = *common_fields_.mutable_region();
    region.set_x_px(arguments.region.at(0));
    region.set_y_px(arguments.region.at(1));
    region.set_width_px(arguments.region.at(2));
    region.set_height_px(arguments.region.at(3));
  }
}

void RequestBuilder::LoadCalibration(const Image& left_image) {
  const LoadedCalibration loaded =
      arguments_.calibration.LoadCalibration(arguments_.GetViewSize(left_image.size()), io::HasColor(left_image));
  if (requires_metric_scale_ && loaded.message.length_unit_unknown()) {
    throw InvalidArgument(
        std::format("depth requires a length unit, but the calibration specifies none ({}). Pass --baseline-unit with "
                    "{}; or pass the distance between the cameras, as in --baseline 120mm",
                    loaded.summary, camera::kLengthUnitSyntax));
  }
  std::println(stderr, "Calibration: {}", EscapeControlCharacters(loaded.summary));
  *common_fields_.mutable_calibration() = loaded.message;
}

v1::MatchRequest RequestBuilder::BuildRequest(io::ImagePair pair) {
  if (arguments_.calibration.IsSpecified() && !common_fields_.has_calibration()) LoadCalibration(pair.left);
  if (!arguments_.bayer_pattern.empty()) {
    if (io::HasColor(pair.left)) {
      throw InvalidArgument(std::format("--bayer is {}, which requires single-channel images, but these are in color",
                                        arguments_.bayer_pattern));
    }
    pair = {.left = io::ConvertToGrayscale(std::move(pair.left)),
            .right = io::ConvertToGrayscale(std::move(pair.right))};
  }
  v1::MatchRequest request = MakeMatchRequest(std::move(pair), params_);
  ApplyFormatFlags(arguments_, *request.mutable_left());
  if (arguments_.layout == v1::LAYOUT_SEPARATE) {
    ApplyFormatFlags(arguments_, *request.mutable_right());
  } else {
    request.clear_right();
  }
  request.MergeFrom(common_fields_);
  return request;
}

}  // namespace stereobp::cli
