// The matcher's scalar arithmetic for one pixel, tile or hole, shared by every back end.
//
// A label is an index into a pyramid level's disparity range. A disparity map holds one 16-bit cell per pixel: the
// label in units of 1 / kDisparityScale, and the kUnreliable flag. Reads outside an image replicate its border.
#pragma once

#include "engine/core/grayscale.h"
#include "engine/core/scalar_arithmetic.h"

namespace stereobp {

// ---- Features

// The census transform compares a pixel with 16 pixels of its 5x5 window: those of its own checkerboard parity, and its
// four nearest neighbors. Each back end chooses the bit order.
inline constexpr int kCensusRadius = 2;

constexpr bool IsCensusOffset(int dx, int dy) {
  return (dx != 0 || dy != 0) && ((dx + dy) % 2 == 0 || Distance(dx, 0) + Distance(dy, 0) == 1);
}

// Unrelated learned descriptors differ in half of their 64 bits, so a larger Hamming distance carries no information.
inline constexpr int kMaxDescriptorCost = 32;

// ---- Smoothness

// An edge class is the quantized contrast between two neighbors. It indexes the smoothness penalty tables.
inline constexpr int kEdgeClassCount = 16;
inline constexpr int kContrastPerEdgeClass = 2;

// The arguments are the high bytes of two neighbors' gray values.
constexpr int GetEdgeClass(int gray_a, int gray_b) {
  return Min((Distance(gray_a, gray_b) + 1) / kContrastPerEdgeClass, kEdgeClassCount - 1);
}

// ---- Disparity map cells

inline constexpr int kUnreliable = 0x8000;
inline constexpr int kValueMask = kUnreliable - 1;
inline constexpr int kFractionBits = 4;
static_assert(1 << kFractionBits == kDisparityScale);

constexpr bool IsReliable(int cell) { return (cell & kUnreliable) == 0; }

// ---- Band selection
//
// A tile builds a histogram of the labels that the coarser level predicts for it. Each slot of its band (see
// plan/frame_plan.h) then receives the highest-ranked of the labels that can occupy that slot.

// The histogram includes the coarser level's cells that cover the tile, and this many more on each side.
inline constexpr int kHistogramMargin = 2;
// The radius, in labels, of the filter that smooths the histogram.
inline constexpr int kHistogramFilterRadius = 2;

constexpr int GetHistogramWeight(int cell) { return IsReliable(cell) ? 2 : 1; }

// The smoothed count of a label. `bin` points at its own count, with kHistogramFilterRadius valid bins on each side.
template <class Count>
constexpr int ComputeLabelSupport(const Count* bin) {
  return 16 * bin[0] + 4 * (bin[-1] + bin[1]) + bin[-2] + bin[2];
}

// Orders labels by support, and then by proximity to the midpoint of the histogram's occupied range. Ranks are unique.
constexpr int ComputeLabelRank(int support, int label, int min_occupied_label, int max_occupied_label) {
  return support * 8192 - Distance(4 * label + 1, 2 * (min_occupied_label + max_occupied_label));
}

// ---- Block borders

// The label difference at which a border message is truncated.
inline constexpr int kBorderTruncation = 4;

// The message that enters a block from an adjacent pixel to which the coarser level reliably assigned `outside_label`.
constexpr int ComputeBorderMessage(int label, int outside_label, int weight) {
  return weight * Min(Distance(label, outside_label), kBorderTruncation);
}

// ---- Sub-pixel interpolation

inline constexpr int kSubpixelWeightBits = 4;

// The offset from the best label to the minimum of an equiangular fit, in units of 1 / kDisparityScale pixels. `before`
// and `after` are the beliefs of the adjacent labels, which must differ.
//
// The smoothness penalty raises both adjacent beliefs by the same amount, which would pull the result toward the
// integer. Their common excess over `best` is therefore scaled by weight / 2^kSubpixelWeightBits, rounded up.
constexpr int ComputeSubpixelOffset(int best, int before, int after, int weight) {
  const int difference = Distance(before, after);
  const int slope = difference + CeilDiv((Min(before, after) - best) * weight, 1 << kSubpixelWeightBits);
  const int offset = static_cast<int>((1U * kDisparityScale * difference + slope) / (2U * slope));
  return before > after ? offset : -offset;
}

// ---- Refinement

// The column of the right view that corresponds to a cell in column x of the left view.
constexpr int GetCorrespondingColumn(int x, int cell, int min_disparity) {
  return x - min_disparity - (((cell & kValueMask) + kDisparityScale / 2) >> kFractionBits);
}

// The speckle filter connects two neighbors if both are reliable and their values differ by at most this.
inline constexpr int kComponentTolerance = kDisparityScale;

// A hole is a run of unreliable cells in a row, between the reliable values `left` and `right`. If `right` is nearer to
// the camera, it occludes the returned number of the hole's first pixels, which are filled with `left`. The other
// pixels failed for another reason, usually a reflection that appears too distant, and receive the nearer value.
constexpr int CountOccludedPixels(int left, int right) {
  return right > left ? (right - left) / kDisparityScale + 1 : 0;
}

// ---- Output

// `margin` is the second-best belief minus the best one.
constexpr int ComputeConfidence(int cell, int margin) { return IsReliable(cell) ? Min(2 * margin + 1, 255) : 0; }

}  // namespace stereobp
