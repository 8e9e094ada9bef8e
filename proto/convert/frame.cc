#include "proto/convert/frame.h"

#include <array>
#include <chrono>
#include <format>
#include <ranges>
#include <stdexcept>
#include <string>
#include <utility>

#include "engine/core/text.h"
#include "engine/pipeline/image_outputs.h"
#include "proto/convert/calibration.h"
#include "proto/convert/diagnostics.h"
#include "proto/convert/images.h"
#include "proto/convert/params.h"
#include "proto/convert/status.h"

namespace stereobp::convert {
namespace {

using pipeline::kImageOutputs;

// The message fields that are named after one row of kImageOutputs.
struct OutputFields {
  const google::protobuf::FieldDescriptor* selected;  // In v1::Outputs. Null for disparity, which has omit_disparity.
  const google::protobuf::FieldDescriptor* image;     // In v1::MatchResponse.
};

// Returns the fields in the order of kImageOutputs.
const std::array<OutputFields, kImageOutputs.size()>& GetOutputFields() {
  static const auto output_fields = [] {
    std::array<OutputFields, kImageOutputs.size()> all_fields{};
    for (auto [output, fields] : std::views::zip(kImageOutputs, all_fields)) {
      const std::string name(output.name);
      fields = {v1::Outputs::descriptor()->FindFieldByName(name),
                v1::MatchResponse::descriptor()->FindFieldByName(name)};
      if (fields.image == nullptr) throw std::logic_error(std::format("MatchResponse has no field {}", name));
    }
    return all_fields;
  }();
  return output_fields;
}

PixelFormat ReadDisparityFormat(v1::PixelFormat format) {
  switch (format) {
    case v1::PIXEL_FORMAT_UNSPECIFIED:
    case v1::PIXEL_FORMAT_FLOAT32:
      return PixelFormat::kFloat32;
    case v1::PIXEL_FORMAT_FIXED16:
      return PixelFormat::kFixed16;
    default:
      ThrowInvalidValue("outputs.disparity_format", std::to_string(format),
                        "PIXEL_FORMAT_FLOAT32 or PIXEL_FORMAT_FIXED16");
  }
}

OutputSelection ReadOutputSelection(const v1::Outputs& message) {
  OutputSelection selection{.disparity = !message.omit_disparity(),
                            .disparity_format = ReadDisparityFormat(message.disparity_format()),
                            .point_cloud = message.point_cloud()};
  for (const auto [output, fields] : std::views::zip(kImageOutputs, GetOutputFields())) {
    if (fields.selected == nullptr) continue;
    selection.*output.selected = v1::Outputs::GetReflection()->GetBool(message, fields.selected);
  }
  return selection;
}

StereoLayout ReadLayout(v1::Layout layout) {
  switch (layout) {
    case v1::LAYOUT_UNSPECIFIED:
    case v1::LAYOUT_SEPARATE:
      return StereoLayout::kSeparate;
    case v1::LAYOUT_SIDE_BY_SIDE:
      return StereoLayout::kSideBySide;
    case v1::LAYOUT_TOP_AND_BOTTOM:
      return StereoLayout::kTopAndBottom;
    default:
      ThrowInvalidValue("layout", std::to_string(layout),
                        "LAYOUT_SEPARATE, LAYOUT_SIDE_BY_SIDE or LAYOUT_TOP_AND_BOTTOM");
  }
}

void WriteFoundObject(const FoundObject& object, v1::FoundObject& message) {
  message.set_mask_value(object.mask_value);
  // The name can be a file name with arbitrary bytes, and clients cannot parse a string field that is not UTF-8.
  message.set_shape(object.shape);
  google::protobuf::internal::UTF8CoerceToStructurallyValid(object.shape, message.mutable_shape()->data(), '?');
  message.set_length_m(object.size_m[0]);
  message.set_height_m(object.size_m[1]);
  message.set_width_m(object.size_m[2]);
  for (const float value : object.camera_from_object) message.mutable_camera_from_object()->add_rotation(value);
  for (const float value : object.position_m) message.mutable_camera_from_object()->add_translation_m(value);
  message.set_yaw_rad(object.yaw_rad);
  message.set_agreement(object.agreement);
  message.set_pixels(object.pixels);
}

void WriteSummary(const MatchSummary& summary, v1::MatchResponse& response) {
  *response.mutable_range() = ToMessage(summary.range);
  for (const IterationReport& report : summary.iterations) {
    v1::Iteration& iteration = *response.add_iterations();
    iteration.set_energy(report.energy);
    if (report.lower_bound) iteration.set_lower_bound(*report.lower_bound);
    iteration.set_elapsed_ms(report.elapsed_ms);
  }
  if (summary.tuned) {
    *response.mutable_tuned_params() = ToMessage(*summary.tuned);
    // So that a client can send these parameters back without tuning them again.
    response.mutable_tuned_params()->set_self_tuning_iterations(0);
  }
  response.set_history_kept(static_cast<float>(summary.history_kept));
  for (const FoundObject& object : summary.objects) WriteFoundObject(object, *response.add_objects());
}

}  // namespace

FrameRequest FromMessage(const v1::MatchRequest& message) {
  FrameRequest request;
  request.layout = ReadLayout(message.layout());
  if (message.has_left()) request.left = ViewInputImage(message.left(), "left");
  if (message.has_right()) request.right = ViewInputImage(message.right(), "right");
  request.calibration = FromMessage(message.calibration());
  request.outputs = ReadOutputSelection(message.outputs());
  if (message.has_region()) {
    const v1::Region& region = message.region();
    request.region = PixelRegion{region.x_px(), region.y_px(), region.width_px(), region.height_px()};
  }
  request.downscale = message.downscale();
  request.checks = FromMessage(message.checks());
  if (message.has_correct_drift()) request.correct_drift = message.correct_drift();
  request.auto_rectify = message.auto_rectify();
  if (message.has_ignore_mask()) request.ignore_mask = ViewInputImage(message.ignore_mask(), "ignore_mask");
  if (message.has_objects()) {
    const v1::ObjectMask& objects = message.objects();
    const bool has_image = objects.has_image() || !objects.detect();
    request.objects = ObjectLabels{.image = has_image ? ViewInputImage(objects.image(), "objects.image") : InputImage(),
                                   .classes = {objects.classes().data(), static_cast<size_t>(objects.classes_size())},
                                   .class_divisor = objects.class_divisor(),
                                   .detect = objects.detect()};
  }
  return request;
}

v1::MatchResponse ToMessage(PipelineResult result) {
  v1::MatchResponse response;
  *response.mutable_status() = transport::MakeStatus(transport::StatusCode::kOk, "");
  for (const auto [output, fields] : std::views::zip(kImageOutputs, GetOutputFields())) {
    std::optional<Image>& image = result.*output.image;
    if (!image) continue;
    google::protobuf::Message* field = v1::MatchResponse::GetReflection()->MutableMessage(&response, fields.image);
    static_cast<v1::Image&>(*field) = ToMessage(std::move(*image));
  }
  if (result.point_cloud) {
    response.mutable_point_cloud()->set_count(result.point_cloud->point_count());
    response.mutable_point_cloud()->set_data(std::move(result.point_cloud->data));
  }
  WriteSummary(result.summary, response);
  for (const Diagnostic& diagnostic : result.diagnostics) *response.add_diagnostics() = ToMessage(diagnostic);
  if (result.geometry) *response.mutable_geometry() = ToMessage(*result.geometry);
  if (result.drift) *response.mutable_drift() = ToMessage(*result.drift);
  if (result.corrected_calibration)
    *response.mutable_corrected_calibration() = ToMessage(*result.corrected_calibration);
  return response;
}

FrameCost EstimateRequestCost(const v1::MatchRequest& request, const Params& params, const Matcher& matcher) {
  return EstimateFrameCost(FromMessage(request), params, matcher);
}

v1::MatchResponse ProcessRequest(const v1::MatchRequest& request, const Params& params, Matcher& matcher,
                                 const PipelineOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  v1::MatchResponse response;
  try {
    response = ToMessage(ProcessFrame(FromMessage(request), params, matcher, options));
  } catch (const std::exception&) {
    response = MakeCurrentExceptionResponse();
  }
  response.set_frame_id(request.frame_id());
  const auto elapsed = std::chrono::ceil<std::chrono::microseconds>(std::chrono::steady_clock::now() - start);
  response.mutable_timing()->set_compute_us(elapsed.count());
  return response;
}

}  // namespace stereobp::convert
