// Validates a request and derives the settings of the stages, without reading a pixel. ProcessFrame and
// EstimateFrameCost both start here, so they reject the same requests.
#pragma once

#include "engine/camera/decode.h"
#include "engine/camera/frame_geometry.h"
#include "stereobp/pipeline.h"

namespace stereobp::pipeline {

struct FrameSetup {
  camera::InputDescription input;
  camera::FrameGeometry geometry;
  OutputSelection outputs;
  Params params;  // The request's, with the default range resolved.
  bool runs_diagnostics = false;
  bool corrects_drift = false;
  bool outputs_left_view = false;
  bool needs_color = false;  // An output uses the left view's pixels, and the input has color.

  [[nodiscard]] bool InspectsViews() const { return runs_diagnostics || corrects_drift; }

  // Whether a later stage reads the grayscale views, and the matcher must return them because they differ from its
  // input.
  [[nodiscard]] bool NeedsGrayscale() const {
    const bool is_rectified_mono8 = !geometry.NeedsRectification() && input.format == PixelFormat::kMono8;
    return (InspectsViews() || outputs_left_view) && !is_rectified_mono8;
  }
};

// Throws InvalidArgument.
FrameSetup MakeFrameSetup(const FrameRequest& request, const Params& params);

// Returns the matcher's description of `objects`, without the label pixels. It refers to objects.classes. Requires a
// geometry with a rig.
ObjectMask DescribeObjectMask(const ObjectLabels& objects, const camera::FrameGeometry& geometry);

}  // namespace stereobp::pipeline
