#include "engine/planes/superpixels.h"

#include <algorithm>

#include "engine/core/scalar_arithmetic.h"
#include "engine/planes/plane_fit.h"

namespace stereobp::planes {
namespace {

constexpr int kAssignmentCount = 3;  // The number of k-means assignment steps.

float ComputeSampleWeight(int confidence) {
  constexpr float kHoleWeight = 0.15F;
  constexpr float kMinWeight = 0.15F;
  constexpr float kConfidenceScale = 60;
  return confidence == 0 ? kHoleWeight : Min(kMinWeight + static_cast<float>(confidence) / kConfidenceScale, 1.0F);
}

// Samples are taken from the pixels whose coordinates are multiples of this stride.
int GetSampleStride(const SuperpixelGrid& grid) { return Max((grid.cell_size + 5) / 8, 1); }

// Makes the grid cell (column, row) a superpixel with the color and the disparity of its center pixel.
void InitializeSuperpixel(const PixelData& pixels, int column, int row, Superpixels& superpixels) {
  const int cell_size = superpixels.grid.cell_size;
  const int index = row * superpixels.grid.column_count + column;
  const int left = column * cell_size;
  const int top = row * cell_size;
  const int width = Min(cell_size, pixels.width - left);
  const int height = Min(cell_size, pixels.height - top);
  for (int y = top; y < top + height; ++y) std::fill_n(&superpixels.labels[pixels.GetIndex(left, y)], width, index);
  const int center_x = left + width / 2;
  const int center_y = top + height / 2;
  const size_t center_index = pixels.GetIndex(center_x, center_y);
  Superpixel& superpixel = superpixels.items[index];
  superpixel.center_x = center_x;
  superpixel.center_y = center_y;
  for (int c = 0; c < 3; ++c) superpixel.color[c] = pixels.color[c][center_index];
  superpixel.segment = pixels.segments.empty() ? 0 : pixels.segments[center_index];
  superpixel.plane = {.offset = pixels.disparity[center_index]};
}

// The k-means update step: resamples superpixel `index` and recomputes its color, center and plane.
void UpdateSuperpixel(const Kernels& kernels, const PixelData& pixels, int index, int iteration,
                      Superpixels& superpixels) {
  const SuperpixelGrid& grid = superpixels.grid;
  const int cell_size = grid.cell_size;
  const int stride = GetSampleStride(grid);
  const auto get_window_begin = [&](int cell) { return CeilDiv(Max((cell - 1) * cell_size, 0), stride) * stride; };
  const int column = index % grid.column_count;
  const int row = index / grid.column_count;
  struct Position {
    uint16_t x;
    uint16_t y;
  };
  // A cell has at most 10 sample positions per axis, so the window of 3x3 cells has at most 31.
  Position positions[32 * 32];
  int position_count = 0;
  for (int y = get_window_begin(row); y < Min((row + 2) * cell_size, pixels.height); y += stride) {
    const uint16_t* const labels = &superpixels.labels[pixels.GetIndex(0, y)];
    for (int x = get_window_begin(column), end = Min((column + 2) * cell_size, pixels.width); x < end; x += stride) {
      positions[position_count] = {static_cast<uint16_t>(x), static_cast<uint16_t>(y)};
      position_count += labels[x] == index ? 1 : 0;
    }
  }

  Superpixel& superpixel = superpixels.items[index];
  Samples& samples = superpixel.samples;
  samples.count = Min(position_count, Samples::kCapacity);
  samples.reliable_count = 0;
  std::ranges::fill(samples.weight, 0);
  if (position_count == 0) return;
  samples.pixels_per_sample = static_cast<float>(position_count * stride * stride) / static_cast<float>(samples.count);
  int sums[5] = {};  // The three color channels, x and y.
  for (int i = 0, unreliable_begin = samples.count; i < samples.count; ++i) {
    const auto [x, y] = positions[position_count == samples.count ? i : i * position_count / Samples::kCapacity];
    const size_t pixel_index = pixels.GetIndex(x, y);
    const int confidence = pixels.confidence[pixel_index];
    const int sample_index = confidence > 0 ? samples.reliable_count++ : --unreliable_begin;
    samples.x[sample_index] = x;
    samples.y[sample_index] = y;
    samples.disparity[sample_index] = pixels.disparity[pixel_index];
    samples.weight[sample_index] = ComputeSampleWeight(confidence);
    samples.census[sample_index] = pixels.census[0][pixel_index];
    for (int c = 0; c < 3; ++c) sums[c] += pixels.color[c][pixel_index];
    sums[3] += x;
    sums[4] += y;
  }
  const auto compute_mean = [&](int sum) { return static_cast<float>(sum) / static_cast<float>(samples.count); };
  for (int c = 0; c < 3; ++c) superpixel.color[c] = compute_mean(sums[c]);
  superpixel.center_x = compute_mean(sums[3]);
  superpixel.center_y = compute_mean(sums[4]);
  Random random(0, iteration, index);
  superpixel.plane =
      FitPlaneRobustly(kernels, samples, superpixel.plane, superpixel.center_x, superpixel.center_y, random);
}

}  // namespace

SuperpixelGrid::SuperpixelGrid(int width, int height, int min_cell_size) : cell_size(min_cell_size - 1) {
  do {
    ++cell_size;
    column_count = CeilDiv(width, cell_size);
    row_count = CeilDiv(height, cell_size);
  } while (GetCellCount() > kMaxCellCount);
}

void ComputeSuperpixels(const PixelData& pixels, int min_cell_size, const HostContext& context,
                        Superpixels& superpixels) {
  const Kernels& kernels = GetKernels(context.simd_target);
  superpixels.grid = SuperpixelGrid(pixels.width, pixels.height, min_cell_size);
  const SuperpixelGrid& grid = superpixels.grid;
  superpixels.items.resize(grid.GetCellCount());
  superpixels.labels.resize(pixels.pixel_count());
  context.region.Run(grid.row_count, [&](int row, int /*thread*/) {
    for (int column = 0; column < grid.column_count; ++column) InitializeSuperpixel(pixels, column, row, superpixels);
  });
  for (int iteration = 0; iteration <= kAssignmentCount; ++iteration) {
    if (iteration > 0) {
      // Before the last iteration, only the rows that are sampled need labels.
      const int stride = iteration < kAssignmentCount ? GetSampleStride(grid) : 1;
      context.region.Run(CeilDiv(pixels.height, stride), [&](int task, int /*thread*/) {
        kernels.assign_superpixel_row(pixels, task * stride, superpixels);
      });
    }
    context.region.Run(grid.row_count, [&](int row, int /*thread*/) {
      for (int column = 0; column < grid.column_count; ++column) {
        UpdateSuperpixel(kernels, pixels, row * grid.column_count + column, iteration, superpixels);
      }
    });
  }
}

}  // namespace stereobp::planes
