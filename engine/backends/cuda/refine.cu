// The refinement stages other than the speckle filter, and the output conversion. A map holds one 16-bit cell per pixel
// (see core/pixel_arithmetic.h); each kernel states what a thread or block owns.
#include <limits>
#include <type_traits>

#include "engine/backends/cuda/kernel_support.cuh"

namespace stereobp::cuda {
namespace {

__global__ void __launch_bounds__(kMaxBlockThreads)
    ExtractMap(DeviceView<uint32_t> decisions, DeviceView<uint16_t> map) {
  ForEachPixel(map.width, map.height,
               [&](int x, int y) { map.At(x, y) = static_cast<uint16_t>(decisions.Read(x, y)); });
}

constexpr int kSegmentWidth = 4096;

struct BestMatches {
  unsigned keys[kSegmentWidth];  // Per right-view column: the belief in the high half, the cell value in the low half.
};

// A block owns a segment of one row of the right view, and the left pixels that correspond to it. The first and last
// segments also own the left pixels that map outside the row. Most images have one segment per row.
__global__ void __launch_bounds__(kMaxBlockThreads)
    CheckLeftRight(const __grid_constant__ LevelPlan level, DeviceView<uint32_t> decisions, DeviceView<uint16_t> map) {
  const int y = blockIdx.y;
  const int first = blockIdx.x * kSegmentWidth;
  const int end = min(first + kSegmentWidth, level.width);
  const int first_x = first == 0 ? 0 : max(first + level.min_disparity, 0);
  const int end_x = end == level.width ? end : min(end + level.min_disparity + level.label_count, level.width);
  const auto for_each_own_pixel = [&](const auto& visit) {
#pragma unroll 2
    for (int x = first_x + threadIdx.x; x < end_x; x += blockDim.x) {
      const uint32_t decision = decisions.Read(x, y);
      const int right_x = GetCorrespondingColumn(x, decision & 0xffff, level.min_disparity);
      const int clamped_x = Clamp(right_x, 0, level.width - 1);
      if (clamped_x >= first && clamped_x < end) visit(x, decision, clamped_x == right_x, clamped_x - first);
    }
  };

  auto& best_matches = GetSharedMemory<BestMatches>().keys;
  for (int i = threadIdx.x; i < end - first; i += blockDim.x) best_matches[i] = ~0U;
  __syncthreads();
  for_each_own_pixel([&](int /*x*/, uint32_t decision, bool is_in_view, int segment_index) {
    if (is_in_view) atomicMin(&best_matches[segment_index], decision & (0xff << kBestBit | kValueMask));
  });
  __syncthreads();
  for_each_own_pixel([&](int x, uint32_t decision, bool is_in_view, int segment_index) {
    const bool is_consistent = is_in_view && Distance(best_matches[segment_index] & kValueMask,
                                                      decision & kValueMask) <= level.left_right_tolerance;
    map.At(x, y) = static_cast<uint16_t>(decision | (is_consistent ? 0 : kUnreliable));
  });
}

// One bit per cell of a row, set if the cell is reliable. A second level of bits summarizes the words, so that a search
// takes a few steps for any hole width.
struct ReliabilityBitmap {
  static constexpr int kWordCount = kMaxImageSide / kWarpSize;
  static constexpr int kSummaryWordCount = kWordCount / kWarpSize;

  // Returns the nearest reliable column before or after x, or -1 if there is none.
  template <bool kAfter>
  __device__ __forceinline__ int FindNearest(unsigned x) const {
    const auto mask_beyond = [](uint32_t word, unsigned bit) { return word & (kAfter ? ~1U << bit : ~(~0U << bit)); };
    const auto find_nearest_bit = [](uint32_t word) { return kAfter ? __ffs(word) - 1 : 31 - __clz(word); };
    unsigned word = x / 32;
    uint32_t cells = mask_beyond(words[word], x % 32);
    if (cells == 0) {
      unsigned index = word / 32;
      uint32_t nonzero_words = mask_beyond(summary[index], word % 32);
      while (nonzero_words == 0) {
        index = kAfter ? index + 1 : index - 1;
        if (index >= kSummaryWordCount) return -1;
        nonzero_words = summary[index];
      }
      word = index * 32 + find_nearest_bit(nonzero_words);
      cells = words[word];
    }
    return word * 32 + find_nearest_bit(cells);
  }

  uint32_t summary[kSummaryWordCount];  // Bit i is set if words[i] is nonzero.
  uint32_t words[kWordCount];
};

// A block owns one row, and a thread every blockDim.x-th cell. Reliable cells never change, so it works in place.
__global__ void __launch_bounds__(kMaxBlockThreads) FillHoles(DeviceView<uint16_t> map) {
  const int y = blockIdx.x;
  const int lane = threadIdx.x % kWarpSize;
  auto& reliable = GetSharedMemory<ReliabilityBitmap>();
  if (threadIdx.x < ReliabilityBitmap::kSummaryWordCount) reliable.summary[threadIdx.x] = 0;
  __syncthreads();
  for (int x = threadIdx.x; x - lane < map.width; x += blockDim.x) {
    const uint32_t word = __ballot_sync(kFullWarpMask, x < map.width && IsReliable(map.At(x, y)));
    if (lane != 0) continue;
    reliable.words[x / 32] = word;
    if (word != 0) atomicOr(&reliable.summary[x / 1024], 1U << x / 32 % 32);
  }
  __syncthreads();
  for (int x = threadIdx.x; x < map.width; x += blockDim.x) {
    if ((reliable.words[x / 32] >> lane & 1) != 0) continue;
    const int before = reliable.FindNearest<false>(x);
    const int after = reliable.FindNearest<true>(x);
    if (before < 0 && after < 0) return;
    const int left = map.At(before < 0 ? after : before, y);
    const int right = map.At(after < 0 ? before : after, y);
    map.At(x, y) = kUnreliable | (x - before - 1 < CountOccludedPixels(left, right) ? left : max(left, right));
  }
}

// A thread owns one pixel, and reads its taps through the read-only cache.
template <bool kGuided>
__global__ void __launch_bounds__(kMaxBlockThreads) ApplyMedian(DeviceView<uint16_t> guide, DeviceView<uint16_t> map,
                                                                int stride, int contrast, DeviceView<uint16_t> result) {
  ForEachPixel(map.width, map.height, [&](int x, int y) {
    const int center = map.Read(x, y);
    const int center_gray = kGuided ? guide.Read(x, y) : 0;
    const auto read_tap = [&](int dx, int dy) {
      const int tap_x = dx < 0 ? max(x - stride, 0) : min(x + dx * stride, map.width - 1);
      const int tap_y = dy < 0 ? max(y - stride, 0) : min(y + dy * stride, map.height - 1);
      const int cell = map.Read(tap_x, tap_y);
      const bool is_similar = !kGuided || static_cast<int>(__sad(guide.Read(tap_x, tap_y), center_gray, 0)) <= contrast;
      return (is_similar ? cell : center) & kValueMask;
    };
    const int median = MedianOfNine(SortThree(read_tap(-1, -1), read_tap(0, -1), read_tap(1, -1)),
                                    SortThree(read_tap(-1, 0), center & kValueMask, read_tap(1, 0)),
                                    SortThree(read_tap(-1, 1), read_tap(0, 1), read_tap(1, 1)));
    result.At(x, y) = median | (center & kUnreliable);
  });
}

// A thread owns a pixel. T is int16_t or float.
template <class T>
__global__ void __launch_bounds__(kMaxBlockThreads)
    WriteOutput(DeviceView<uint16_t> map, DeviceView<uint32_t> decisions, int disparity_offset, bool fill_holes,
                T unknown_value, DeviceView<T> disparity, DeviceView<uint8_t> confidence) {
  ForEachPixel(map.width, map.height, [&](int x, int y) {
    const int cell = map.Read(x, y);
    T value = (cell & kValueMask) + disparity_offset;
    if constexpr (std::is_floating_point_v<T>) value /= kDisparityScale;
    disparity.At(x, y) = fill_holes || IsReliable(cell) ? value : unknown_value;
    if (confidence.height > 0) confidence.At(x, y) = ComputeConfidence(cell, decisions.Read(x, y) >> kMarginBit);
  });
}

}  // namespace

void LaunchExtractMap(const LaunchContext& context, DeviceView<uint32_t> decisions, DeviceView<uint16_t> map) {
  LaunchOverPixels(context, map.width, map.height, 1, ExtractMap, decisions, map);
}

void LaunchLeftRightCheck(const LaunchContext& context, const LevelPlan& level, DeviceView<uint32_t> decisions,
                          DeviceView<uint16_t> map) {
  const dim3 grid(CeilDiv(level.width, kSegmentWidth), level.height);
  LaunchKernel(context, grid, context.config.row_threads, CheckLeftRight, level, decisions, map);
}

void LaunchFill(const LaunchContext& context, DeviceView<uint16_t> map) {
  LaunchKernel(context, map.height, context.config.row_threads, FillHoles, map);
}

void LaunchMedian(const LaunchContext& context, const LevelPlan& level, int stride, DeviceView<uint16_t> guide,
                  DeviceView<uint16_t> map, DeviceView<uint16_t> result) {
  LaunchOverPixels(context, level.width, level.height, 1, stride > 1 ? ApplyMedian<true> : ApplyMedian<false>, guide,
                   map, stride, level.median_contrast, result);
}

void LaunchOutput(const LaunchContext& context, const LevelPlan& level, bool fill_holes, DeviceView<uint16_t> map,
                  DeviceView<uint32_t> decisions, const OutputBuffers& outputs) {
  const auto launch = [&](auto unknown_value) {
    using T = decltype(unknown_value);
    LaunchOverPixels(context, level.width, level.height, 1, WriteOutput<T>, map, decisions,
                     level.min_disparity * kDisparityScale, fill_holes, unknown_value,
                     outputs.disparity.ReinterpretAs<T>(), outputs.confidence);
  };
  if (outputs.disparity_format == PixelFormat::kFixed16) {
    launch(kUnknownFixed16);
  } else {
    launch(std::numeric_limits<float>::quiet_NaN());
  }
}

}  // namespace stereobp::cuda
