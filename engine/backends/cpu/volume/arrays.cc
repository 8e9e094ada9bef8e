#include "engine/backends/cpu/volume/arrays.h"

#include <algorithm>

#include "engine/backends/cpu/volume/kernels.h"
#include "engine/plan/volume_arithmetic.h"

namespace stereobp::cpu {

VolumeArrays::VolumeArrays(BumpAllocator& allocator, const VolumePlan& plan, SimdTarget max_target, int thread_count) {
  const int lane_count = GetVolumeKernels(SelectVolumeTarget(plan.label_count, max_target)).lane_count;
  label_pitch = CeilDiv(plan.label_count, lane_count) * lane_count;
  constexpr int kMaxLaneCount = kMaxVectorBytes / sizeof(uint16_t);
  feature_pitch = CeilDiv(plan.width + static_cast<int>(label_pitch), kMaxLaneCount) * kMaxLaneCount;
  for (int feature = 0; feature < (plan.cost.kind == DataCost::kCensusGradient ? 2 : 1); ++feature) {
    left_features[feature] = allocator.Allocate<uint16_t>(feature_pitch * plan.height);
    right_features[feature] = allocator.Allocate<uint16_t>(feature_pitch * plan.height);
  }

  const bool stores_level_0 = plan.iteration_count > 0 && !RunsAsWavefront(plan);
  const auto count_elements = [&](int level) { return label_pitch * plan.GetWidth(level) * plan.GetHeight(level); };
  for (int level = 0; level < plan.level_count; ++level) {
    if (level == 0 && !stores_level_0 && !plan.IsSolvedOnHost()) continue;
    costs[level] = allocator.Allocate<uint16_t>(count_elements(level));
    if (!plan.IsSolvedOnHost()) messages[level] = allocator.Allocate<uint16_t>(kDirectionCount * count_elements(level));
  }
  if (plan.schedule == Schedule::kSynchronous && stores_level_0 && !plan.IsSolvedOnHost()) {
    alternate_messages = allocator.Allocate<uint16_t>(kDirectionCount * count_elements(0));
  }
  zero_message = allocator.Allocate<uint16_t>(label_pitch);

  scratch_pitch = std::max(2 * kCostBatchSize * label_pitch, 2 * feature_pitch);
  if (RunsAsWavefront(plan)) {
    // A wavefront's ring buffer has three values per label and pixel, and should fit the L2 cache.
    constexpr int kCacheElementCount = 256 * 1024;
    const int overlap = 2 * plan.iteration_count + 1;
    const int elements_per_column = (plan.iteration_count + 2) * 3 * static_cast<int>(label_pitch);
    tile_width = std::clamp(kCacheElementCount / elements_per_column - overlap, 4 * overlap, 256);
    scratch_pitch = std::max<ptrdiff_t>(scratch_pitch, ptrdiff_t{elements_per_column} * (tile_width + overlap));
  }
  scratch_pitch = (scratch_pitch + kMaxLaneCount - 1) / kMaxLaneCount * kMaxLaneCount;
  scratch = allocator.Allocate<uint16_t>(scratch_pitch * thread_count);
}

}  // namespace stereobp::cpu
