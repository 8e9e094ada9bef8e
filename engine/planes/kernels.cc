// Highway compiles this file once per instruction set. The loops are scalar code that the compiler vectorizes;
// `#pragma GCC unroll 1` keeps it from unrolling a loop over lanes before it does so.
#include "engine/planes/kernels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "engine/core/scalar_arithmetic.h"
#include "engine/planes/boundaries.h"
#include "engine/planes/energy.h"
#include "engine/planes/partial_sums.h"
#include "engine/planes/particles.h"
#include "engine/planes/plane_fit.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/planes/kernels.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stereobp::planes::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

// Pixel features. A lane owns a column.

void ComputeCensusRow(const uint8_t* __restrict grayscale, int width, int height, int y, uint32_t* __restrict census) {
  const uint8_t* rows[5];
  for (int i = 0; i < 5; ++i) rows[i] = grayscale + static_cast<size_t>(Clamp(y + i - 2, 0, height - 1)) * width;
  const auto compute_pixel = [&](int x, auto map_column) {
    uint8_t bytes[3] = {};
#pragma GCC unroll 24
    for (int bit = 0; bit < 24; ++bit) {
      const int tap = bit < 12 ? bit : bit + 1;
      bytes[bit / 8] |= rows[tap / 5][map_column(x + tap % 5 - 2)] > rows[2][x] ? 1 << bit % 8 : 0;
    }
    census[x] = bytes[0] | bytes[1] << 8 | bytes[2] << 16;
  };
  for (int x = 2; x < width - 2; ++x) compute_pixel(x, [](int column) { return column; });
  for (const int x : {0, 1, width - 2, width - 1}) {
    compute_pixel(Clamp(x, 0, width - 1), [&](int column) { return Clamp(column, 0, width - 1); });
  }
}

void ExtractChannel(const uint8_t* __restrict pixels, int width, uint8_t* __restrict channel) {
  for (int x = 0; x < width; ++x) channel[x] = pixels[3 * x];
}

// Plane fitting. Samples is a structure of arrays, and a lane owns every kLaneCount-th sample. The last block reads
// past Samples::count, where the weights are 0.

static_assert(Samples::kCapacity % kLaneCount == 0);

float SumTruncatedResiduals(const Samples& samples, const Plane& plane, float truncation_px) {
  float sums[kLaneCount] = {};
  for (int first = 0; first < samples.count; first += kLaneCount) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kLaneCount; ++lane) {
      const int i = first + lane;
      const float residual = plane.GetDisparity(samples.x[i], samples.y[i]) - samples.disparity[i];
      sums[lane] += samples.weight[i] * Min(std::abs(residual), truncation_px);
    }
  }
  return ReduceSum(sums);
}

void AccumulateMoments(const Samples& samples, float tolerance_px, FitMoments& moments) {
  constexpr int kSumCount = FitMoments::kSumCount;
  float sums[kSumCount][kLaneCount] = {};
  for (int first = 0; first < samples.count; first += kLaneCount) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kLaneCount; ++lane) {
      const int i = first + lane;
      const float residual = samples.disparity[i] - moments.initial_plane.GetDisparity(samples.x[i], samples.y[i]);
      const float weight = samples.weight[i] * Max(tolerance_px - std::abs(residual), 0.0F);
      const float x = samples.x[i] - moments.origin_x;
      const float y = samples.y[i] - moments.origin_y;
      const float terms[kSumCount] = {1, x, y, x * x, x * y, y * y, residual, x * residual, y * residual};
#pragma GCC unroll 9
      for (int term = 0; term < kSumCount; ++term) sums[term][lane] += weight * terms[term];
    }
  }
  for (int term = 0; term < kSumCount; ++term) moments.sums[term] += ReduceSum(sums[term]);
}

// Superpixel assignment. A row is processed in chunks that are converted to 32-bit arrays, and a lane owns a column.
//
// The distance from a pixel to a superpixel is the sum of the squared color difference, kPositionWeight times the
// squared distance from the center in units of the cell size, and kDisparityWeight times the squared, truncated
// residual from the superpixel's plane.

constexpr float kPositionWeight = 500;
constexpr float kDisparityWeight = 1500;
constexpr float kMaxAssignmentResidualPx = 3;
constexpr float kSegmentMismatchPenalty = 1e6;  // Exceeds the maximum sum of the other terms.

struct RowChunk {
  static constexpr int kMaxWidth = 512;
  static constexpr int kPaddedWidth = kMaxWidth + kLaneCount;  // A block of lanes may start at any column.

  int left = 0;
  int y = 0;
  float color[3][kPaddedWidth];
  float disparity[kPaddedWidth];
  float disparity_weight[kPaddedWidth];
  int32_t segment[kPaddedWidth];
  // The nearest superpixel so far.
  float min_distance[kPaddedWidth];
  int32_t label[kPaddedWidth];
};

// Assigns the pixels [begin, end) of `chunk` to superpixel `index` if it is nearer than their current superpixel.
[[gnu::always_inline]] inline void UpdateNearestSuperpixel(const Superpixel& superpixel, int index, int begin, int end,
                                                           float position_weight, RowChunk& chunk) {
  const auto y = static_cast<float>(chunk.y);
  const float center_x = superpixel.center_x;
  const float dy = y - superpixel.center_y;
  const Plane plane = superpixel.plane;
  const float color[3] = {superpixel.color[0], superpixel.color[1], superpixel.color[2]};
  const int32_t segment = superpixel.segment;
  const int left = chunk.left;
  for (int first = begin; first < end; first += kLaneCount) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kLaneCount; ++lane) {
      const int i = first + lane;
      const auto x = static_cast<float>(left + i);
      const float residual = Min(std::abs(plane.GetDisparity(x, y) - chunk.disparity[i]), kMaxAssignmentResidualPx);
      float distance = position_weight * ((x - center_x) * (x - center_x) + dy * dy) +
                       chunk.disparity_weight[i] * residual * residual;
#pragma GCC unroll 3
      for (int c = 0; c < 3; ++c) distance += (chunk.color[c][i] - color[c]) * (chunk.color[c][i] - color[c]);
      distance += chunk.segment[i] == segment ? 0 : kSegmentMismatchPenalty;
      const int32_t nearer_mask = -static_cast<int32_t>((distance < chunk.min_distance[i]) & (i < end));
      chunk.min_distance[i] = std::bit_cast<float>((std::bit_cast<int32_t>(distance) & nearer_mask) |
                                                   (std::bit_cast<int32_t>(chunk.min_distance[i]) & ~nearer_mask));
      chunk.label[i] = (index & nearer_mask) | (chunk.label[i] & ~nearer_mask);
    }
  }
}

void AssignSuperpixelRow(const PixelData& pixels, int y, Superpixels& superpixels) {
  const SuperpixelGrid& grid = superpixels.grid;
  const int cell_size = grid.cell_size;
  const float position_weight = kPositionWeight / static_cast<float>(cell_size * cell_size);
  RowChunk chunk{};
  chunk.y = y;
  for (int left = 0; left < pixels.width; left += RowChunk::kMaxWidth) {
    const int width = Min(RowChunk::kMaxWidth, pixels.width - left);
    const size_t offset = pixels.GetIndex(left, y);
    chunk.left = left;
    for (int c = 0; c < 3; ++c) std::copy_n(&pixels.color[c][offset], width, chunk.color[c]);
    std::copy_n(&pixels.disparity[offset], width, chunk.disparity);
    std::copy_n(&superpixels.labels[offset], width, chunk.label);
    if (!pixels.segments.empty()) std::copy_n(&pixels.segments[offset], width, chunk.segment);
    std::fill_n(chunk.min_distance, width, std::numeric_limits<float>::max());
    const uint8_t* const confidence = &pixels.confidence[offset];
    for (int i = 0; i < width; ++i)
      chunk.disparity_weight[i] = static_cast<float>(confidence[i] > 0) * kDisparityWeight;

    const int last_row = Min(y / cell_size + 1, grid.row_count - 1);
    const int last_column = Min((left + width) / cell_size + 1, grid.column_count - 1);
    for (int row = Max(y / cell_size - 1, 0); row <= last_row; ++row) {
      for (int column = Max(left / cell_size - 1, 0); column <= last_column; ++column) {
        const int index = row * grid.column_count + column;
        const Superpixel& superpixel = superpixels.items[index];
        if (std::abs(static_cast<float>(y) - superpixel.center_y) > static_cast<float>(cell_size)) continue;
        const int center = static_cast<int>(superpixel.center_x);
        const int begin = std::max({center - cell_size + 1, (column - 1) * cell_size, left});
        const int end = std::min({center + cell_size + 1, (column + 2) * cell_size, left + width});
        UpdateNearestSuperpixel(superpixel, index, begin - left, end - left, position_weight, chunk);
      }
    }
    std::copy_n(chunk.label, width, &superpixels.labels[offset]);
  }
}

// Energy terms. A lane owns a sample in the data term, and a particle of the second superpixel in the smoothness term.

float ComputeDataCost(const PixelData& pixels, const Params& params, const Samples& samples, const Plane& plane) {
  // The corresponding position in the right view is between two pixels, whose costs are interpolated in fixed point.
  constexpr int kSubpixelSteps = 16;
  const int width = pixels.width;
  const auto max_x = static_cast<float>(width - 1);
  int32_t right_indices[Samples::kCapacity];
  int32_t fractions[Samples::kCapacity];
  for (int i = 0; i < Samples::kCapacity; ++i) {
    const float right_x = Min(Max(samples.x[i] - plane.GetDisparity(samples.x[i], samples.y[i]), 0.0F), max_x);
    const auto fixed_x = (static_cast<int32_t>(right_x * 2 * kSubpixelSteps) + 1) / 2;
    right_indices[i] = static_cast<int32_t>(samples.y[i]) * width + fixed_x / kSubpixelSteps;
    fractions[i] = fixed_x & (kSubpixelSteps - 1);
  }
  const uint32_t* const right_census = pixels.census[1].data();
  int census_cost = 0;
  for (int i = 0; i < samples.count; ++i) {
    const int cost = std::popcount(samples.census[i] ^ right_census[right_indices[i]]);
    const int next_cost = std::popcount(samples.census[i] ^ right_census[right_indices[i] + 1]);
    census_cost += Min(cost * kSubpixelSteps + (next_cost - cost) * fractions[i], kMaxCensusDistance * kSubpixelSteps);
  }
  return samples.pixels_per_sample *
         (SumTruncatedResiduals(samples, plane, kMaxDataResidualPx) +
          static_cast<float>(params.plane_photo_weight) * static_cast<float>(census_cost) / kSubpixelSteps);
}

void ComputeSmoothnessCosts(const Params& params, const Boundary& boundary, const Particles& first,
                            const Particles& second, std::span<float> costs) {
  constexpr float kMinWeight = 0.3F;
  constexpr float kEdgeContrast = 20;  // The contrast that halves the contrast-dependent part of the weight.
  const Boundary b = boundary;         // A local copy, which stores to `costs` cannot alias.
  const float weight = b.length * (kMinWeight + kEdgeContrast / (kEdgeContrast + b.contrast));
  const float truncation = params.plane_smoothness_cap * (1 - params.plane_occlusion_relief * b.occlusion_fraction);
  const float boundary_weight = params.plane_boundary_weight;
  const float normal_weight = params.plane_normal_weight;
  for (int i = 0; i < first.count; ++i) {
    const Plane plane = first[i];
    float row[Particles::kCapacity];
#pragma GCC unroll 1
    for (int j = 0; j < Particles::kCapacity; ++j) {
      const float dx = plane.slope_x - second.slope_x[j];
      const float dy = plane.slope_y - second.slope_y[j];
      const float mean_difference = plane.GetDisparity(b.mean_x, b.mean_y) - second[j].GetDisparity(b.mean_x, b.mean_y);
      const float mean_square = mean_difference * mean_difference + dx * dx * b.covariance_xx +
                                2 * dx * dy * b.covariance_xy + dy * dy * b.covariance_yy;
      const float rms_difference = std::sqrt(Max(mean_square, 0.0F));
      row[j] =
          weight * Min(boundary_weight * rms_difference + normal_weight * (std::abs(dx) + std::abs(dy)), truncation);
    }
    std::copy_n(row, second.count, &costs[i * second.count]);
  }
}

constexpr Kernels kKernels = {
    .compute_census_row = ComputeCensusRow,
    .extract_channel = ExtractChannel,
    .sum_truncated_residuals = SumTruncatedResiduals,
    .accumulate_moments = AccumulateMoments,
    .assign_superpixel_row = AssignSuperpixelRow,
    .compute_data_cost = ComputeDataCost,
    .compute_smoothness_costs = ComputeSmoothnessCosts,
};

}  // namespace
}  // namespace stereobp::planes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stereobp::planes {

const Kernels& GetKernels(SimdTarget target) { return STEREOBP_SIMD_DISPATCH(kKernels, target); }

}  // namespace stereobp::planes
#endif
