// The disparity range of a frame whose Params::num_disparities is unset.
//
// The banded solver searches the whole default range, because its time barely depends on the range. A cost volume's
// time and memory are proportional to the range, so its range is estimated from a probe: a banded match of the frame.
#pragma once

#include <cstdint>
#include <span>

#include "engine/plan/frame_plan.h"

namespace stereobp {

// From `min_disparity` to two fifths of the width, with 64 to kMaxDisparities disparities.
DisparityRange GetDefaultRange(int width, int min_disparity);

// The explicit range, or else the default one.
inline DisparityRange GetRequestedRange(const StereoPair& pair, const Params& params) {
  const DisparityRange default_range = GetDefaultRange(pair.Size().width, params.min_disparity);
  return {params.min_disparity, params.num_disparities.value_or(default_range.count)};
}

inline bool NeedsRangeProbe(const Params& params) {
  return !params.num_disparities && params.schedule != Schedule::kBanded;
}

// A plan that matches the default range with the default parameters, and does not fill holes.
FramePlan PlanRangeProbe(int width, int height, int min_disparity);

// The part of `default_range` that contains the scene. `disparities` is the probe's output in PixelFormat::kFixed16.
DisparityRange EstimateRange(DisparityRange default_range, std::span<const int16_t> disparities);

// The cheapest plan, for a run that is needed only for RunOutputs::grayscale. It solves only the coarsest level.
FramePlan PlanGrayscaleRun(int width, int height);

}  // namespace stereobp
