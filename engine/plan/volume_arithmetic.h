// The cost-volume solvers' scalar arithmetic for one pixel, shared by every back end.
//
// A pixel stores its four outgoing messages in Direction order, each normalized to a minimum of 0. It also computes
// messages across the image border, because its children in the pyramid inherit all four.
#pragma once

#include <cstdint>

#include "engine/plan/volume_plan.h"

namespace stereobp {

enum Direction : uint8_t { kLeft, kRight, kUp, kDown };
inline constexpr int kDirectionCount = 4;

constexpr int GetOppositeDirection(int direction) { return direction ^ 1; }
constexpr int GetOffsetX(int direction) { return direction == kLeft ? -1 : direction == kRight ? 1 : 0; }
constexpr int GetOffsetY(int direction) { return direction == kUp ? -1 : direction == kDown ? 1 : 0; }

// The first column at or after `x` that sends messages in this checkerboard iteration: x + y + iteration is odd.
constexpr int GetFirstSenderColumn(int x, int y, int iteration) { return x + (~(x + y + iteration) & 1); }

// The smoothness energy between a pixel and its right and lower neighbors. get_label(x, y) returns a pixel's label,
// and get_gray(x, y) its 16-bit value in the guide image.
template <class GetLabel, class GetGray>
constexpr int ComputeSmoothnessEnergy(const VolumePlan& plan, int x, int y, const GetLabel& get_label,
                                      const GetGray& get_gray) {
  const auto get_penalty = [&](int neighbor_x, int neighbor_y) {
    return plan.penalty.GetPenalty(GetEdgeClass(get_gray(x, y) >> 8, get_gray(neighbor_x, neighbor_y) >> 8),
                                   Distance(get_label(x, y), get_label(neighbor_x, neighbor_y)));
  };
  return (x + 1 < plan.width ? get_penalty(x + 1, y) : 0) + (y + 1 < plan.height ? get_penalty(x, y + 1) : 0);
}

// The minimum of a pixel's beliefs. Ties resolve to the lowest label.
struct BeliefMinimum {
  int label = 0;
  int belief = 0;
  int before = 0;       // The belief of label - 1; unspecified if there is no such label.
  int after = 0;        // The belief of label + 1, likewise.
  int second_best = 0;  // The minimum over all other labels; at least kPaddingCost if there are none.
};

// The inputs of refinement for one pixel.
struct PixelResult {
  int cell = 0;
  int best = 0;    // The best belief, scaled to 8 bits.
  int margin = 0;  // The second-best belief minus the best, scaled to 8 bits.
};

constexpr PixelResult ComputePixelResult(const BeliefMinimum& minimum, const VolumePlan& plan, bool subpixel,
                                         int min_margin) {
  const auto scale_to_byte = [&](int belief) { return Min(static_cast<int>(1U * belief * plan.byte_gain >> 16), 255); };
  int value = minimum.label * kDisparityScale;
  if (subpixel && minimum.label > 0 && minimum.label < plan.label_count - 1) {
    if (minimum.before != minimum.after) {
      value += ComputeSubpixelOffset(minimum.belief, minimum.before, minimum.after, plan.subpixel_weight);
    }
  }
  const int margin = minimum.second_best >= kPaddingCost ? 255 : scale_to_byte(minimum.second_best - minimum.belief);
  return {value | (margin < min_margin ? kUnreliable : 0), scale_to_byte(minimum.belief), margin};
}

}  // namespace stereobp
