#include <array>
#include <format>
#include <string>

#include "engine/core/text.h"
#include "stereobp/params.h"

namespace stereobp {
namespace {

constexpr Params MakeFastParams() {
  Params params;
  params.band_labels = 8;
  params.coarse_band_labels = 16;
  params.speckle_area_px = 0;
  params.gradient_cap = 12;
  params.step_penalty = 36;
  params.step_penalty_at_edge = 13;
  params.jump_penalty = 89;
  params.jump_penalty_at_edge = 24;
  params.edge_contrast = 13;
  params.coarse_gradient_cap = 6;
  params.coarse_step_penalty = 30;
  params.coarse_step_penalty_at_edge = 10;
  params.coarse_jump_penalty = 71;
  params.coarse_jump_penalty_at_edge = 15;
  params.coarse_edge_contrast = 20;
  params.floor_bias_percent = 41;
  params.border_pull = 12;
  params.guided_medians = 3;
  params.min_margin = 11;
  params.refinement_network = false;
  params.subpixel_gain = 3.2;
  return params;
}

constexpr Params MakeAccurateParams() {
  Params params;
  params.align_rows = true;
  params.band_labels = 32;
  params.data_cost = DataCost::kLearned;
  params.gradient_cap = 8;
  params.step_penalty = 24;
  params.step_penalty_at_edge = 4;
  params.jump_penalty = 120;
  params.jump_penalty_at_edge = 18;
  params.edge_contrast = 15;
  params.floor_bias_percent = 34;
  params.border_pull = 20;
  params.min_margin = 8;
  params.speckle_area_px = 60;
  params.coarse_jump_penalty_at_edge = 24;
  params.plane_iterations = 4;
  params.superpixel_side_px = 36;
  params.plane_photo_weight = 0.27;
  params.plane_boundary_weight = 2;
  params.plane_normal_weight = 32;
  params.plane_smoothness_cap = 24;
  params.plane_occlusion_relief = 0.2;
  params.plane_prior_weight = 5;
  params.subpixel_gain = 2;
  return params;
}

// The published methods return a dense map of integer disparities without refinement.
constexpr Params MakeUnrefinedParams() {
  Params params;
  params.subpixel = params.left_right_check = params.median = false;
  params.min_margin = params.speckle_area_px = params.guided_medians = 0;
  params.min_correlation = 0;
  params.periodicity_check = params.refinement_network = params.outline_fill = false;
  params.subpixel_gain = 1;
  return params;
}

// The hierarchical belief propagation of Felzenszwalb and Huttenlocher.
constexpr Params MakeClassicParams() {
  Params params = MakeUnrefinedParams();
  params.blur_sigma_px = 0.7;
  params.schedule = Schedule::kCheckerboard;
  params.levels = 5;
  params.iterations = 5;
  params.data_cost = DataCost::kAbsoluteDifference;
  params.data_weight = 0.07;
  params.data_cap = 15;
  params.smoothness = SmoothnessModel::kTruncatedLinear;
  params.smoothness_weight = 1;
  params.smoothness_cap = 1.7;
  return params;
}

// Guan, Klette and Woo: the iteration count and the two truncation thresholds are from the first row of their
// Table 3. The paper does not state the weights.
constexpr Params MakeNightParams() {
  Params params = MakeClassicParams();
  params.edge_filter = EdgeFilter::kSobel;
  params.levels = 6;
  params.iterations = 7;
  params.data_weight = 0.1;
  params.data_cap = 30;
  params.smoothness = SmoothnessModel::kTruncatedQuadratic;
  params.smoothness_cap = 11;
  params.min_correlation = 0.125;
  params.periodicity_check = true;
  return params;
}

// The stereo tutorial of Direct Graphical Models. Its Potts weight of 1.175 is split between the two arcs that join
// neighbors, and its TRW solver reads only one arc, so equal labels are sqrt(1.175) times as likely as unequal ones.
constexpr Params MakeCrfParams() {
  Params params = MakeUnrefinedParams();
  params.median = true;
  params.schedule = Schedule::kSweeps;
  params.inference = Inference::kTrws;
  params.iterations = 8;
  params.data_cost = DataCost::kPotential;
  params.data_cap = 127;
  params.smoothness = SmoothnessModel::kPotts;
  params.smoothness_weight = 0.0806;  // ln(1.175) / 2.
  params.temperature = 0.015;
  return params;
}

constexpr std::array kPresets = {Preset{"balanced", Params{}},
                                 Preset{"fast", MakeFastParams()},
                                 Preset{"accurate", MakeAccurateParams()},
                                 Preset{"classic", MakeClassicParams()},
                                 Preset{"night", MakeNightParams()},
                                 Preset{"crf", MakeCrfParams()}};

}  // namespace

std::span<const Preset> Presets() { return kPresets; }

Params PresetParams(std::string_view name) {
  for (const Preset& preset : kPresets) {
    if (name.empty() || name == preset.name) return preset.params;
  }
  constexpr size_t kMaxQuotedLength = 64;
  std::string rule = "one of:";
  for (const Preset& preset : kPresets) rule.append(" ").append(preset.name);
  ThrowInvalidValue("params.preset", std::format("\"{}\"", name.substr(0, kMaxQuotedLength)), rule);
}

}  // namespace stereobp
