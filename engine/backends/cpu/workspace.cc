#include "engine/backends/cpu/workspace.h"

#include <algorithm>

#include "engine/inference/solver.h"
#include "engine/preprocess/preprocess.h"

namespace stereobp::cpu {
namespace {

template <class T>
BasicImageView<T> AllocateImage(BumpAllocator& allocator, const LevelPlan& level) {
  const ptrdiff_t pitch = level.block_column_count() * kBlockSide + 2 * kRowPadding;
  // The first row's left padding, rounded up to keep the rows aligned.
  constexpr size_t kLeadingCount = kMaxVectorBytes / sizeof(T);
  T* const data = allocator.Allocate<T>(kLeadingCount + pitch * level.height, kLeadingCount);
  return MakeView(data, level.width, level.height, pitch);
}

// Allocates the arrays that a level needs only if it is solved.
void AllocateSolverArrays(BumpAllocator& allocator, const LevelPlan& level, LevelArrays& arrays) {
  for (MapView& map : arrays.maps) map = AllocateImage<uint16_t>(allocator, level);
  arrays.best = AllocateImage<uint8_t>(allocator, level);
  arrays.margin = AllocateImage<uint8_t>(allocator, level);
  arrays.feature_pitch = level.block_column_count() * kBlockSide + 2 * kTileSide;
  const size_t column_count = arrays.feature_pitch * level.block_row_count();
  if (level.uses_learned_cost) {
    for (LearnedColumn*& columns : arrays.descriptors) {
      columns = allocator.Allocate<LearnedColumn>(column_count, kTileSide);
    }
  } else {
    arrays.right_census = allocator.Allocate<CensusColumn>(column_count, kTileSide);
  }
  arrays.band_pitch = level.block_column_count() * kTilesPerBlockSide;
  arrays.bands = allocator.Allocate<Band>(arrays.band_pitch * level.block_row_count() * kTilesPerBlockSide);
}

RunForest AllocateRunForest(BumpAllocator& allocator, const LevelPlan& level) {
  const size_t max_run_count = static_cast<size_t>(level.width + kBitBatchSize) * level.height;
  return {.row_ranges = allocator.Allocate<RunForest::IndexRange>(level.height),
          .first_x = allocator.Allocate<uint16_t>(max_run_count),
          .last_x = allocator.Allocate<uint16_t>(max_run_count),
          .parent = allocator.Allocate<int32_t>(max_run_count),
          .area = allocator.Allocate<int32_t>(max_run_count),
          .start_masks = allocator.Allocate<uint64_t>(static_cast<size_t>(level.block_column_count()) * level.height)};
}

template <class T>
BasicImageView<T> AllocateGrid(BumpAllocator& allocator, int width, int height) {
  return MakeView(allocator.Allocate<T>(static_cast<size_t>(width) * height), width, height);
}

SeedArrays AllocateSeedArrays(BumpAllocator& allocator, const LevelPlan& level) {
  const int row_count = CeilDiv(level.height, kSeedStripHeight);
  // The search reads up to a vector beyond the last descriptor column.
  const ptrdiff_t pitch = (level.block_column_count() + 2) * kBlockSide;
  return {.labels = AllocateGrid<uint16_t>(allocator, CeilDiv(level.width, kSeedWidth), row_count),
          .nibbles = allocator.Allocate<uint8_t>(2 * (row_count + 1) * kSeedNibbleCount * pitch),
          .pitch = pitch};
}

EvidenceArrays AllocateEvidenceArrays(BumpAllocator& allocator, const FramePlan& plan) {
  const LevelPlan& level = plan.levels[0];
  EvidenceArrays arrays;
  if (plan.validation.min_correlation > 0) {
    const int width = CeilDiv(level.width, kCorrelationBlockSide);
    const int height = CeilDiv(level.height, kCorrelationBlockSide);
    arrays.products = AllocateGrid<int32_t>(allocator, width, height);
    arrays.energies = AllocateGrid<int32_t>(allocator, width, height);
    arrays.totals = AllocateGrid<int16_t>(allocator, width, height);
    arrays.weights = AllocateGrid<uint8_t>(allocator, width, CountWindows(height, kCorrelationWindowHeight));
    arrays.uncorrelated = AllocateGrid<uint8_t>(allocator, width, arrays.weights.height);
  }
  if (plan.validation.lag_count > 0) {
    const int width = CeilDiv(level.width, kPeriodicityBlockSide);
    const int height = CeilDiv(level.height, kPeriodicityBlockSide);
    arrays.magnitudes = AllocateGrid<uint8_t>(allocator, width, height);
    arrays.differences = AllocateGrid<uint8_t>(allocator, width * kMaxLag, height);
    arrays.periodic = AllocateGrid<uint8_t>(allocator, width, CountWindows(height, kPeriodicityWindowHeight));
  }
  return arrays;
}

RefinementArrays AllocateRefinementArrays(BumpAllocator& allocator, const LevelPlan& level) {
  const int width = CeilDiv(level.width, refinement::kNodeSide);
  const int height = CeilDiv(level.height, refinement::kNodeSide);
  RefinementArrays arrays;
  for (int tensor = 0; tensor < refinement::kTensorCount; ++tensor) {
    const refinement::TensorSpec& spec = refinement::kTensors[tensor];
    const int row_count = spec.GetExtent(height) * spec.channel_count / 4;
    const ptrdiff_t pitch = CeilDiv(spec.GetExtent(width), kBlockSide) * kBlockSide;
    // A tile's gather reads up to this far outside the rows.
    constexpr size_t kMargin = 2 * kBlockSide;
    arrays.tensors[tensor] = MakeView(allocator.Allocate<int32_t>(pitch * row_count + 2 * kMargin, kMargin),
                                      spec.GetExtent(width), row_count, pitch);
  }
  const ptrdiff_t pitch = width + 2 * refinement::kNeighborRadius;
  arrays.means =
      MakeView(allocator.Allocate<int32_t>(pitch * height, refinement::kNeighborRadius), width, height, pitch);
  arrays.planes = AllocateGrid<int32_t>(allocator, width, height);
  const size_t strip_row_count = static_cast<size_t>(CeilDiv(width, kNodeStripWidth)) * height;
  arrays.row_totals = allocator.Allocate<StripMoments<refinement::kRowMomentCount>>(strip_row_count);
  arrays.upper_totals = allocator.Allocate<StripMoments<refinement::kMomentCount>>(strip_row_count);
  return arrays;
}

}  // namespace

Workspace::Workspace(const FramePlan& plan, int thread_count, SimdTarget target, std::byte* memory)
    : thread_count_(thread_count), memory_(memory), width_(plan.levels[0].width) {
  BumpAllocator allocator(memory);
  for (int index = 0; index <= plan.coarsest_level; ++index) {
    const LevelPlan& level = plan.levels[index];
    for (GrayView& gray : levels[index].gray) gray = AllocateImage<uint16_t>(allocator, level);
    if (index < plan.output_level) continue;
    AllocateSolverArrays(allocator, level, levels[index]);
    if (!plan.UsesVolume()) max_slot_count_ = std::max(max_slot_count_, level.slot_count);
    if (level.uses_learned_cost) max_channel_count_ = networks::GetMaxDescriptorChannelCount();
  }
  if (plan.validation.refines) max_channel_count_ = networks::kMaxChannelCount;
  const LevelPlan& finest = plan.levels[0];
  guide = levels[0].gray[0];
  if (plan.filters.blur_radius > 0 || plan.filters.HasEdgeFilter()) {
    for (GrayView& gray : filter_outputs) gray = AllocateImage<uint16_t>(allocator, finest);
  }
  if (plan.UsesVolume()) volume = VolumeArrays(allocator, plan.volume, target, thread_count);
  const int label_pitch = static_cast<int>(volume.label_pitch);
  host_scratch = allocator.Allocate<std::byte>(std::max(
      preprocess::ComputeScratchBytes(plan.filters, finest.width, finest.height, thread_count),
      plan.volume.IsSolvedOnHost() ? inference::ComputeScratchBytes(plan.volume, label_pitch, thread_count) : 0));
  BumpAllocator size_counter(nullptr);
  AllocateScratch(size_counter);
  scratch_bytes_ = size_counter.used_bytes();
  scratch_ = allocator.Allocate<std::byte>(scratch_bytes_ * thread_count);
  runs = AllocateRunForest(allocator, plan.levels[plan.output_level]);
  if (finest.uses_seeds && plan.output_level == 0) seeds = AllocateSeedArrays(allocator, finest);
  evidence = AllocateEvidenceArrays(allocator, plan);
  if (plan.validation.refines) refinement = AllocateRefinementArrays(allocator, finest);
  uniform_runs = AllocateGrid<UniformRun>(allocator, CeilDiv(finest.width, kOutlineCellWidth),
                                          CeilDiv(finest.height, kOutlineCellHeight));
  size_bytes_ = allocator.used_bytes();
}

Scratch Workspace::GetScratch(int thread) const {
  BumpAllocator allocator(scratch_ + scratch_bytes_ * thread);
  return AllocateScratch(allocator);
}

Scratch Workspace::AllocateScratch(BumpAllocator& allocator) const {
  const size_t volume_bytes = static_cast<size_t>(GetVolumePitch(max_slot_count_)) * kBlockSide * kBlockSide;
  const ptrdiff_t row_pitch = (CeilDiv(width_, kBlockSide) + 1) * kBlockSide;
  const size_t quad_count = size_t{kNetworkPixelCount} * max_channel_count_ / 4;
  return {.costs = allocator.Allocate<uint8_t>(volume_bytes),
          .row_sums = allocator.Allocate<uint8_t>(volume_bytes),
          .column_sums = allocator.Allocate<uint8_t>(volume_bytes / 2),
          .row_buffers = allocator.Allocate<uint32_t>(3 * row_pitch),
          .row_pitch = row_pitch,
          .window_sums = allocator.Allocate<int16_t>(row_pitch / kPeriodicityBlockSide * kMaxLag),
          .node_rows = allocator.Allocate<int16_t>(max_channel_count_ > 0 ? kNodeRowBufferCount * row_pitch : 0),
          .activations = {allocator.Allocate<int32_t>(quad_count), allocator.Allocate<int32_t>(quad_count)}};
}

}  // namespace stereobp::cpu
