// Matches a faulty frame again with the "fast" preset, to identify the fault or to find the pixels that it affects.
#pragma once

#include <optional>

#include "engine/diagnostics/sparse_matches.h"
#include "engine/diagnostics/validity_mask.h"
#include "stereobp/matcher.h"

namespace stereobp::diagnostics {

class VerificationMatcher {
 public:
  VerificationMatcher(Matcher& matcher, std::optional<int> max_threads)
      : matcher_(matcher), max_threads_(max_threads) {}

  // Returns an upper bound on the working memory that `matcher` needs for either method.
  static MemoryUse EstimateMemory(const StereoPair& pair, const Matcher& matcher);

  // Returns whether the rows of a raw pair are aligned when each view is rectified with the other view's map.
  [[nodiscard]] bool IsAlignedWhenSwapped(const camera::FrameGeometry& geometry, StereoPair raw_pair) const;

  // Returns the kFixed16 disparity of a match over `wider_range`.
  [[nodiscard]] Image MatchWiderRange(const MatchedFrame& frame, DisparityRange wider_range) const;

 private:
  void Match(const StereoPair& pair, DisparityRange range, const MatchOutputs& outputs) const;

  Matcher& matcher_;
  std::optional<int> max_threads_;
};

// Invalidates each pixel whose disparity differs from that of `reference`. Returns the fraction of the pixels that
// are confirmed.
double InvalidateUnconfirmed(const ImageView& disparity, const ImageView& reference, ValidityMask& validity);

// Returns the largest disparity in the columns of `region`, apart from a few outliers; the lowest possible disparity if
// too few are known.
float FindNearestDisparity(const ImageView& disparity, const camera::Rect& region);

}  // namespace stereobp::diagnostics
