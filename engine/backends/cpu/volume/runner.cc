#include "engine/backends/cpu/volume/runner.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "engine/inference/solver.h"
#include "engine/plan/volume_arithmetic.h"
#include "engine/preprocess/preprocess.h"

namespace stereobp::cpu {

VolumeRunner::VolumeRunner(SimdTarget target, ParallelRegion& region, Workspace& workspace, const Job& job,
                           IterationLog& iteration_log)
    : filter_target_(target),
      volume_target_(SelectVolumeTarget(job.plan.volume.label_count, target)),
      filter_kernels_(GetVolumeKernels(filter_target_)),
      kernels_(GetVolumeKernels(volume_target_)),
      region_(region),
      workspace_(workspace),
      job_(job),
      plan_(job.plan.volume),
      arrays_(workspace.volume),
      iteration_log_(iteration_log) {
  if (!job.plan.UsesVolume()) return;
  iteration_log.Start(plan_);
  std::fill_n(arrays_.zero_message, arrays_.label_pitch, 0);
}

template <class Function>
void VolumeRunner::ForEachTile(int max_width, int max_height, const Function& function) {
  const int width = CeilDiv(job_.plan.levels[0].width, 1 << job_.step.level);
  const int height = CeilDiv(job_.plan.levels[0].height, 1 << job_.step.level);
  const int column_count = CeilDiv(width, max_width);
  const int row_count = CeilDiv(height, max_height);
  region_.Run(column_count * row_count, [&](int task, int thread) {
    const int column = task % column_count;
    const int row = task / column_count;
    const RowRange rows{height * row / row_count, height * (row + 1) / row_count};
    function(Tile{width * column / column_count, width * (column + 1) / column_count, rows}, thread);
  });
}

template <class Function>
void VolumeRunner::ForEachRowRange(const Function& function) {
  constexpr int kRowsPerTask = 4;
  ForEachTile(kMaxImageSide, kRowsPerTask, [&](Tile tile, int thread) { function(tile.rows, thread); });
}

HostContext VolumeRunner::MakeHostContext(SimdTarget target) const {
  return {region_, workspace_.thread_count(), workspace_.host_scratch, target};
}

void VolumeRunner::RunFilter(RowKernel kernel) {
  ForEachRowRange([&](RowRange rows, int thread) { kernel(job_, rows, workspace_.GetScratch(thread)); });
  std::swap(workspace_.levels[0].gray, workspace_.filter_outputs);
}

void VolumeRunner::ReplicateRowEnds() const {
  for (const GrayView& gray : job_.arrays().gray) {
    for (int y = 0; y < gray.height; ++y) {
      uint16_t* const row = gray.Row(y);
      std::fill_n(row - kMaxMedianStride, kMaxMedianStride, row[0]);
      std::fill_n(row + gray.width, kMaxMedianStride, row[gray.width - 1]);
    }
  }
}

void VolumeRunner::CompensateCameraDifferences() {
  const auto& [left, right] = job_.arrays().gray;
  preprocess::CompensateCameraDifferences(job_.plan.filters, left, right, MakeHostContext(filter_target_));
  ReplicateRowEnds();
}

void VolumeRunner::ApplyBlur() {
  RunFilter(filter_kernels_.apply_blur);
  workspace_.guide = job_.arrays().gray[0];
}

void VolumeRunner::DetectEdges() {
  if (!job_.plan.filters.HasHostEdgeFilter()) return RunFilter(filter_kernels_.apply_sobel);
  for (int view = 0; view < 2; ++view) {
    preprocess::DetectEdges(job_.plan.filters, job_.arrays().gray[view], workspace_.filter_outputs[view],
                            MakeHostContext(filter_target_));
  }
  std::swap(workspace_.levels[0].gray, workspace_.filter_outputs);
  ReplicateRowEnds();
}

void VolumeRunner::ComputeCosts() {
  ForEachRowRange([&](RowRange rows, int thread) {
    kernels_.compute_features(job_, rows, arrays_.GetScratch(thread));
    if (arrays_.costs[0] != nullptr) kernels_.store_costs(job_, rows, arrays_.costs[0]);
  });
}

void VolumeRunner::SumCosts() {
  ForEachRowRange([&](RowRange rows, int thread) { kernels_.sum_costs(job_, rows, arrays_.GetScratch(thread)); });
}

void VolumeRunner::RunInference() {
  if (plan_.IsSolvedOnHost()) return SolveOnHost();
  if (plan_.iteration_count == 0) return SelectLabels(nullptr, plan_.subpixel);
  if (!RunsAsWavefront(plan_)) return RunIterations();
  // Taller tiles have less overlap, but load balancing requires several tiles per thread.
  const int column_count = CeilDiv(plan_.GetWidth(job_.step.level), arrays_.tile_width);
  const int row_count = CeilDiv(4 * workspace_.thread_count(), column_count);
  const int tile_height = std::max(CeilDiv(plan_.GetHeight(job_.step.level), row_count), 8 * plan_.iteration_count);
  ForEachTile(arrays_.tile_width, tile_height,
              [&](Tile tile, int thread) { kernels_.run_wavefront(job_, tile, arrays_.GetScratch(thread)); });
}

void VolumeRunner::InitializeMessages(uint16_t* messages) {
  const int level = job_.step.level;
  const int width = plan_.GetWidth(level);
  const ptrdiff_t pixel_pitch = kDirectionCount * arrays_.label_pitch;
  ForEachRowRange([&](RowRange rows, int /*thread*/) {
    for (int y = rows.begin; y < rows.end; ++y) {
      uint16_t* const row = messages + pixel_pitch * width * y;
      if (level + 1 == plan_.level_count) {
        std::fill_n(row, pixel_pitch * width, 0);
        continue;
      }
      const uint16_t* const parents = arrays_.messages[level + 1] + pixel_pitch * plan_.GetWidth(level + 1) * (y / 2);
      for (int x = 0; x < width; ++x) std::copy_n(parents + x / 2 * pixel_pitch, pixel_pitch, row + x * pixel_pitch);
    }
  });
}

void VolumeRunner::RunIterations() {
  const int level = job_.step.level;
  uint16_t* messages = arrays_.messages[level];
  uint16_t* alternate = arrays_.alternate_messages;
  // The last iteration must write arrays_.messages[level], which the next level reads.
  if (plan_.schedule == Schedule::kSynchronous && plan_.iteration_count % 2 == 1) std::swap(messages, alternate);
  InitializeMessages(messages);
  for (int iteration = 0; iteration < plan_.iteration_count; ++iteration) {
    if (plan_.schedule == Schedule::kSweeps) {
      constexpr int kRowsPerTask = 2;
      constexpr int kColumnsPerTask = 32;
      ForEachTile(kMaxImageSide, kRowsPerTask, [&](Tile tile, int /*thread*/) {
        kernels_.sweep_messages(job_, tile, /*along_rows=*/true, messages);
      });
      ForEachTile(kColumnsPerTask, kMaxImageSide, [&](Tile tile, int /*thread*/) {
        kernels_.sweep_messages(job_, tile, /*along_rows=*/false, messages);
      });
    } else if (plan_.schedule == Schedule::kCheckerboard) {
      ForEachRowRange(
          [&](RowRange rows, int /*thread*/) { kernels_.send_messages(job_, rows, iteration, messages, messages); });
    } else {
      ForEachRowRange([&](RowRange rows, int /*thread*/) {
        kernels_.send_messages(job_, rows, kAllPixelsSend, messages, alternate);
      });
      std::swap(messages, alternate);
    }
    if (level == 0 && iteration_log_.FinishIteration([&] { return ComputeEnergy(messages); })) break;
  }
  if (level == 0) SelectLabels(messages, plan_.subpixel);
}

void VolumeRunner::SelectLabels(const uint16_t* messages, bool subpixel) {
  ForEachRowRange([&](RowRange rows, int thread) {
    kernels_.select_labels(job_, rows, messages, subpixel, arrays_.GetScratch(thread));
  });
}

IterationLog::Energy VolumeRunner::ComputeEnergy(const uint16_t* messages) {
  SelectLabels(messages, /*subpixel=*/false);
  std::atomic<int64_t> total = 0;
  ForEachRowRange([&](RowRange rows, int /*thread*/) {
    const auto get_label = [map = job_.arrays().map()](int x, int y) {
      return (map.Row(y)[x] & kValueMask) >> kFractionBits;
    };
    const auto get_gray = [guide = workspace_.guide](int x, int y) { return guide.Row(y)[x]; };
    int64_t sum = 0;
    for (int y = rows.begin; y < rows.end; ++y) {
      for (int x = 0; x < plan_.width; ++x) {
        sum += arrays_.costs[0][(ptrdiff_t{y} * plan_.width + x) * arrays_.label_pitch + get_label(x, y)] +
               ComputeSmoothnessEnergy(plan_, x, y, get_label, get_gray);
      }
    }
    total += sum;
  });
  return {static_cast<double>(total)};
}

void VolumeRunner::SolveOnHost() {
  const LevelArrays& results = job_.arrays();
  inference::Solve({plan_, arrays_.costs[0], static_cast<int>(arrays_.label_pitch), workspace_.guide},
                   {results.map(), results.margin}, iteration_log_, MakeHostContext(volume_target_));
  // The solver wrote a confidence to `margin`. Convert it to the best belief and the margin that refinement expects.
  const int min_margin = job_.level().min_margin;
  ForEachRowRange([&](RowRange rows, int /*thread*/) {
    for (int y = rows.begin; y < rows.end; ++y) {
      uint16_t* const cells = results.map().Row(y);
      uint8_t* const best_beliefs = results.best.Row(y);
      uint8_t* const margins = results.margin.Row(y);
      for (int x = 0; x < plan_.width; ++x) {
        best_beliefs[x] = 255 - margins[x];
        margins[x] /= 2;
        if (margins[x] < min_margin) cells[x] |= kUnreliable;
      }
    }
  });
}

std::vector<uint16_t> VolumeRunner::CopyWithoutPadding(const uint16_t* volume, int arrays_per_pixel) const {
  std::vector<uint16_t> values;
  const int level = job_.step.level;
  const ptrdiff_t array_count = ptrdiff_t{arrays_per_pixel} * plan_.GetWidth(level) * plan_.GetHeight(level);
  for (ptrdiff_t i = 0; i < array_count; ++i, volume += arrays_.label_pitch) {
    values.insert(values.end(), volume, volume + plan_.label_count);
  }
  return values;
}

std::vector<uint16_t> VolumeRunner::CopyCosts() const {
  if (arrays_.costs[job_.step.level] != nullptr) return CopyWithoutPadding(arrays_.costs[job_.step.level], 1);
  Arena arena;
  auto* const costs =
      reinterpret_cast<uint16_t*>(arena.Reserve(sizeof(uint16_t) * arrays_.label_pitch * plan_.width * plan_.height));
  kernels_.store_costs(job_, {0, plan_.height}, costs);
  return CopyWithoutPadding(costs, 1);
}

std::vector<uint16_t> VolumeRunner::CopyMessages() const {
  return CopyWithoutPadding(arrays_.messages[job_.step.level], kDirectionCount);
}

}  // namespace stereobp::cpu
