// Selects the disparities that the color scale of a visualization spans.
#pragma once

#include <optional>

#include "stereobp/matcher.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::cli {

// One per sequence of frames.
class ColorRangeSelector {
 public:
  explicit ColorRangeSelector(const v1::Params& params) : has_explicit_range_(params.has_num_disparities()) {}

  // Returns the search range if the parameters set it. The default search range is much wider than most scenes, so the
  // result otherwise covers the disparities of all responses so far. It never shrinks, so a video's colors do not
  // flicker. Throws if the response's status is an error.
  DisparityRange SelectRange(const v1::MatchResponse& response);

 private:
  const bool has_explicit_range_;
  std::optional<DisparityRange> fitted_range_;
};

}  // namespace stereobp::cli
