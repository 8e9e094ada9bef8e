// Measures where a sample of the left view's patches are in the right view, independently of the matcher's disparity
// range and of its assumption that the rows are aligned. The diagnostics classify faults from these matches.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "engine/diagnostics/drift_fit.h"
#include "engine/diagnostics/validity_mask.h"
#include "engine/preprocess/patches.h"
#include "stereobp/matcher.h"

namespace stereobp::diagnostics {

// A frame after the match stage. All images have the same size.
struct MatchedFrame {
  std::array<ImageView, 2> grayscale;  // kMono8: the views as the matcher compared them.
  ImageView disparity;
  DisparityRange range;
  std::optional<ImageView> ignore_mask = {};  // kMono8. No patch is centered where it is not 0.
};

struct SparseMatches {
  std::vector<PatchMatch> matches = {};
  // The views were downscaled by this factor. `matches` are in pixels of the original views, and are less precise by
  // the same factor.
  int scale = 1;
  int unmatched_count = 0;           // Patches with distinct texture that were not found.
  std::optional<DriftFit> fit = {};  // Unset if too few matches have a precise row offset.
  bool is_unique = false;            // Most patches match nowhere else in the rows around them.

  [[nodiscard]] double GetMatchedFraction() const {
    return static_cast<double>(matches.size()) / std::max(static_cast<int>(matches.size()) + unmatched_count, 1);
  }

  // Returns the `fraction` quantile of measure(match). Requires at least one match.
  template <class Measure>
  [[nodiscard]] float ComputeQuantile(double fraction, const Measure& measure) const {
    std::vector<float> values(matches.size());
    std::ranges::transform(matches, values.begin(), measure);
    const auto quantile = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, quantile);
    return *quantile;
  }

  // Returns whether the views have enough in common to be a stereo pair.
  [[nodiscard]] bool HasMatches() const {
    return std::ssize(matches) >= kMinMatchCount && GetMatchedFraction() >= 0.15;
  }

  // With few unmatched patches, the scene has too little texture for this conclusion.
  [[nodiscard]] bool AreViewsUnrelated() const { return !HasMatches() && unmatched_count >= 32; }

  // Returns whether matches along the rows need no confirmation by a search of other rows. Implies `fit`.
  [[nodiscard]] bool IsConclusive() const {
    return is_unique && GetMatchedFraction() >= 0.35 && fit->residual_px < 0.5;
  }
};

// Both functions first test each patch at the matcher's disparity, where `validity` has not invalidated it, and search
// along the row only if that fails.

// Matches 32 to 64 patches. Cheap enough for every frame.
SparseMatches RunQuickCheck(const camera::FrameGeometry& geometry, const MatchedFrame& frame,
                            const ValidityMask& validity);

// Matches a few hundred patches. Unless they show that the rows are nearly aligned, also searches for the drift in
// two dimensions, which can take several times as long as matching the frame.
SparseMatches RunFullCheck(const camera::FrameGeometry& geometry, const MatchedFrame& frame,
                           const ValidityMask& validity);

}  // namespace stereobp::diagnostics
