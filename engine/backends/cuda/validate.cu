// The correlation and periodicity tests; see core/evidence.h. One kernel per test writes a result for each window, and
// a third applies the results to the pixels. A "grid block" is a test's square of pixels, as opposed to a thread block.
#include "engine/backends/cuda/kernel_support.cuh"
#include "engine/core/evidence.h"

namespace stereobp::cuda {
namespace {

// A window's result. The correlation's has the narrow window's weight in its low byte.
constexpr int kWeightMask = 0xff;
constexpr int kNarrowWindowFailed = 0x100;
constexpr int kWideWindowFailed = 0x200;
constexpr int kWindowIsPeriodic = 1;
static_assert(kCorrelationOne <= kWeightMask);

// ---- Correlation

// CorrelationSums, which shared memory cannot hold because of its initializers, and the sum of both views' gradients.
struct GradientSums {
  int product;
  int energy;
  int total;

  [[nodiscard]] constexpr CorrelationSums GetCorrelationSums() const { return {product, energy}; }
};

// A thread block owns the windows that lie inside a tile of grid blocks, so adjacent tiles overlap.
struct CorrelationTile {
  static constexpr int kWidth = kWarpSize;
  static constexpr int kHeight = 2 * kCorrelationWindowHeight;
  static constexpr int kWindowColumnCount = CountWindows(kWidth, kWideWindowWidth);
  static constexpr int kWindowRowCount = CountWindows(kHeight, kCorrelationWindowHeight);

  GradientSums block_sums[kHeight][kWidth];
  GradientSums column_sums[kWindowRowCount][kWidth];  // Over kCorrelationWindowHeight rows.
};

__device__ __forceinline__ int ReadCorrelationGradient(DeviceView<uint16_t> gray, int x, int y) {
  const auto smooth_column = [&](int column) {
    return SmoothSobel(ReadClamped(gray, column, y - 1), ReadClamped(gray, column, y),
                       ReadClamped(gray, column, y + 1));
  };
  return ComputeCorrelationGradient(smooth_column(x - 1), smooth_column(x + 1));
}

// The sums of the grid block that contains column x and starts at row `top`. Lanes must have consecutive x.
__device__ __forceinline__ GradientSums SumGridBlock(DeviceView<uint16_t> gray_views, DeviceView<uint16_t> map,
                                                     int min_disparity, int x, int top) {
  GradientSums sums{};
  if (top >= map.height || x - static_cast<int>(threadIdx.x % kWarpSize) >= map.width) return sums;
#pragma unroll
  for (int dy = 0; dy < kCorrelationBlockSide; dy += 2) {
    // Every load precedes the bounds test, so that the loads of all rows are in flight at once.
    const int y = top + dy;
    const int right_x = Clamp(GetCorrespondingColumn(x, ReadClamped(map, x, y), min_disparity), 0, map.width - 1);
    const int left = ReadCorrelationGradient(gray_views.SelectView(0), x, y);
    const int right = ReadCorrelationGradient(gray_views.SelectView(1), right_x, y);
    const int is_inside = x < map.width && y < map.height ? 1 : 0;
    sums.product += is_inside * left * right;
    sums.energy += is_inside * (left * left + right * right);
    sums.total += is_inside * (left + right);
  }
  for (int xor_mask = 1; xor_mask < kCorrelationBlockSide; xor_mask *= 2) {
    sums.product += __shfl_xor_sync(kFullWarpMask, sums.product, xor_mask);
    sums.energy += __shfl_xor_sync(kFullWarpMask, sums.energy, xor_mask);
    sums.total += __shfl_xor_sync(kFullWarpMask, sums.total, xor_mask);
  }
  return sums;
}

// The sum of get_sums(i) for i from 0 to kCount - 1.
template <int kCount, class GetSums>
__device__ __forceinline__ GradientSums AccumulateSums(const GetSums& get_sums) {
  GradientSums result{};
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    const GradientSums sums = get_sums(i);
    result.product += sums.product;
    result.energy += sums.energy;
    result.total += sums.total;
  }
  return result;
}

__global__ void __launch_bounds__(kMaxBlockThreads)
    TestCorrelation(DeviceView<uint16_t> gray_views, DeviceView<uint16_t> map, int min_disparity, int min_correlation,
                    DeviceView<uint16_t> windows, DeviceView<int2> block_sums) {
  using Tile = CorrelationTile;
  constexpr int kSide = kCorrelationBlockSide;
  const int tile_left = blockIdx.x * Tile::kWindowColumnCount;
  const int tile_top = blockIdx.y * Tile::kWindowRowCount;
  auto& tile = GetSharedMemory<Tile>();

  // A thread owns one pixel column of a grid block. Sums outside the image are 0, which reduces a window to fit.
  for (int i = threadIdx.x; i < Tile::kHeight * Tile::kWidth * kSide; i += blockDim.x) {
    const int dx = i % (Tile::kWidth * kSide);
    const int row = i / (Tile::kWidth * kSide);
    const GradientSums sums =
        SumGridBlock(gray_views, map, min_disparity, tile_left * kSide + dx, (tile_top + row) * kSide);
    if (dx % kSide == 0) tile.block_sums[row][dx / kSide] = sums;
  }
  __syncthreads();

  // Where tiles overlap, the later one stores the sums.
  const int column = threadIdx.x % kWarpSize;
  const int owned_width = blockIdx.x + 1 < gridDim.x ? Tile::kWindowColumnCount : block_sums.width - tile_left;
  const int owned_height = blockIdx.y + 1 < gridDim.y ? Tile::kWindowRowCount : block_sums.height - tile_top;
  for (int row = threadIdx.x / kWarpSize; row < owned_height; row += blockDim.x / kWarpSize) {
    const GradientSums sums = tile.block_sums[row][column];
    if (column < owned_width) block_sums.At(tile_left + column, tile_top + row) = {sums.product, sums.energy};
  }

  // A warp owns a row of windows.
  const int window_x = tile_left + column;
  const int row_count = min(Tile::kWindowRowCount, windows.height - tile_top);
  for (int row = threadIdx.x / kWarpSize; row < row_count; row += blockDim.x / kWarpSize) {
    tile.column_sums[row][column] =
        AccumulateSums<kCorrelationWindowHeight>([&](int i) { return tile.block_sums[row + i][column]; });
    __syncwarp();
    if (column >= Tile::kWindowColumnCount || window_x >= windows.width) continue;
    const auto get_column_sums = [&](int i) { return tile.column_sums[row][column + i]; };
    const CorrelationSums narrow_sums = AccumulateSums<kNarrowWindowWidth>(get_column_sums).GetCorrelationSums();
    const GradientSums wide_sums = AccumulateSums<kWideWindowWidth>(get_column_sums);
    const bool wide_window_fails =
        window_x < CountWindows(CeilDiv(map.width, kSide), kWideWindowWidth) &&
        FailsWideWindowTest(wide_sums.GetCorrelationSums(), wide_sums.total, min_correlation);
    windows.At(window_x, tile_top + row) =
        ComputeCorrelationWeight(narrow_sums) | (wide_window_fails ? kWideWindowFailed : 0) |
        (FailsNarrowWindowTest(narrow_sums, min_correlation) ? kNarrowWindowFailed : 0);
  }
}

// ---- Periodicity

static_assert(kPeriodicitySamplesPerBlock == sizeof(uint32_t), "a grid block's gradients must fill one word");
static_assert(kMaxLag <= kWarpSize && kPeriodicityRowOffset % 2 == 0);

// A thread block owns a segment of one row of windows. Lane i evaluates the lag i + 1.
struct PeriodicitySegment {
  static constexpr int kWidth = 64;  // In grid blocks.
  static constexpr int kWindowCount = CountWindows(kWidth, kPeriodicityWindowWidth);
  static constexpr int kWordsPerRow = kWidth + kWarpSize / kPeriodicitySamplesPerBlock + 1;

  // One byte per gradient, with kMaxPeriodicityGradient added.
  uint32_t gradients[kPeriodicityWindowHeight][kWordsPerRow];
  // Sums over the rows.
  int magnitudes[kWidth];
  int differences[kWidth][kWarpSize];
};

// `gray_pairs` is the left view with two pixels per word, and `width` is its width in pixels.
__global__ void __launch_bounds__(kMaxBlockThreads)
    TestPeriodicity(DeviceView<uint32_t> gray_pairs, int width, int lag_count, DeviceView<uint16_t> windows) {
  using Segment = PeriodicitySegment;
  constexpr int kSamplesPerRow = Segment::kWordsPerRow * kPeriodicitySamplesPerBlock;
  const int first_window = blockIdx.x * Segment::kWindowCount;
  const int window_count = min(Segment::kWindowCount, windows.width - first_window);
  const int half_width = CeilDiv(width, 2);
  auto& segment = GetSharedMemory<Segment>();

  for (int i = threadIdx.x; i < kPeriodicityWindowHeight * kSamplesPerRow; i += blockDim.x) {
    const int x = first_window * kPeriodicitySamplesPerBlock + i % kSamplesPerRow;
    const int top = (blockIdx.y + i / kSamplesPerRow) * kPeriodicityBlockSide;
    const auto read_half_pixel = [&](int column) {
      return ReadDownsampledPixel(gray_pairs, width, Clamp(column, 0, half_width - 1),
                                  (top + kPeriodicityRowOffset) / 2);
    };
    const int gradient = x < half_width && top < gray_pairs.height ? ComputePeriodicityGradient(read_half_pixel, x) : 0;
    reinterpret_cast<uint8_t*>(segment.gradients)[i] = gradient + kMaxPeriodicityGradient;
  }
  __syncthreads();

  const int lane = threadIdx.x % kWarpSize;
  const int first_index = threadIdx.x / kWarpSize;
  const int warp_count = blockDim.x / kWarpSize;
  const int lag = lane + 1;
  for (int column = first_index; column < window_count + kPeriodicityWindowWidth - 1; column += warp_count) {
    int magnitude = 0;
    int difference = 0;
#pragma unroll
    for (const auto& words : segment.gradients) {
      const int lagged_column = column + lag / kPeriodicitySamplesPerBlock;
      magnitude += __vsadu4(words[column], kMaxPeriodicityGradient * 0x01010101U);
      difference += __vsadu4(words[column], __funnelshift_r(words[lagged_column], words[lagged_column + 1], 8 * lag));
    }
    if (lane == 0) segment.magnitudes[column] = magnitude;
    segment.differences[column][lane] = difference;
  }
  __syncthreads();

  for (int window = first_index; window < window_count; window += warp_count) {
    int magnitude = 0;
    int difference = 0;
#pragma unroll
    for (int i = 0; i < kPeriodicityWindowWidth; ++i) {
      magnitude += segment.magnitudes[window + i];
      difference += segment.differences[window + i][lane];
    }
    const uint32_t dissimilar_lags = __ballot_sync(kFullWarpMask, difference >= GetMinDissimilarDifference(magnitude));
    const uint32_t similar_lags =
        __ballot_sync(kFullWarpMask, lag <= kMaxLag && difference <= GetMaxSimilarDifference(magnitude));
    const bool is_periodic = IsTextured(magnitude) && IsPeriodic(dissimilar_lags, similar_lags, lag_count);
    if (lane == 0) windows.At(first_window + window, blockIdx.y) = is_periodic ? kWindowIsPeriodic : 0;
  }
}

// ---- Invalidation

// The windows around a warp whose lanes have 32 consecutive pixels of a row, starting at a multiple of 32. Each lane
// loads one column of windows, and the last lane's column starts at the warp's last grid block.
template <int kSide, int kWindowHeight>
class WindowNeighborhood {
 public:
  __device__ __forceinline__ WindowNeighborhood(DeviceView<uint16_t> windows, int x, int y) : lane_(x % kWarpSize) {
    const int window_x = (x - lane_) / kSide + lane_ - kFirstBlockLane;
    if (window_x < 0 || window_x >= windows.width) return;
#pragma unroll
    for (int i = 0; i < kWindowHeight; ++i) {
      // The first and last rows of windows contain every grid row that is clamped to them.
      flags_ |= ReadClamped(windows, window_x, y / kSide - i);
    }
  }

  // Whether a window that has `flag` and is kWindowWidth grid blocks wide covers this lane's pixel. A warp collective.
  template <int kWindowWidth>
  __device__ __forceinline__ bool IsCovered(int flag) const {
    static_assert(kWarpSize % kSide == 0 && kWindowWidth - 1 <= kFirstBlockLane);
    const uint32_t flagged_lanes = __ballot_sync(kFullWarpMask, flags_ & flag);
    return (flagged_lanes >> (kFirstBlockLane + lane_ / kSide - (kWindowWidth - 1)) & ((1U << kWindowWidth) - 1)) != 0;
  }

 private:
  static constexpr int kFirstBlockLane = kWarpSize - kWarpSize / kSide;

  int lane_;
  int flags_ = 0;  // The bitwise OR over the windows of this lane's column that contain row y.
};

// The sums that IsBlockConfirmed tests for grid block (x, y). Grid blocks outside `block_sums` count as 0.
__device__ __forceinline__ CorrelationSums SumConfirmationColumn(DeviceView<int2> block_sums, int x, int y) {
  const auto read_sums = [&](int i) {
    const int row = y - kConfirmationRadius + i;
    if (x >= block_sums.width || row < 0 || row >= block_sums.height) return GradientSums{};
    const int2 sums = block_sums.Read(x, row);
    return GradientSums{sums.x, sums.y, 0};
  };
  return AccumulateSums<2 * kConfirmationRadius + 1>(read_sums).GetCorrelationSums();
}

// A thread owns one pixel column of a correlation grid block.
__global__ void __launch_bounds__(kMaxBlockThreads)
    InvalidateCells(ValidationPlan validation, ValidationBuffers scratch, DeviceView<uint16_t> map,
                    DeviceView<uint32_t> decisions) {
  constexpr int kSide = kCorrelationBlockSide;
  static_assert(kPeriodicityBlockSide % kSide == 0);
  const int block_row_count = CeilDiv(map.height, kSide);
  ForEachPixel(CeilDiv(map.width, kWarpSize) * kWarpSize, block_row_count, [&](int x, int block_y) {
    const int top = block_y * kSide;
    bool is_invalid = false;
    int weight = 0;
    if (validation.min_correlation > 0) {
      weight = kWeightMask &
               scratch.correlation.Read(GetCenteredWindow(x / kSide, CeilDiv(map.width, kSide), kNarrowWindowWidth),
                                        GetCenteredWindow(block_y, block_row_count, kCorrelationWindowHeight));
      const WindowNeighborhood<kSide, kCorrelationWindowHeight> neighborhood(scratch.correlation, x, top);
      is_invalid |= neighborhood.IsCovered<kNarrowWindowWidth>(kNarrowWindowFailed);
      is_invalid |= neighborhood.IsCovered<kWideWindowWidth>(kWideWindowFailed);
      is_invalid = is_invalid && !IsBlockConfirmed(SumConfirmationColumn(scratch.block_sums, x / kSide, block_y));
    }
    if (validation.lag_count > 0) {
      const WindowNeighborhood<kPeriodicityBlockSide, kPeriodicityWindowHeight> neighborhood(scratch.periodicity, x,
                                                                                             top);
      is_invalid |= neighborhood.IsCovered<kPeriodicityWindowWidth + kPeriodicityExtension>(kWindowIsPeriodic);
    }
    if (x >= map.width) return;

    // All loads precede the stores, which could alias them.
    uint32_t column_decisions[kSide];
    int cells[kSide];
#pragma unroll
    for (int i = 0; i < kSide; ++i) {
      column_decisions[i] = decisions.At(x, min(top + i, map.height - 1));
      cells[i] = map.At(x, min(top + i, map.height - 1));
    }
#pragma unroll
    for (int i = 0; i < kSide; ++i) {
      if (top + i >= map.height) continue;
      uint32_t margin = column_decisions[i] >> kMarginBit;
      if (validation.min_correlation > 0) {
        margin = ApplyCorrelationWeight(margin, weight);
        decisions.At(x, top + i) = ReplaceMargin(column_decisions[i], margin);
      }
      if (is_invalid || ComputeConfidence(0, margin) < validation.min_confidence) {
        map.At(x, top + i) = cells[i] | kUnreliable;
      }
    }
  });
}

}  // namespace

void LaunchValidate(const LaunchContext& context, const FramePlan& plan, DeviceView<uint16_t> gray_views,
                    const ValidationBuffers& scratch, DeviceView<uint16_t> map, DeviceView<uint32_t> decisions) {
  const ValidationPlan& validation = plan.validation;
  // The tests have few thread blocks, so each has the maximum size.
  if (validation.min_correlation > 0) {
    const dim3 grid(CeilDiv(scratch.correlation.width, CorrelationTile::kWindowColumnCount),
                    CeilDiv(scratch.correlation.height, CorrelationTile::kWindowRowCount));
    LaunchKernel(context, grid, kMaxBlockThreads, TestCorrelation, gray_views, map, plan.levels[0].min_disparity,
                 validation.min_correlation, scratch.correlation, scratch.block_sums);
  }
  if (validation.lag_count > 0) {
    const dim3 grid(CeilDiv(scratch.periodicity.width, PeriodicitySegment::kWindowCount), scratch.periodicity.height);
    LaunchKernel(context, grid, kMaxBlockThreads, TestPeriodicity, GetPaddedWordView(gray_views.SelectView(0)),
                 map.width, validation.lag_count, scratch.periodicity);
  }
  LaunchContext single_row_context = context;
  single_row_context.config.rows_per_thread = 1;  // A row of grid blocks already has several pixels per thread.
  LaunchOverPixels(single_row_context, map.width, CeilDiv(map.height, kCorrelationBlockSide), 1, InvalidateCells,
                   validation, scratch, map, decisions);
}

}  // namespace stereobp::cuda
