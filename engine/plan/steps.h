// The steps of one Backend::Run, in the order in which every back end executes them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/plan/frame_plan.h"

namespace stereobp {

enum class Stage : uint8_t {
  kGrayscale,       // Converts both views to 16-bit grayscale at level 0, and rectifies them if the pair has maps.
  kCompensate,      // Equalizes the views' brightness and aligns their rows, on the host.
  kBlur,            // Blurs both views.
  kEdges,           // Replaces both views with edge images. The unfiltered left view remains as the guide image.
  kCosts,           // Computes a volume's data costs. A back end may defer this to the steps that read them.
  kSumCosts,        // Sums the finer level's costs over 2x2 pixels, subtracts each minimum, and caps at kMaxVolumeCost.
  kInfer,           // Runs all iterations on a volume level, from the coarser level's messages. Level 0 selects labels.
  kDownsample,      // Computes both views of a level from the next finer level.
  kFeatures,        // Computes the census transform or learned descriptor, and the gradient.
  kSeeds,           // Matches sparse patches over the whole range, to find near objects that coarser levels miss.
  kBands,           // Selects each tile's labels from the coarser level's disparity map and the seeds.
  kSolve,           // Computes costs, sweeps, and selects labels: the map, and each pixel's best belief and margin.
  kLeftRightCheck,  // Invalidates cells whose corresponding pixel is outside the right view or has a better match.
  kSpeckles,        // Invalidates the cells of small connected components.
  kFill,            // Fills unreliable cells from their reliable neighbors. They keep the kUnreliable flag.
  kMedian,          // A 3x3 median with taps `stride` pixels apart. It is guided by the left view if stride > 1.
  kValidate,        // Invalidates uncorrelated, periodic and low-confidence cells, and scales the margins.
  kNodeFeatures,    // Computes the refinement network's inputs; see networks/refinement/architecture.h.
  kUNet,            // Runs the network's layers up to the plane filter's controls.
  kPlaneFilter,     // Fits a plane at each node.
  kScoring,         // Runs the remaining layers.
  kSelection,       // Replaces each cell and margin with those of its best candidate.
  kOutline,         // Fills unreliable surfaces of uniform intensity from their outlines.
  kOutput,          // Converts the map to the formats of RunOutputs.
};

constexpr bool WritesGrayscale(Stage stage) {
  using enum Stage;
  return stage == kGrayscale || stage == kCompensate || stage == kBlur || stage == kEdges || stage == kDownsample;
}

constexpr bool UpdatesMargins(Stage stage) {
  return stage == Stage::kValidate || stage == Stage::kSelection || stage == Stage::kOutline;
}

constexpr bool WritesNodes(Stage stage) { return stage >= Stage::kNodeFeatures && stage <= Stage::kScoring; }

// A stage at one pyramid level.
struct Step {
  Stage stage = Stage::kGrayscale;
  int level = 0;
  int stride = 0;  // For kMedian.

  bool operator==(const Step&) const = default;
};

// Such as "level 0 median 2".
std::string GetStepName(Step step);

// Calls run_step(step) for each step of `plan`, in order.
template <class RunStep>
void ForEachStep(const FramePlan& plan, const RunStep& run_step) {
  using enum Stage;
  run_step(Step{kGrayscale, 0});
  if (plan.filters.HasCompensation()) run_step(Step{kCompensate, 0});
  if (plan.filters.blur_radius > 0) run_step(Step{kBlur, 0});
  if (plan.filters.HasEdgeFilter()) run_step(Step{kEdges, 0});
  for (int level = 1; level <= plan.coarsest_level; ++level) run_step(Step{kDownsample, level});
  for (int level = plan.coarsest_level; level >= plan.output_level; --level) {
    const LevelPlan& level_plan = plan.levels[level];
    if (plan.UsesVolume()) {
      run_step(Step{kCosts, 0});
      for (int index = 1; index < plan.volume.level_count; ++index) run_step(Step{kSumCosts, index});
      for (int index = plan.volume.level_count - 1; index >= 0; --index) run_step(Step{kInfer, index});
    } else {
      run_step(Step{kFeatures, level});
      if (level_plan.uses_seeds) run_step(Step{kSeeds, level});
      if (level_plan.IsBanded()) run_step(Step{kBands, level});
      run_step(Step{kSolve, level});
    }
    if (level_plan.left_right_check) run_step(Step{kLeftRightCheck, level});
    if (level_plan.speckle_area > 1) run_step(Step{kSpeckles, level});
    run_step(Step{kFill, level});
    for (int stride = 1 << level_plan.guided_medians; stride > 1; stride /= 2) run_step(Step{kMedian, level, stride});
    if (level_plan.median) run_step(Step{kMedian, level, 1});
  }
  if (plan.validation.IsEnabled()) run_step(Step{kValidate, 0});
  if (plan.validation.refines) {
    for (const Stage stage : {kNodeFeatures, kUNet, kPlaneFilter, kScoring, kSelection}) run_step(Step{stage, 0});
  }
  if (plan.validation.fills_from_outline) run_step(Step{kOutline, 0});
  run_step(Step{kOutput, plan.output_level});
}

// The result of a step in a layout that is independent of the back end, so that back ends can be compared. `values`
// holds the following, with images as consecutive packed arrays of the level's size:
//
//   stages for which WritesGrayscale is true     the left view, then the right view
//   kCosts, kSumCosts                            for each pixel, the cost of each label
//   kInfer above level 0                         for each pixel and Direction, the outgoing message
//   kSeeds                                       the label of each seed in row order, or kNoSeed
//   kBands                                       for each tile in row order, the label of each slot
//   kSolve, kInfer at level 0                    the map, the best beliefs, then the margins
//   kLeftRightCheck, kSpeckles, kFill, kMedian   the map
//   kValidate, kSelection, kOutline              the map, then the margins
//   stages for which WritesNodes is true         see networks/refinement/snapshot.h
//
// It is empty for kFeatures, whose errors appear in kSolve, and for kOutput, whose result is in RunOutputs.
struct Snapshot {
  Step step;
  std::vector<uint16_t> values;

  bool operator==(const Snapshot&) const = default;
};

using Trace = std::vector<Snapshot>;

}  // namespace stereobp
