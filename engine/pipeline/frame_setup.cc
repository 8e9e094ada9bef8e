#include "engine/pipeline/frame_setup.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <format>
#include <string_view>

#include "engine/core/text.h"
#include "engine/diagnostics/diagnose.h"
#include "engine/pipeline/image_outputs.h"

namespace stereobp::pipeline {
namespace {

// `field` is the request field that has the requirement.
void ValidateCalibrationRequirement(const std::optional<camera::Rig>& rig, CalibrationRequirement requirement,
                                    std::string_view field) {
  if (requirement == CalibrationRequirement::kNone) return;
  if (!rig) {
    ThrowInvalidValue("calibration", "unset",
                      std::format("set for {}; a focal length and a baseline are sufficient", field));
  }
  if (requirement == CalibrationRequirement::kMetric && !rig->is_metric) {
    ThrowInvalidValue("calibration.length_unit_unknown", "true",
                      std::format("false for {}, with the lengths in meters", field));
  }
}

void ValidateOutputs(const FrameRequest& request, const Params& params, const std::optional<camera::Rig>& rig) {
  const OutputSelection& outputs = request.outputs;
  for (const ImageOutput& output : kImageOutputs) {
    if (outputs.*output.selected) ValidateCalibrationRequirement(rig, output.calibration, output.name);
  }
  if (outputs.point_cloud) ValidateCalibrationRequirement(rig, CalibrationRequirement::kMetric, "point_cloud");
  if (request.objects) ValidateCalibrationRequirement(rig, CalibrationRequirement::kMetric, "objects");
  if (outputs.normals && params.plane_iterations == 0) {
    ThrowInvalidValue("params.plane_iterations", "0", "above 0 for normals, as in the preset \"accurate\"");
  }
  if (outputs.disparity_format != PixelFormat::kFloat32 && outputs.disparity_format != PixelFormat::kFixed16) {
    ThrowInvalidValue("outputs.disparity_format", GetPixelFormatName(outputs.disparity_format), "FLOAT32 or FIXED16");
  }
}

// Starts the default range at the disparity of infinity, if that is negative.
Params ResolveDefaultRange(Params params, const camera::FrameGeometry& geometry) {
  if (!geometry.rig || params.num_disparities || params.min_disparity != 0) return params;
  // No pixel has a correspondence at a disparity beyond the width.
  const double max_offset_px = std::min(geometry.matched_size.width - 1, kMaxDisparities);
  const double offset_px = std::clamp(geometry.GetMatchedCamera().disparity_offset_px, 0.0, max_offset_px);
  params.min_disparity = -static_cast<int>(std::lround(offset_px));
  return params;
}

}  // namespace

FrameSetup MakeFrameSetup(const FrameRequest& request, const Params& params) {
  FrameSetup setup;
  setup.input = camera::DescribeInput(request);
  setup.geometry = camera::ComputeFrameGeometry(request, setup.input.size);
  ValidateOutputs(request, params, setup.geometry.rig);
  setup.outputs = request.outputs;

  setup.params = ResolveDefaultRange(params, setup.geometry);

  const bool can_inspect = diagnostics::CanDiagnose(setup.geometry.matched_size);
  setup.runs_diagnostics = can_inspect && request.checks != DiagnosticMode::kOff;
  setup.corrects_drift = (setup.runs_diagnostics && request.correct_drift) || (can_inspect && request.auto_rectify);
  setup.outputs_left_view = request.outputs.rectified_left || request.outputs.point_cloud;
  setup.needs_color = setup.outputs_left_view && setup.input.has_color;
  return setup;
}

ObjectMask DescribeObjectMask(const ObjectLabels& objects, const camera::FrameGeometry& geometry) {
  const auto [width, height] = geometry.matched_size;
  ObjectMask mask{.labels = {.width = width, .height = height, .format = PixelFormat::kMono16},
                  .camera = geometry.GetMatchedCamera(),
                  .classes = objects.classes,
                  .detect = objects.detect};
  if (objects.detect) mask.labels = {};
  if (objects.class_divisor != 0) {
    mask.class_divisor = static_cast<int>(std::min<uint32_t>(objects.class_divisor, INT_MAX));
  }
  return mask;
}

}  // namespace stereobp::pipeline
