#include "engine/plan/frame_plan.h"

#include <algorithm>
#include <cmath>

#include "engine/core/evidence.h"
#include "engine/core/outline.h"

namespace stereobp {
namespace {

// The parameters that have one value at full resolution and another at the coarser levels.
struct LevelParams {
  int band_labels;
  int gradient_shift;
  int gradient_cap;
  int step;
  int step_at_edge;
  int jump;
  int jump_at_edge;
  int edge_contrast;
};

LevelParams GetLevelParams(const Params& params, int level_index) {
  if (level_index == 0) {
    return {.band_labels = params.band_labels,
            .gradient_shift = 0,
            .gradient_cap = params.gradient_cap,
            .step = params.step_penalty,
            .step_at_edge = params.step_penalty_at_edge,
            .jump = params.jump_penalty,
            .jump_at_edge = params.jump_penalty_at_edge,
            .edge_contrast = params.edge_contrast};
  }
  return {.band_labels = params.coarse_band_labels,
          .gradient_shift = 1,
          .gradient_cap = params.coarse_gradient_cap,
          .step = params.coarse_step_penalty,
          .step_at_edge = params.coarse_step_penalty_at_edge,
          .jump = params.coarse_jump_penalty,
          .jump_at_edge = params.coarse_jump_penalty_at_edge,
          .edge_contrast = params.coarse_edge_contrast};
}

SmoothnessTables TabulateSmoothness(const LevelParams& params, int floor_bias_percent) {
  SmoothnessTables tables;
  for (int edge_class = 0; edge_class < kEdgeClassCount; ++edge_class) {
    const int contrast = std::min(edge_class * kContrastPerEdgeClass, params.edge_contrast);
    const auto interpolate = [&](int flat, int at_edge) {
      return flat + (at_edge - flat) * contrast / params.edge_contrast;
    };
    const int step = interpolate(params.step, params.step_at_edge);
    tables.step_in_row[edge_class] = step;
    tables.step_nearer_below[edge_class] = step * (100 - floor_bias_percent) / 100;
    tables.step_nearer_above[edge_class] = step * (100 + floor_bias_percent) / 100;
    tables.jump[edge_class] = interpolate(params.jump, params.jump_at_edge);
  }
  return tables;
}

}  // namespace

FramePlan PlanFrame(int width, int height, const Params& params, DisparityRange range) {
  // No pixel has a correspondence at a disparity of the image width or more, so those labels are omitted.
  const int max_disparity = std::clamp(width - 1, range.min, range.min + range.count - 1);
  const int min_disparity = std::clamp(1 - width, range.min, max_disparity);

  FramePlan plan;
  plan.fill_holes = params.fill_holes;
  plan.filters = PlanFilters(params, std::max(max_disparity, -min_disparity));
  const bool refines = params.refinement_network && params.schedule == Schedule::kBanded;
  const auto min_correlation = static_cast<int>(std::ceil(params.min_correlation * kCorrelationOne));
  plan.validation = {
      .min_correlation = std::max(min_correlation, refines ? 1 : 0),
      .lag_count = params.periodicity_check ? std::min((max_disparity - min_disparity) / 2, kMaxLag) : 0,
      .min_confidence = refines ? 0 : params.min_confidence,
      .refines = refines,
      .min_refined_confidence = refines ? params.min_confidence : 0,
      .fills_from_outline = params.outline_fill && params.min_confidence <= ComputeConfidence(0, kOutlineMargin)};
  for (int index = 0;; ++index) {
    const LevelParams level_params = GetLevelParams(params, index);
    LevelPlan& level = plan.levels.at(index);
    level.width = CeilDiv(width, 1 << index);
    level.height = CeilDiv(height, 1 << index);
    level.min_disparity = min_disparity >> index;
    level.label_count = (max_disparity >> index) - level.min_disparity + 1;
    level.slot_count = std::min(level.label_count, level_params.band_labels);
    level.label_offset = -(level.min_disparity & 1);
    level.uses_learned_cost = (index == 0 ? params.data_cost : params.coarse_data_cost) == DataCost::kLearned;
    level.gradient_shift = level_params.gradient_shift;
    level.gradient_cap = level_params.gradient_cap;
    level.smoothness = TabulateSmoothness(level_params, params.floor_bias_percent);
    level.border_weight = level.IsBanded() ? params.border_pull : 0;
    level.min_margin = index == 0 ? params.min_margin : 0;
    level.left_right_tolerance = static_cast<int>(std::lround(params.left_right_tolerance_px * kDisparityScale));
    level.speckle_area = index == 0 ? params.speckle_area_px : 0;
    level.guided_medians = index == 0 ? params.guided_medians : 0;
    level.median_contrast = params.median_contrast << 8;
    level.subpixel = index > 0 || params.subpixel;
    level.subpixel_weight = GetSubpixelWeight(index == 0 ? params.subpixel_gain : 1);
    level.left_right_check = index > 0 || params.left_right_check;
    level.median = index > 0 || params.median;
    if (params.schedule != Schedule::kBanded) {
      level.slot_count = level.label_count;
      plan.volume = PlanVolume(width, height, params, {min_disparity, level.label_count});
    }
    level.uses_seeds = index == 0 && level.IsBanded() && params.near_object_search;
    if (!level.IsBanded()) {
      plan.coarsest_level = index;
      return plan;
    }
  }
}

}  // namespace stereobp
