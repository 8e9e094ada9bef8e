#include "engine/backends/cpu/runner.h"

#include <algorithm>
#include <utility>

#include "engine/networks/refinement/snapshot.h"

namespace stereobp::cpu {

Runner::Runner(SimdTarget target, ParallelRegion& region, Workspace& workspace, const FramePlan& plan,
               const StereoPair& pair, const RunOutputs& outputs, const RunOptions& options,
               IterationLog& iteration_log)
    : kernels_(GetKernels(target)),
      region_(region),
      workspace_(workspace),
      is_traced_(options.trace != nullptr),
      job_{plan, workspace, pair, outputs, options.prior, {}},
      volume_runner_(target, region, workspace, job_, iteration_log) {}

template <class Function>
void Runner::ForEachRowRange(int height, int rows_per_task, const Function& function) {
  region_.Run(CeilDiv(height, rows_per_task), [&](int task, int thread) {
    function(RowRange{task * rows_per_task, Min((task + 1) * rows_per_task, height)}, thread);
  });
}

void Runner::RunOnRange(RowKernel kernel, int count, int count_per_task) {
  ForEachRowRange(count, count_per_task,
                  [&](RowRange range, int thread) { kernel(job_, range, workspace_.GetScratch(thread)); });
}

void Runner::RunOnRows(RowKernel kernel, int rows_per_task) { RunOnRange(kernel, job_.level().height, rows_per_task); }

void Runner::RunOnBlocks(BlockKernel kernel) {
  const int column_count = job_.level().block_column_count();
  region_.Run(column_count * job_.level().block_row_count(), [&](int task, int thread) {
    kernel(job_, task % column_count, task / column_count, workspace_.GetScratch(thread));
  });
}

void Runner::ConvertToGray() {
  job_.gray_mapping = ComputeGrayMapping(job_.pair);
  if (job_.raw_channels.channel_count > 0) RunOnRange(kernels_.split_raw_channels, job_.pair.left.height, kTileSide);
  RunOnRows(job_.pair.rectification ? kernels_.rectify : kernels_.convert_to_gray);
}

// Finds the components of horizontal strips in parallel, and then merges them serially across the strip boundaries.
void Runner::MarkSpeckles() {
  constexpr int kStripHeight = 32;
  RunOnRows(kernels_.find_components, kStripHeight);
  for (int y = kStripHeight; y < job_.level().height; y += kStripHeight) {
    kernels_.merge_components(job_, y, workspace_.GetScratch(0));
  }
  RunOnRows(kernels_.mark_speckles);
}

void Runner::ComputeTensors(int first_tensor, int last_tensor) {
  const BasicImageView<int32_t>& grid = workspace_.refinement.planes;
  for (job_.tensor = first_tensor; job_.tensor <= last_tensor; ++job_.tensor) {
    const refinement::TensorSpec& spec = refinement::kTensors[job_.tensor];
    const int column_count = CeilDiv(spec.GetExtent(grid.width), kBlockSide);
    region_.Run(column_count * CeilDiv(spec.GetExtent(grid.height), kTensorTileHeight), [&](int task, int thread) {
      kernels_.compute_tensor(job_, task % column_count, task / column_count, workspace_.GetScratch(thread));
    });
  }
}

void Runner::RunStep(Step step) {
  const FramePlan& plan = job_.plan;
  job_.step = step;
  job_.needs_margin = is_traced_ || plan.levels[std::min(step.level, plan.coarsest_level)].min_margin > 0 ||
                      (step.level == plan.output_level &&
                       (job_.outputs.confidence || plan.validation.min_confidence > 0 || plan.validation.refines));
  const BasicImageView<int32_t>& node_grid = workspace_.refinement.planes;
  switch (step.stage) {
    case Stage::kGrayscale:
      return ConvertToGray();
    case Stage::kCompensate:
      return volume_runner_.CompensateCameraDifferences();
    case Stage::kBlur:
      return volume_runner_.ApplyBlur();
    case Stage::kEdges:
      return volume_runner_.DetectEdges();
    case Stage::kCosts:
      return volume_runner_.ComputeCosts();
    case Stage::kSumCosts:
      return volume_runner_.SumCosts();
    case Stage::kInfer:
      return volume_runner_.RunInference();
    case Stage::kDownsample:
      return RunOnRows(kernels_.downsample);
    case Stage::kFeatures:
      return RunOnBlocks(kernels_.compute_features);
    case Stage::kSeeds:
      RunOnRange(kernels_.compute_seed_descriptors, workspace_.seeds.labels.height + 1, 2);
      return RunOnRange(kernels_.match_seeds, workspace_.seeds.labels.width, kSeedColumnsPerTask);
    case Stage::kBands:
      return RunOnRows(kernels_.select_bands, kTileSide);
    case Stage::kSolve:
      return RunOnBlocks(kernels_.solve);
    case Stage::kLeftRightCheck:
      return RunOnRows(kernels_.check_left_right);
    case Stage::kSpeckles:
      return MarkSpeckles();
    case Stage::kFill:
      return RunOnRows(kernels_.fill_holes);
    case Stage::kMedian:
      RunOnRows(kernels_.apply_median);
      return std::swap(workspace_.levels[step.level].maps[0], workspace_.levels[step.level].maps[1]);
    case Stage::kValidate:
      for (const RowKernel pass :
           {kernels_.sum_evidence_blocks, kernels_.test_evidence_windows, kernels_.apply_evidence}) {
        RunOnRange(pass, CeilDiv(job_.level().height, kCorrelationBlockSide), 4);
      }
      return;
    case Stage::kNodeFeatures:
      RunOnRange(kernels_.summarize_nodes, node_grid.height, 4);
      return RunOnRange(kernels_.compare_nodes, node_grid.height, 8);
    case Stage::kUNet:
      return ComputeTensors(refinement::kEncoded0, refinement::kFilterControls);
    case Stage::kPlaneFilter:
      RunOnRange(kernels_.filter_node_rows, node_grid.height, 4);
      return RunOnRange(kernels_.filter_node_columns, CeilDiv(node_grid.width, kNodeStripWidth), 1);
    case Stage::kScoring:
      return ComputeTensors(refinement::kScoreHidden, refinement::kScoreControls);
    case Stage::kSelection:
      return RunOnRange(kernels_.select_candidates, node_grid.height + 1, 8);
    case Stage::kOutline:
      RunOnRange(kernels_.match_uniform_runs, workspace_.uniform_runs.height, 4);
      return RunOnRange(kernels_.fill_uniform_runs, workspace_.uniform_runs.height, 16);
    case Stage::kOutput:
      return RunOnRows(kernels_.write_outputs);
  }
}

Snapshot Runner::TakeSnapshot() const {
  using enum Stage;
  const Stage stage = job_.step.stage;
  if (stage == kCosts || stage == kSumCosts) return {job_.step, volume_runner_.CopyCosts()};
  if (stage == kInfer && job_.step.level > 0) return {job_.step, volume_runner_.CopyMessages()};
  if (WritesNodes(stage)) {
    const RefinementArrays& nodes = workspace_.refinement;
    return refinement::TakeSnapshot(stage, nodes.tensors[refinement::GetOutputTensor(stage)], nodes.means,
                                    nodes.planes);
  }

  Snapshot snapshot{job_.step, {}};
  const LevelPlan& level = job_.level();
  const LevelArrays& arrays = job_.arrays();
  const auto append_image = [&](const auto& image) {
    for (int y = 0; y < image.height; ++y) {
      snapshot.values.insert(snapshot.values.end(), image.Row(y), image.Row(y) + image.width);
    }
  };
  if (WritesGrayscale(stage)) {
    for (const GrayView& gray : arrays.gray) append_image(gray);
  } else if (stage == kSeeds) {
    append_image(workspace_.seeds.labels);
  } else if (stage == kBands) {
    for (int tile = 0; tile < level.tile_column_count() * level.tile_row_count(); ++tile) {
      const Band& band = arrays.GetBand(tile % level.tile_column_count(), tile / level.tile_column_count());
      for (int slot = 0; slot < level.slot_count; ++slot) snapshot.values.push_back(band.GetLabel(slot));
    }
  } else if (stage != kFeatures && stage != kOutput) {
    append_image(arrays.map());
  }
  if (stage == kSolve || stage == kInfer) {
    append_image(arrays.best);
    append_image(arrays.margin);
  }
  if (UpdatesMargins(stage)) append_image(arrays.margin);
  return snapshot;
}

}  // namespace stereobp::cpu
