// Everything that determines the work on a frame except its pixels: the pyramid, and each level's labels and penalties.
//
// Label i of a level is the disparity min_disparity + i, in that level's pixels. The solver evaluates `slot_count`
// labels per pixel. At the coarsest level these are all labels. At finer levels, each tile selects a subset, its band,
// from the coarser level's result, and label i can only occupy slot i mod slot_count. A label therefore has the same
// slot in adjacent tiles, messages are never shifted, and one band can contain both a foreground and a background.
#pragma once

#include <array>
#include <cstdint>

#include "engine/core/pixel_arithmetic.h"
#include "engine/plan/filter_plan.h"
#include "engine/plan/volume_plan.h"
#include "stereobp/matcher.h"

namespace stereobp {

inline constexpr int kMaxLevels = 9;
inline constexpr int kMaxSlots = 64;
inline constexpr int kTileSide = 16;   // The pixels of a tile share one band.
inline constexpr int kBlockSide = 64;  // A sweep stays within a block. The coarser level supplies incoming messages.
inline constexpr int kMaxMedianStride = 8;

// Indexed by GetEdgeClass of two neighbors.
using PenaltyTable = std::array<uint8_t, kEdgeClassCount>;

struct SmoothnessTables {
  PenaltyTable step_in_row = {};        // Horizontal neighbors differ by one label.
  PenaltyTable step_nearer_below = {};  // The lower pixel's label exceeds the upper pixel's by one.
  PenaltyTable step_nearer_above = {};  // The upper pixel's label exceeds the lower pixel's by one.
  PenaltyTable jump = {};               // Neighbors differ by more than one label.

  bool operator==(const SmoothnessTables&) const = default;
};

// How a level applies a Prior; see prior.h. Truncations are in units of 1 / kDisparityScale of the level's pixels.
struct PriorPlan {
  int near_truncation = 0;  // For labels nearer to the camera than the prior. 0: there is no prior.
  int far_truncation = 0;   // For labels farther from the camera.
  int cap = 0;              // The maximum prior cost. In the banded solver, also the maximum total data cost.
  int shift = 0;            // log2 of the level's downsampling factor.

  bool operator==(const PriorPlan&) const = default;
};

struct LevelPlan {
  int width = 0;
  int height = 0;
  int min_disparity = 0;
  int label_count = 0;
  int slot_count = 0;    // Equal to label_count, or a smaller power of two from 8 to kMaxSlots.
  int label_offset = 0;  // Label i of the coarser level is label 2 * i + label_offset of this level.
  bool uses_learned_cost = false;
  int gradient_shift = 0;
  int gradient_cap = 0;
  SmoothnessTables smoothness = {};
  int border_weight = 0;  // Params::border_pull; 0 at the coarsest level.
  PriorPlan prior = {};
  bool uses_seeds = false;  // Only in a banded level 0; see core/seeds.h.
  bool subpixel = true;
  int subpixel_weight = 0;  // As in ComputeSubpixelOffset.
  int min_margin = 0;
  bool left_right_check = true;
  int left_right_tolerance = 0;  // In units of 1 / kDisparityScale pixels.
  int speckle_area = 0;          // 0: no speckle filter.
  int guided_medians = 0;
  int median_contrast = 0;  // In 16-bit gray levels.
  bool median = true;       // Whether an unguided median follows the guided ones.

  // In a banded level, slots are cyclic: the last is adjacent to the first.
  [[nodiscard]] constexpr bool IsBanded() const { return slot_count < label_count; }
  [[nodiscard]] constexpr int tile_column_count() const { return CeilDiv(width, kTileSide); }
  [[nodiscard]] constexpr int tile_row_count() const { return CeilDiv(height, kTileSide); }
  [[nodiscard]] constexpr int block_column_count() const { return CeilDiv(width, kBlockSide); }
  [[nodiscard]] constexpr int block_row_count() const { return CeilDiv(height, kBlockSide); }

  bool operator==(const LevelPlan&) const = default;
};

// The label of `level` that is closest to the value of a cell of the next coarser level.
constexpr int UpsampleLabel(int coarse_cell, const LevelPlan& level) {
  const int doubled = ((coarse_cell & kValueMask) + kDisparityScale / 4) >> (kFractionBits - 1);
  return Clamp(doubled + level.label_offset, 0, level.label_count - 1);
}

// The final validity tests at level 0, and the stages that follow them; see core/evidence.h,
// networks/refinement/architecture.h and core/outline.h. A value of 0 disables its test.
struct ValidationPlan {
  int min_correlation = 0;  // In units of 1 / kCorrelationOne.
  int lag_count = 0;        // Of the periodicity test, at most kMaxLag.
  int min_confidence = 0;   // Applies after the correlation has scaled the confidence.
  bool refines = false;     // Requires min_correlation > 0, because the network reads the correlation.
  int min_refined_confidence = 0;
  bool fills_from_outline = false;

  [[nodiscard]] constexpr bool IsEnabled() const { return min_correlation > 0 || lag_count > 0 || min_confidence > 0; }

  bool operator==(const ValidationPlan&) const = default;
};

// Level 0 has full resolution, and each further level halves the size, rounding up. The levels from `coarsest_level` to
// `output_level` are solved. If UsesVolume(), a cost-volume solver replaces the banded solver, and only level 0 is
// used, for its size, range and refinement settings.
struct FramePlan {
  int coarsest_level = 0;
  int output_level = 0;
  bool fill_holes = false;
  std::array<LevelPlan, kMaxLevels> levels = {};
  FilterPlan filters;
  VolumePlan volume;
  ValidationPlan validation;

  [[nodiscard]] constexpr bool UsesVolume() const { return volume.schedule != Schedule::kBanded; }
  [[nodiscard]] constexpr bool HasPrior() const { return levels[output_level].prior.near_truncation > 0; }

  bool operator==(const FramePlan&) const = default;
};

// `params` must be valid; `range` replaces its disparity range. Throws InvalidArgument if a cost volume would exceed
// kMaxVolumeCells.
FramePlan PlanFrame(int width, int height, const Params& params, DisparityRange range);

}  // namespace stereobp
