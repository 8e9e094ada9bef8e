// The seed search; see core/seeds.h. A block owns a segment of one row of seeds, and keeps the descriptors of every
// column that they can match in shared memory. A warp then owns one seed at a time, and its lanes divide the labels.
#include "engine/backends/cuda/kernel_support.cuh"
#include "engine/core/seeds.h"

namespace stereobp::cuda {
namespace {

constexpr int kSeedsPerBlock = 64;
constexpr int kPatchHeight = 2 * kSeedStripHeight;
static_assert(2 * kPatchHeight <= 32, "a column descriptor must fit in one word");

// A patch consists of two column descriptors.
struct SegmentDescriptors {
  uint32_t left[2 * kSeedsPerBlock];  // Both columns of each seed.
  uint32_t right[kSeedsPerBlock * kSeedWidth + kMaxDisparities + kSeedColumnStep];
};

// The vertical and horizontal comparisons of kPatchHeight pixels in column x, from row `top` down.
__device__ __forceinline__ uint32_t ComputeColumnDescriptor(DeviceView<uint16_t> gray, int x, int top) {
  int above = ReadClamped(gray, x, top - 1);
  int center = ReadClamped(gray, x, top);
  uint32_t descriptor = 0;
#pragma unroll
  for (int i = 0; i < kPatchHeight; ++i) {
    const int below = ReadClamped(gray, x, top + i + 1);
    descriptor = __funnelshift_l(below - above, descriptor, 1);  // Appends the sign bit.
    descriptor = __funnelshift_l(ReadClamped(gray, x + 1, top + i) - center, descriptor, 1);
    above = center;
    center = below;
  }
  return descriptor;
}

// The maximum key has the minimum distance, and the highest label among equal distances.
constexpr int MakeMatchKey(int distance, int label) { return label - distance * kMaxDisparities; }
constexpr int GetKeyLabel(int key) { return key & (kMaxDisparities - 1); }
constexpr int GetKeyDistance(int key) { return (GetKeyLabel(key) - key) / kMaxDisparities; }
static_assert((kMaxDisparities & (kMaxDisparities - 1)) == 0);

// Returns the label or kNoSeed in every lane. get_distance(label) is valid from `first_label` to `last_label`.
template <class GetDistance>
__device__ __forceinline__ int SelectSeed(int first_label, int last_label, const GetDistance& get_distance) {
  // At most one of a lane's labels is inside the peak, so its two best keys include its best key outside the peak.
  static_assert(2 * kSeedPeakRadius < kWarpSize);
  int best_key = MakeMatchKey(kMaxSeedDistance + kMinSeedMargin + 1, 0);
  int second_key = best_key;
#pragma unroll 4
  for (int label = first_label + threadIdx.x % kWarpSize; label <= last_label; label += kWarpSize) {
    const int key = MakeMatchKey(get_distance(label), label);
    second_key = max(second_key, min(best_key, key));
    best_key = max(best_key, key);
  }
  const int peak_key = ReduceWarpMax(best_key);
  const int peak_distance = GetKeyDistance(peak_key);
  const bool is_in_peak = Distance(GetKeyLabel(best_key), GetKeyLabel(peak_key)) <= kSeedPeakRadius;
  const bool is_ambiguous =
      __any_sync(kFullWarpMask, GetKeyDistance(is_in_peak ? second_key : best_key) < peak_distance + kMinSeedMargin);
  return peak_distance > kMaxSeedDistance || is_ambiguous ? kNoSeed : GetKeyLabel(peak_key);
}

__global__ void __launch_bounds__(kMaxBlockThreads)
    FindSeeds(DeviceView<uint16_t> gray_views, int min_disparity, int label_count, DeviceView<uint16_t> seeds) {
  const int top = blockIdx.y * kSeedStripHeight;
  const int first_column = blockIdx.x * kSeedsPerBlock;
  const int seed_count = min(kSeedsPerBlock, seeds.width - first_column);
  // The right-view column that label 0 selects for a seed of the segment.
  const auto get_right_x = [&](int index) { return (first_column + index) * kSeedWidth - min_disparity; };
  const int first_right_x = max(get_right_x(0) - (label_count - 1), 0);
  const int last_right_x = min(get_right_x(seed_count - 1), gray_views.width - 1) + kSeedColumnStep;

  auto& descriptors = GetSharedMemory<SegmentDescriptors>();
#pragma unroll 1
  for (int i = threadIdx.x; i < 2 * seed_count; i += blockDim.x) {
    const int x = (first_column + i / 2) * kSeedWidth + i % 2 * kSeedColumnStep;
    descriptors.left[i] = ComputeColumnDescriptor(gray_views.SelectView(0), x, top);
  }
#pragma unroll 1
  for (int x = first_right_x + threadIdx.x; x <= last_right_x; x += blockDim.x) {
    descriptors.right[x - first_right_x] = ComputeColumnDescriptor(gray_views.SelectView(1), x, top);
  }
  __syncthreads();

  for (int index = threadIdx.x / kWarpSize; index < seed_count; index += blockDim.x / kWarpSize) {
    const uint2 patch{descriptors.left[2 * index], descriptors.left[2 * index + 1]};
    const int right_x = get_right_x(index);
    const int seed =
        SelectSeed(max(right_x - (gray_views.width - 1), 0), min(right_x, label_count - 1), [&](int label) {
          const int i = right_x - label - first_right_x;
          return __popc(patch.x ^ descriptors.right[i]) + __popc(patch.y ^ descriptors.right[i + kSeedColumnStep]);
        });
    if (threadIdx.x % kWarpSize == 0) seeds.At(first_column + index, blockIdx.y) = seed;
  }
}

}  // namespace

void LaunchSeeds(const LaunchContext& context, const LevelPlan& level, DeviceView<uint16_t> gray_views,
                 DeviceView<uint16_t> seeds) {
  LaunchKernel(context, dim3(CeilDiv(seeds.width, kSeedsPerBlock), seeds.height), context.config.row_threads, FindSeeds,
               gray_views, level.min_disparity, level.label_count, seeds);
}

}  // namespace stereobp::cuda
