// The inner loops are written so that the compiler vectorizes them.
#include "engine/preprocess/patches.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "engine/core/scalar_arithmetic.h"

namespace stereobp::preprocess {
namespace {

constexpr int kPatchPixelCount = kPatchWidth * kPatchHeight;
constexpr float kMinTexture = 1;

// A packed copy of the patch whose top-left pixel is (x, y).
struct PatchPixels {
  PatchPixels(const ImageView& image, int x, int y) {
    for (int row = 0; row < kPatchHeight; ++row) {
      std::memcpy(&data[row * kPatchWidth], GetRow(image, y + row) + x, kPatchWidth);
    }
  }

  alignas(16) uint8_t data[kPatchPixelCount];
};

// Whether the patch at (x, y) and a one-pixel border around it are inside the image.
bool ContainsPatch(const ImageView& image, int x, int y) {
  return x >= 1 && y >= 1 && x + kPatchWidth < image.width && y + kPatchHeight < image.height;
}

// Returns the smaller eigenvalue of the patch's mean structure tensor.
float ComputeTexture(const ImageView& image, int x, int y) {
  const PatchPixels left(image, x - 1, y);
  const PatchPixels right(image, x + 1, y);
  const PatchPixels above(image, x, y - 1);
  const PatchPixels below(image, x, y + 1);
  int xx = 0;
  int xy = 0;
  int yy = 0;
  for (int i = 0; i < kPatchPixelCount; ++i) {
    const int16_t dx = right.data[i] - left.data[i];
    const int16_t dy = below.data[i] - above.data[i];
    xx += dx * dx;
    xy += dx * dy;
    yy += dy * dy;
  }
  const double eigenvalue_gap = std::sqrt((xx - yy) * 1.0 * (xx - yy) + 4.0 * xy * xy);
  return static_cast<float>((xx + yy - eigenvalue_gap) / (8 * kPatchPixelCount));
}

struct Moments {
  int sum = 0;
  int square_sum = 0;
  int product_sum = 0;

  // The sum of squared deviations from the mean.
  [[nodiscard]] double ComputeScatter() const { return square_sum - sum * 1.0 * sum / kPatchPixelCount; }
};

// Returns the sums of `candidate`, of its squares, and of its products with `reference`.
Moments ComputeMoments(const PatchPixels& reference, const PatchPixels& candidate) {
  int sum = 0;
  int square_sum = 0;
  int product_sum = 0;
  for (int i = 0; i < kPatchPixelCount; ++i) {
    const int16_t value = candidate.data[i];
    sum += value;
    square_sum += value * value;
    product_sum += value * static_cast<int16_t>(reference.data[i]);
  }
  return {sum, square_sum, product_sum};
}

// Writes horizontal gradients, offset to be nonnegative. They are clamped, so that exposure has little effect and no
// single edge dominates a patch.
void ComputeGradients(const uint8_t* __restrict row, int count, uint8_t* __restrict gradients) {
  constexpr int kMaxGradient = 6;
  for (int x = 0; x < count; ++x) {
    gradients[x] = kMaxGradient + Clamp(row[x + 1] - row[x - 1], -kMaxGradient, kMaxGradient);
  }
}

// Writes the sum of absolute differences between the packed patch `reference` and the patch of `gradients` at each of
// `count` consecutive columns. A gradient spans three pixels, so a checkerboard of half the pixels is sufficient.
void ComputeSadRow(const uint8_t* __restrict reference, const uint8_t* __restrict gradients, int pitch, int count,
                   uint16_t* __restrict costs) {
  std::fill_n(costs, count, 0);
  for (int y = 0; y < kPatchHeight; ++y) {
    const uint8_t* const row = gradients + y * pitch + y % 2;
    for (int x = 0; x < count; ++x) {
      uint8_t sum = 0;
#pragma GCC unroll 8
      for (int i = 0; i < kPatchWidth; i += 2) {
        const uint8_t reference_value = reference[y * kPatchWidth + i + y % 2];
        const uint8_t candidate_value = row[x + i];
        sum += std::max(reference_value, candidate_value) - std::min(reference_value, candidate_value);
      }
      costs[x] += sum;
    }
  }
}

// Compares as int16_t, because SSSE3 has no unsigned 16-bit minimum.
uint16_t FindMinCost(const uint16_t* costs, size_t count) {
  int16_t min_cost = std::numeric_limits<int16_t>::max();
  for (size_t i = 0; i < count; ++i) min_cost = std::min(min_cost, static_cast<int16_t>(costs[i]));
  return min_cost;
}

}  // namespace

std::span<Patch> SelectPatches(const ImageView& left, int candidate_count, std::span<Patch> buffer) {
  const auto max_count = static_cast<int>(buffer.size());
  const int width = left.width - kPatchWidth - 3;
  const int height = left.height - kPatchHeight - 3;
  const int column_count =
      std::clamp<int>(std::lround(std::sqrt(max_count * 1.0 * width / height)), 1, std::min(max_count, width / 8));
  const int row_count = std::clamp(max_count / column_count, 1, height / 4);
  size_t selected_count = 0;
  // The candidate's position in its cell, from 0 to 1. It follows the R2 low-discrepancy sequence, which covers each
  // cell evenly and differently.
  constexpr double kStepU = 0.754878;
  constexpr double kStepV = 0.569840;
  double u = 0;
  double v = 0;
  for (int cell = 0; cell < column_count * row_count; ++cell) {
    const int column = cell % column_count;
    const int row = cell / column_count;
    Patch best{.texture = kMinTexture};
    for (int i = 0; i < (best.texture < kDistinctTexture ? 4 * candidate_count : candidate_count); ++i) {
      u += u < 1 - kStepU ? kStepU : kStepU - 1;
      v += v < 1 - kStepV ? kStepV : kStepV - 1;
      const int x = 2 + static_cast<int>((column + u) * (width - 1) / column_count);
      const int y = 2 + static_cast<int>((row + v) * (height - 1) / row_count);
      if (const float texture = ComputeTexture(left, x, y); texture > best.texture) best = {x, y, texture};
    }
    if (best.texture > kMinTexture) buffer[selected_count++] = best;
  }
  return buffer.first(selected_count);
}

std::optional<PatchMatch> RefineMatch(const ImageView& left, const ImageView& right, const Patch& patch, int disparity,
                                      int row_offset) {
  const PatchPixels reference(left, patch.x, patch.y);
  const Moments reference_moments = ComputeMoments(reference, reference);
  int x = patch.x - disparity;
  int y = patch.y + row_offset;
  for (int step = 0; step <= 3 && ContainsPatch(right, x, y); ++step) {
    double ncc[9];  // The correlations of the 3x3 positions around (x, y), in raster order.
    for (int i = 0; i < 9; ++i) {
      const Moments moments = ComputeMoments(reference, PatchPixels(right, x + i % 3 - 1, y + i / 3 - 1));
      ncc[i] = (moments.product_sum - reference_moments.sum * 1.0 * moments.sum / kPatchPixelCount) /
               std::sqrt(reference_moments.ComputeScatter() * moments.ComputeScatter() + 1);
    }
    const auto best = static_cast<int>(std::ranges::max_element(ncc) - ncc);
    if (ncc[best] > ncc[4]) {
      x += best % 3 - 1;
      y += best / 3 - 1;
      continue;
    }
    // Finds the maximum of a quadratic fitted to the nine values. xx, yy and xy form its negated Hessian; the cross
    // term accounts for a diagonal ridge.
    const double gradient_x = (ncc[5] - ncc[3]) / 2;
    const double gradient_y = (ncc[7] - ncc[1]) / 2;
    const double xx = 2 * ncc[4] - ncc[3] - ncc[5];
    const double yy = 2 * ncc[4] - ncc[1] - ncc[7];
    const double xy = (ncc[2] + ncc[6] - ncc[0] - ncc[8]) / 4;
    const double determinant = xx * yy - xy * xy;
    if (determinant <= 0) return std::nullopt;
    const double dx = std::clamp((gradient_x * yy - gradient_y * xy) / determinant, -1.0, 1.0);
    const double dy = std::clamp((gradient_y * xx - gradient_x * xy) / determinant, -1.0, 1.0);
    constexpr double kMinNoise = 1e-3;
    const double noise = std::max(1 - ncc[4] - (gradient_x * dx + gradient_y * dy) / 2, kMinNoise);
    return PatchMatch{.patch = patch,
                      .disparity = static_cast<float>(patch.x - x - dx),
                      .row_offset = static_cast<float>(y + dy - patch.y),
                      .correlation = static_cast<float>(ncc[4]),
                      .row_uncertainty = static_cast<float>(std::sqrt(noise * xx / determinant))};
  }
  return std::nullopt;
}

// The scratch memory holds one cost per position, followed by the gradients of the pixels that those positions cover.
size_t ComputeSearchBytes(const SearchArea& area) {
  const size_t width = 2 * area.radius_x + 1;
  const size_t height = 2 * area.radius_y + 1;
  return sizeof(uint16_t) * width * height + (width + kPatchWidth - 1) * (height + kPatchHeight - 1);
}

std::optional<PatchMatch> SearchForPatch(const ImageView& left, const ImageView& right, const Patch& patch,
                                         const SearchArea& area, std::byte* scratch) {
  const int first_x = std::max(patch.x - area.disparity - area.radius_x, 1);
  const int first_y = std::max(patch.y + area.row_offset - area.radius_y, 1);
  const int width = std::min(patch.x - area.disparity + area.radius_x, right.width - kPatchWidth - 1) - first_x + 1;
  const int height = std::min(patch.y + area.row_offset + area.radius_y, right.height - kPatchHeight - 1) - first_y + 1;
  if (width < 1 || height < 1) return std::nullopt;
  const int pitch = width + kPatchWidth - 1;
  const size_t position_count = static_cast<size_t>(width) * height;

  uint8_t reference[kPatchPixelCount];
  for (int y = 0; y < kPatchHeight; ++y) {
    ComputeGradients(GetRow(left, patch.y + y) + patch.x, kPatchWidth, &reference[y * kPatchWidth]);
  }
  auto* const costs = reinterpret_cast<uint16_t*>(scratch);
  auto* const gradients = reinterpret_cast<uint8_t*>(costs + position_count);
  for (int y = 0; y < height + kPatchHeight - 1; ++y) {
    ComputeGradients(GetRow(right, first_y + y) + first_x, pitch, &gradients[y * pitch]);
  }
  for (int y = 0; y < height; ++y) ComputeSadRow(reference, &gradients[y * pitch], pitch, width, &costs[y * width]);

  const int min_cost = FindMinCost(costs, position_count);
  const auto best = static_cast<int>(std::find(costs, costs + position_count, min_cost) - costs);
  const int best_x = best % width;
  const int best_y = best / width;
  // Masks the neighborhood of the best position, so that the remaining minimum is the second-best match.
  constexpr int kPeakRadius = 3;
  for (int y = std::max(best_y - kPeakRadius, 0); y <= std::min(best_y + kPeakRadius, height - 1); ++y) {
    std::fill(&costs[y * width + std::max(best_x - kPeakRadius, 0)],
              &costs[y * width + std::min(best_x + kPeakRadius, width - 1)] + 1, std::numeric_limits<int16_t>::max());
  }
  auto match = RefineMatch(left, right, patch, patch.x - first_x - best_x, first_y + best_y - patch.y);
  if (match) {
    const int second_best_cost = FindMinCost(costs, position_count);
    match->ambiguity = (static_cast<float>(min_cost) + 1) / (static_cast<float>(second_best_cost) + 1);
  }
  return match;
}

}  // namespace stereobp::preprocess
