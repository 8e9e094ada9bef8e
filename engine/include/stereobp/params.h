// The matching parameters, and the presets, which are named sets of parameter values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace stereobp {

inline constexpr int kMaxDisparities = 1024;
inline constexpr int kMaxVolumeLevels = 15;  // Enough to reduce the largest image to one pixel.

// Every schedule except kBanded stores a cost volume with one cell per pixel and disparity. A frame with more cells is
// rejected. For this limit, the disparity count is rounded up to a multiple of 32.
inline constexpr int64_t kMaxVolumeCells = int64_t{1} << 30;

// docs/parameters.md defines each value of these enums.
enum class EdgeFilter : uint8_t { kNone = 1, kSobel, kCanny, kPhaseCongruency };
enum class DataCost : uint8_t { kCensusGradient = 1, kAbsoluteDifference, kSquaredDifference, kPotential, kLearned };
enum class SmoothnessModel : uint8_t {
  kStepAndJump = 1,
  kPotts,
  kContrastPotts,
  kTruncatedLinear,
  kTruncatedQuadratic
};
enum class Schedule : uint8_t { kBanded = 1, kSweeps, kCheckerboard, kSynchronous };
enum class Inference : uint8_t { kMinSum = 1, kTrws, kSumProduct, kMeanField };

// The defaults are the preset "balanced". proto/stereobp/v1/params.proto documents each field.
struct Params {
  int min_disparity = 0;
  std::optional<int> num_disparities = {};
  bool fill_holes = false;

  // The banded solver at full resolution.
  int band_labels = 16;
  int gradient_cap = 10;
  int step_penalty = 23;
  int step_penalty_at_edge = 8;
  int jump_penalty = 87;
  int jump_penalty_at_edge = 15;
  int edge_contrast = 17;

  // The banded solver at every coarser pyramid level.
  int coarse_band_labels = 64;
  DataCost coarse_data_cost = DataCost::kCensusGradient;
  int coarse_gradient_cap = 21;
  int coarse_step_penalty = 21;
  int coarse_step_penalty_at_edge = 7;
  int coarse_jump_penalty = 69;
  int coarse_jump_penalty_at_edge = 30;
  int coarse_edge_contrast = 19;

  int floor_bias_percent = 43;
  int border_pull = 13;

  // Refinement.
  int min_margin = 3;
  double left_right_tolerance_px = 1;
  int speckle_area_px = 160;
  int guided_medians = 2;
  int median_contrast = 15;
  bool subpixel = true;
  bool left_right_check = true;
  bool median = true;

  // Preprocessing, in execution order.
  bool compensate_brightness = false;
  bool align_rows = false;
  double blur_sigma_px = 0;
  EdgeFilter edge_filter = EdgeFilter::kNone;
  double canny_low = 5;
  double canny_high = 12;
  double phase_threshold = 0.4;

  // The inference method. Of this group, Schedule::kBanded uses only data_cost.
  Schedule schedule = Schedule::kBanded;
  Inference inference = Inference::kMinSum;
  int levels = 1;
  int iterations = 1;
  DataCost data_cost = DataCost::kCensusGradient;
  double data_weight = 1;
  double data_cap = 30;
  SmoothnessModel smoothness = SmoothnessModel::kStepAndJump;
  double smoothness_weight = 23;
  double smoothness_weight_at_edge = 8;
  double smoothness_cap = 72;
  bool report_iterations = false;
  double convergence_percent = 0;

  // Probabilistic inference. The Gaussian and bilateral kernels apply only to mean field.
  double temperature = 1;
  double gaussian_weight = 1;
  double gaussian_sigma_px = 2;
  double bilateral_weight = 3;
  double bilateral_sigma_px = 5;
  double bilateral_sigma_grey = 10;

  // Video: the previous frame in MatchOptions::history is a prior for the next.
  bool temporal = false;
  int temporal_pull = 6;
  double temporal_noise = 5;

  // Slanted planes.
  int plane_iterations = 0;
  int superpixel_side_px = 24;
  double plane_photo_weight = 0.15;
  double plane_boundary_weight = 2;
  double plane_normal_weight = 3;
  double plane_smoothness_cap = 14;
  double plane_occlusion_relief = 0.5;
  int plane_prior_weight = 8;
  int plane_seed = 1;

  int self_tuning_iterations = 0;

  bool near_object_search = true;
  double subpixel_gain = 2.7;

  // The final validity tests.
  double min_correlation = 0.125;
  bool periodicity_check = true;
  int min_confidence = 0;
  double min_depth_m = 0;  // The depth limits require MatchOutputs::depth_scale. 0: no limit.
  double max_depth_m = 0;

  bool refinement_network = true;  // Only with Schedule::kBanded.
  bool outline_fill = true;

  bool operator==(const Params&) const = default;
};

// The inclusive range of a numeric parameter.
struct Bounds {
  double low = 0;
  double high = 1;
};

// The section of `--help` and of the parameter reference that lists a parameter.
enum class ParamGroup : uint8_t {
  kRange,
  kBandedSolver,
  kCoarseLevels,
  kRefinement,
  kPreprocessing,
  kInference,
  kProbabilistic,
  kTemporal,
  kPlanes,
  kSelfTuning,
};

struct ParamAttributes : Bounds {
  ParamGroup group = ParamGroup::kRange;
  // Whether `stereobp tune` may change the value. False for parameters that define the task or the amount of work.
  bool tunable = true;
};

// Calls visit(name, field, attributes) for each field of a Params or a const Params. This list drives validation,
// conversion to and from the Params message, the command's flags, tuning and the parameter reference. A field is a
// bool, an int, a double, an optional<int>, or an enum with the same numbers as the message's enum.
template <class P, class Visitor>
void ForEachParam(P& params, const Visitor& visit) {
  using enum ParamGroup;
  const auto tunable = [](ParamGroup group, Bounds bounds = {}) { return ParamAttributes{bounds, group, true}; };
  const auto fixed = [](ParamGroup group, Bounds bounds = {}) { return ParamAttributes{bounds, group, false}; };
  visit("min_disparity", params.min_disparity, fixed(kRange, {-kMaxDisparities, kMaxDisparities - 1}));
  visit("num_disparities", params.num_disparities, fixed(kRange, {1, kMaxDisparities}));
  visit("fill_holes", params.fill_holes, fixed(kRange));
  // These bounds keep every message, and every sum of a cost and a message, within 8 bits.
  constexpr Bounds kBand{8, 64};
  constexpr Bounds kGradient{0, 31};
  constexpr Bounds kPenalty{0, 120};
  constexpr Bounds kContrast{1, 30};
  visit("band_labels", params.band_labels, fixed(kBandedSolver, kBand));
  visit("gradient_cap", params.gradient_cap, tunable(kBandedSolver, kGradient));
  visit("step_penalty", params.step_penalty, tunable(kBandedSolver, kPenalty));
  visit("step_penalty_at_edge", params.step_penalty_at_edge, tunable(kBandedSolver, kPenalty));
  visit("jump_penalty", params.jump_penalty, tunable(kBandedSolver, kPenalty));
  visit("jump_penalty_at_edge", params.jump_penalty_at_edge, tunable(kBandedSolver, kPenalty));
  visit("edge_contrast", params.edge_contrast, tunable(kBandedSolver, kContrast));
  visit("coarse_band_labels", params.coarse_band_labels, fixed(kCoarseLevels, kBand));
  visit("coarse_gradient_cap", params.coarse_gradient_cap, tunable(kCoarseLevels, kGradient));
  visit("coarse_step_penalty", params.coarse_step_penalty, tunable(kCoarseLevels, kPenalty));
  visit("coarse_step_penalty_at_edge", params.coarse_step_penalty_at_edge, tunable(kCoarseLevels, kPenalty));
  visit("coarse_jump_penalty", params.coarse_jump_penalty, tunable(kCoarseLevels, kPenalty));
  visit("coarse_jump_penalty_at_edge", params.coarse_jump_penalty_at_edge, tunable(kCoarseLevels, kPenalty));
  visit("coarse_edge_contrast", params.coarse_edge_contrast, tunable(kCoarseLevels, kContrast));
  visit("floor_bias_percent", params.floor_bias_percent, tunable(kBandedSolver, {-100, 100}));
  visit("border_pull", params.border_pull, tunable(kBandedSolver, {0, 30}));
  visit("min_margin", params.min_margin, tunable(kRefinement, {0, 255}));
  visit("left_right_tolerance_px", params.left_right_tolerance_px, tunable(kRefinement, {0, kMaxDisparities}));
  visit("speckle_area_px", params.speckle_area_px, tunable(kRefinement, {0, 1000000}));
  visit("guided_medians", params.guided_medians, tunable(kRefinement, {0, 3}));
  visit("median_contrast", params.median_contrast, tunable(kRefinement, {0, 255}));
  visit("subpixel", params.subpixel, tunable(kRefinement));
  visit("left_right_check", params.left_right_check, tunable(kRefinement));
  visit("median", params.median, tunable(kRefinement));
  visit("compensate_brightness", params.compensate_brightness, tunable(kPreprocessing));
  visit("align_rows", params.align_rows, fixed(kPreprocessing));
  visit("blur_sigma_px", params.blur_sigma_px, tunable(kPreprocessing, {0, 4}));
  visit("edge_filter", params.edge_filter, tunable(kPreprocessing, {1, 4}));
  visit("canny_low", params.canny_low, tunable(kPreprocessing, {0, 1000}));
  visit("canny_high", params.canny_high, tunable(kPreprocessing, {0, 1000}));
  visit("phase_threshold", params.phase_threshold, tunable(kPreprocessing, {0, 1}));
  constexpr Bounds kWeight{0, 100000};
  visit("schedule", params.schedule, fixed(kInference, {1, 4}));
  visit("inference", params.inference, fixed(kInference, {1, 4}));
  visit("levels", params.levels, fixed(kInference, {1, kMaxVolumeLevels}));
  visit("iterations", params.iterations, fixed(kInference, {0, 10000}));
  visit("data_cost", params.data_cost, tunable(kInference, {1, 5}));
  visit("data_weight", params.data_weight, tunable(kInference, {0.0001, 1000}));
  visit("data_cap", params.data_cap, tunable(kInference, {0.01, 255}));
  visit("smoothness", params.smoothness, tunable(kInference, {1, 5}));
  visit("smoothness_weight", params.smoothness_weight, tunable(kInference, kWeight));
  visit("smoothness_weight_at_edge", params.smoothness_weight_at_edge, tunable(kInference, kWeight));
  visit("smoothness_cap", params.smoothness_cap, tunable(kInference, kWeight));
  visit("report_iterations", params.report_iterations, fixed(kInference));
  visit("convergence_percent", params.convergence_percent, fixed(kInference, {0, 100}));
  visit("temperature", params.temperature, tunable(kProbabilistic, {0.0001, 100000}));
  visit("gaussian_weight", params.gaussian_weight, tunable(kProbabilistic, {0, 1000}));
  visit("gaussian_sigma_px", params.gaussian_sigma_px, tunable(kProbabilistic, {1, 1000}));
  visit("bilateral_weight", params.bilateral_weight, tunable(kProbabilistic, {0, 1000}));
  visit("bilateral_sigma_px", params.bilateral_sigma_px, tunable(kProbabilistic, {3, 1000}));
  visit("bilateral_sigma_grey", params.bilateral_sigma_grey, tunable(kProbabilistic, {4, 1000}));
  visit("temporal", params.temporal, fixed(kTemporal));
  visit("temporal_pull", params.temporal_pull, tunable(kTemporal, {0, 255}));
  visit("temporal_noise", params.temporal_noise, tunable(kTemporal, {0, 30}));
  visit("coarse_data_cost", params.coarse_data_cost, tunable(kCoarseLevels, {1, 5}));
  visit("plane_iterations", params.plane_iterations, fixed(kPlanes, {0, 100}));
  visit("superpixel_side_px", params.superpixel_side_px, fixed(kPlanes, {4, 128}));
  visit("plane_photo_weight", params.plane_photo_weight, tunable(kPlanes, {0, 100}));
  visit("plane_boundary_weight", params.plane_boundary_weight, tunable(kPlanes, {0, 100}));
  visit("plane_normal_weight", params.plane_normal_weight, tunable(kPlanes, {0, 100}));
  visit("plane_smoothness_cap", params.plane_smoothness_cap, tunable(kPlanes, {0, 1000}));
  visit("plane_occlusion_relief", params.plane_occlusion_relief, tunable(kPlanes, {0, 1}));
  visit("plane_prior_weight", params.plane_prior_weight, tunable(kPlanes, {1, 255}));
  visit("plane_seed", params.plane_seed, fixed(kPlanes, {0, 1000000}));
  visit("self_tuning_iterations", params.self_tuning_iterations, fixed(kSelfTuning, {0, 20}));
  visit("near_object_search", params.near_object_search, fixed(kBandedSolver));
  visit("subpixel_gain", params.subpixel_gain, fixed(kRefinement, {1, 8}));
  visit("min_correlation", params.min_correlation, fixed(kRefinement, {0, 1}));
  visit("periodicity_check", params.periodicity_check, fixed(kRefinement));
  visit("min_confidence", params.min_confidence, fixed(kRange, {0, 255}));
  visit("min_depth_m", params.min_depth_m, fixed(kRange, {0, 100000}));
  visit("max_depth_m", params.max_depth_m, fixed(kRange, {0, 100000}));
  visit("refinement_network", params.refinement_network, fixed(kRefinement));
  visit("outline_fill", params.outline_fill, fixed(kRefinement));
}

// Throws InvalidArgument for the first field that is out of range or incompatible with another.
void Validate(const Params& params);

struct Preset {
  std::string_view name;
  Params params;
};

// The built-in presets; the first is the default.
std::span<const Preset> Presets();

// An empty name selects the default preset. Throws InvalidArgument, listing the valid names, for an unknown name.
Params PresetParams(std::string_view name);

}  // namespace stereobp
