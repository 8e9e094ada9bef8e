// Sparse patch matching: finds small patches of the left image in the right image.
//
// It is independent of the dense matcher, and it searches outside the matcher's disparity range and across rows. Row
// alignment and the frame diagnostics use it to measure what the dense matcher assumes.
//
// All images must be kMono8, of equal size, and at least kMinPatchImageWidth x kMinPatchImageHeight pixels.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "stereobp/image.h"

namespace stereobp::preprocess {

inline constexpr int kPatchWidth = 16;
inline constexpr int kPatchHeight = 8;

inline constexpr int kMinPatchImageWidth = 64;
inline constexpr int kMinPatchImageHeight = 32;

// A Patch::texture of at least this value exceeds what sensor noise produces.
inline constexpr float kDistinctTexture = 20;

struct Patch {
  int x = 0;  // Top-left pixel in the left image.
  int y = 0;
  float texture = 0;  // Mean squared intensity gradient, in the direction that minimizes it.
};

// The position of a patch in the right image, with subpixel precision.
struct PatchMatch {
  Patch patch;
  float disparity = 0;
  float row_offset = 0;   // y_right - y_left.
  float correlation = 0;  // Zero-mean normalized cross-correlation, from -1 to 1.
  float ambiguity = 0;    // Set by SearchForPatch: the best cost divided by the best cost outside its neighborhood.
  // The vertical distance in pixels over which the correlation falls by as much as noise lowers it. It is large along a
  // straight edge, where row_offset is arbitrary.
  float row_uncertainty = 0;

  [[nodiscard]] bool HasPreciseRow() const { return row_uncertainty < 0.8F; }
  [[nodiscard]] bool IsReliable() const { return correlation >= 0.75F && ambiguity < 0.75F; }
};

// Divides `left` into at most buffer.size() grid cells and selects the most textured of `candidate_count` candidates in
// each, or of up to four times as many while none reaches kDistinctTexture. Skips cells that are flat or contain only a
// straight edge, whose match position would be ambiguous. Returns the filled prefix of `buffer`.
std::span<Patch> SelectPatches(const ImageView& left, int candidate_count, std::span<Patch> buffer);

// Hill-climbs from the initial `disparity` and `row_offset` to the nearest maximum of the normalized cross-correlation.
// Returns nullopt if there is none within three pixels.
std::optional<PatchMatch> RefineMatch(const ImageView& left, const ImageView& right, const Patch& patch, int disparity,
                                      int row_offset);

// The search window in the right image, centered on (patch.x - disparity, patch.y + row_offset).
struct SearchArea {
  int radius_x = 32;  // At least 32.
  int radius_y = 0;
  int row_offset = 0;
  int disparity = 0;
};

size_t ComputeSearchBytes(const SearchArea& area);

// Searches `area` exhaustively and refines the best position with RefineMatch. `scratch` must hold
// ComputeSearchBytes(area) bytes, aligned as by operator new.
std::optional<PatchMatch> SearchForPatch(const ImageView& left, const ImageView& right, const Patch& patch,
                                         const SearchArea& area, std::byte* scratch);

}  // namespace stereobp::preprocess
