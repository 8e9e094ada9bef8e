// Relates the pixels of a frame's input, of its matched rows and of its result.
//
//   input view --downscale--> downscaled view --rectify, select rows--> matched rows --crop--> region
//
// The matched rows span the full width even if the region does not, because a pixel's correspondence can be anywhere
// in its row.
#pragma once

#include <optional>

#include "engine/camera/drift_correction.h"
#include "engine/camera/rig.h"
#include "stereobp/matcher.h"
#include "stereobp/pipeline.h"

namespace stereobp::camera {

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

struct FrameGeometry {
  std::optional<Rig> rig;  // Unset without a calibration.
  // Applied on top of `rig`. The geometry of the result does not depend on it.
  std::optional<DriftCorrection> correction;
  bool auto_rectify = false;
  ImageSize view_size;
  int downscale = 1;
  ImageSize downscaled_size;
  int first_matched_row = 0;  // In the downscaled, rectified view.
  ImageSize matched_size;
  Rect region;  // Relative to the matched rows.

  [[nodiscard]] bool HasRawInput() const { return rig && rig->lenses; }
  [[nodiscard]] bool NeedsRectification() const { return HasRawInput() || correction; }
  [[nodiscard]] bool ExchangesViews() const { return rig && rig->views_exchanged; }

  [[nodiscard]] DriftCorrection GetCorrection() const { return correction.value_or(DriftCorrection{}); }
  // At full resolution. Without a calibration, returns a centered camera whose focal length is the width.
  [[nodiscard]] Intrinsics GetRectifiedIntrinsics(int view_index) const;
  // Returns the rig through whose lenses the views are sampled. Requires NeedsRectification().
  [[nodiscard]] Rig GetCorrectedRig() const;

  // These three require `rig`.
  [[nodiscard]] RectifiedCamera GetMatchedCamera() const;
  [[nodiscard]] DepthScale GetDepthScale() const;
  [[nodiscard]] Intrinsics GetRegionIntrinsics() const;

  // Returns the value for PipelineResult::geometry.
  [[nodiscard]] Geometry DescribeRegion() const;
};

// Validates the request's calibration, downscale and region for input views of `view_size`. Throws as ResolveRig does.
FrameGeometry ComputeFrameGeometry(const FrameRequest& request, ImageSize view_size);

}  // namespace stereobp::camera
