// Selects each tile's band of labels. A warp owns one tile: it builds the histogram of the coarser level's labels in
// shared memory, with one bin per label, and then its lanes rank the candidates for each slot. The labels
// around the tile's nearest seed replace the winners in their slots.
#include <climits>

#include "engine/backends/cuda/kernel_support.cuh"
#include "engine/core/seeds.h"

namespace stereobp::cuda {
namespace {

constexpr int kTilesPerBlock = 4;
constexpr int kHistogramWindowSide = kTileSide / 2 + 2 * kHistogramMargin;

struct TileHistograms {
  int bins[kTilesPerBlock][kMaxDisparities + 2 * kHistogramFilterRadius];
};

// Returns in every lane the highest label among the confirmed seeds in `window` that the coarser level missed, or -1.
__device__ __forceinline__ int FindNearestMissedLabel(const LevelPlan& level, DeviceView<uint16_t> seeds,
                                                      DeviceView<uint16_t> coarse_map, SeedWindow window) {
  const auto get_seed = [&](int column, int row) {
    const int seed = ReadClamped(seeds, column, row);
    return column >= 0 && row >= 0 && column < seeds.width && row < seeds.height ? seed : kNoSeed;
  };
  int nearest_label = -1;
  for (int i = threadIdx.x; i < SeedWindow::kWidth * SeedWindow::kHeight; i += kWarpSize) {
    const int column = window.left + i % SeedWindow::kWidth;
    const int row = window.top + i / SeedWindow::kWidth;
    const int label = get_seed(column, row);
    const int coarse_label = UpsampleLabel(ReadClamped(coarse_map, GetSeedCoarseX(column), GetSeedCoarseY(row)), level);
    if (label != kNoSeed && label > coarse_label + kMinSeedExcess && IsSeedConfirmed(column, row, label, get_seed)) {
      nearest_label = max(nearest_label, label);
    }
  }
  return ReduceWarpMax(nearest_label);
}

// Returns the label near `seed_label` that belongs in `slot`, or `label` if there is none.
__device__ __forceinline__ int ApplySeedToSlot(const LevelPlan& level, int seed_label, int slot, int label) {
  const int radius = GetSeedLabelRadius(level.slot_count);
  const int last_label = min(seed_label + radius, level.label_count - 1);
  const int slot_label = last_label - ((last_label - slot) & (level.slot_count - 1));
  return seed_label >= 0 && slot_label >= max(seed_label - radius, 0) ? slot_label : label;
}

__global__ void __launch_bounds__(kTilesPerBlock* kWarpSize)
    SelectBands(const __grid_constant__ LevelPlan level, DeviceView<uint16_t> coarse_map, DeviceView<uint16_t> seeds,
                DeviceView<uint16_t> bands) {
  const int lane = threadIdx.x;
  const int tile_x = blockIdx.x * kTilesPerBlock + threadIdx.y;
  const int tile_y = blockIdx.y;
  if (tile_x >= level.tile_column_count()) return;

  const int seed_label =
      level.uses_seeds ? FindNearestMissedLabel(level, seeds, coarse_map, GetSeedWindow(tile_x, tile_y)) : -1;

  auto& bins = GetSharedMemory<TileHistograms>().bins[threadIdx.y];
  for (int i = lane; i < level.label_count + 2 * kHistogramFilterRadius; i += kWarpSize) bins[i] = 0;
  __syncwarp();

  int min_label = level.label_count;
  int max_label = 0;
#pragma unroll
  for (int start = 0; start < kHistogramWindowSide * kHistogramWindowSide; start += kWarpSize) {
    const int cell_index = start + lane;
    const int x = tile_x * kTileSide / 2 - kHistogramMargin + cell_index % kHistogramWindowSide;
    const int y = tile_y * kTileSide / 2 - kHistogramMargin + cell_index / kHistogramWindowSide;
    // Every lane loads from clamped coordinates before the bounds test, so that all loads are in flight at once.
    const int cell = ReadClamped(coarse_map, x, y);
    if (cell_index >= kHistogramWindowSide * kHistogramWindowSide || x < 0 || y < 0 || x >= coarse_map.width ||
        y >= coarse_map.height) {
      continue;
    }
    const int label = UpsampleLabel(cell, level);
    atomicAdd(&bins[label + kHistogramFilterRadius], GetHistogramWeight(cell));
    min_label = min(min_label, label);
    max_label = max(max_label, label);
  }
  min_label = -ReduceWarpMax(-min_label);
  max_label = ReduceWarpMax(max_label);
  __syncwarp();

  // Labels that differ by a multiple of `period` compete for one slot, as do lanes that differ by a multiple of
  // slot_count.
  const int period = max(level.slot_count, kWarpSize);
  for (int start = lane; start < period; start += kWarpSize) {
    int best_rank = INT_MIN;
    int best_label = 0;
    const auto update_best = [&](int rank, int label) {
      if (rank <= best_rank) return;
      best_rank = rank;
      best_label = label;
    };
    for (int label = start; label < level.label_count; label += period) {
      update_best(
          ComputeLabelRank(ComputeLabelSupport(&bins[label + kHistogramFilterRadius]), label, min_label, max_label),
          label);
    }
    for (int xor_mask = level.slot_count; xor_mask < kWarpSize; xor_mask *= 2) {
      const int rank = __shfl_xor_sync(kFullWarpMask, best_rank, xor_mask);
      update_best(rank, __shfl_xor_sync(kFullWarpMask, best_label, xor_mask));
    }
    if (start < level.slot_count)
      bands.At(tile_x * level.slot_count + start, tile_y) = ApplySeedToSlot(level, seed_label, start, best_label);
  }
}

}  // namespace

void LaunchBands(const LaunchContext& context, const LevelPlan& level, DeviceView<uint16_t> coarse_map,
                 DeviceView<uint16_t> seeds, DeviceView<uint16_t> bands) {
  const dim3 grid(CeilDiv(level.tile_column_count(), kTilesPerBlock), level.tile_row_count());
  LaunchKernel(context, grid, dim3(kWarpSize, kTilesPerBlock), SelectBands, level, coarse_map, seeds, bands);
}

}  // namespace stereobp::cuda
