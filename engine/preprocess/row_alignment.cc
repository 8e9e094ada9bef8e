#include "engine/preprocess/row_alignment.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/core/arena.h"
#include "engine/core/scalar_arithmetic.h"
#include "engine/preprocess/patches.h"
#include "stereobp/params.h"

namespace stereobp::preprocess {
namespace {

constexpr int kMaxPatchCount = 400;
constexpr int kMinMatchCount = 16;
constexpr int kSearchRadiusY = 1;
constexpr double kMaxOffsetPx = 3;
constexpr double kMinMeanOffsetPx = 0.06;

// The layout of the scratch memory.
struct AlignmentBuffers {
  AlignmentBuffers(std::byte* scratch, int width, int height, int thread_count) {
    BumpAllocator allocator(scratch);
    const size_t pixel_count = static_cast<size_t>(width) * height;
    for (uint8_t*& view : mono8_views) view = allocator.Allocate<uint8_t>(pixel_count);
    right_copy = allocator.Allocate<uint16_t>(pixel_count);
    patches = allocator.Allocate<Patch>(kMaxPatchCount);
    matches = allocator.Allocate<PatchMatch>(kMaxPatchCount);
    search_scratch = allocator.Allocate<std::byte>(search_bytes_per_thread * thread_count);
    size_bytes = allocator.used_bytes();
  }

  size_t search_bytes_per_thread = CeilDiv(ComputeSearchBytes({2 * kMaxDisparities, kSearchRadiusY}), 64) * 64;
  std::array<uint8_t*, 2> mono8_views = {};
  uint16_t* right_copy;
  Patch* patches;
  PatchMatch* matches;
  std::byte* search_scratch;
  size_t size_bytes;
};

// The row offset as a quadratic polynomial of position in the right view. That models a small rotation of either camera
// and an error in focal length.
class OffsetModel {
 public:
  OffsetModel(int width, int height, std::span<const PatchMatch> matches) : width_(width), height_(height) {
    // Iteratively reweighted least squares with a Cauchy loss whose scale decreases.
    for (const double scale_px : {8.0, 1.0, 0.5, 0.25, 0.15, 0.15}) UpdateCoefficients(matches, scale_px);
  }

  [[nodiscard]] double PredictOffset(double x, double y) const {
    const Terms terms = ComputeTerms(x, y);
    const double offset = std::inner_product(terms.begin(), terms.end(), coefficients_.begin(), 0.0);
    return std::clamp(offset, -kMaxOffsetPx, kMaxOffsetPx);
  }

  [[nodiscard]] double PredictOffset(const PatchMatch& match) const {
    return PredictOffset(GetCenterX(match), GetCenterY(match));
  }

 private:
  static constexpr int kTermCount = 6;
  using Terms = std::array<double, kTermCount>;

  static double GetCenterX(const PatchMatch& match) { return match.patch.x + kPatchWidth / 2.0 - match.disparity; }
  static double GetCenterY(const PatchMatch& match) { return match.patch.y + kPatchHeight / 2.0; }

  [[nodiscard]] Terms ComputeTerms(double x, double y) const {
    const double u = 2 * x / width_ - 1;
    const double v = 2 * y / height_ - 1;
    return {1, u, v, u * u, u * v, v * v};
  }

  void UpdateCoefficients(std::span<const PatchMatch> matches, double scale_px) {
    // The augmented normal equations. Ridge regularization keeps the model flat where there are no matches.
    constexpr double kRegularization = 0.5;
    double equations[kTermCount][kTermCount + 1] = {};
    for (int i = 0; i < kTermCount; ++i) equations[i][i] = kRegularization;
    for (const PatchMatch& match : matches) {
      const Terms terms = ComputeTerms(GetCenterX(match), GetCenterY(match));
      const double residual = (match.row_offset - PredictOffset(match)) / scale_px;
      const double weight = 1 / (1 + residual * residual);
      for (int i = 0; i < kTermCount; ++i) {
        for (int j = 0; j < kTermCount; ++j) equations[i][j] += weight * terms[i] * terms[j];
        equations[i][kTermCount] += weight * terms[i] * match.row_offset;
      }
    }
    // Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
    for (int pivot = 0; pivot < kTermCount; ++pivot) {
      for (int i = 0; i < kTermCount; ++i) {
        const double factor = i == pivot ? 0 : equations[i][pivot] / equations[pivot][pivot];
        for (int j = 0; j <= kTermCount; ++j) equations[i][j] -= factor * equations[pivot][j];
      }
    }
    for (int i = 0; i < kTermCount; ++i) coefficients_[i] = equations[i][kTermCount] / equations[i][i];
  }

  int width_;
  int height_;
  Terms coefficients_ = {};
};

std::span<const PatchMatch> FindReliableMatches(GrayView left, GrayView right, int search_radius_px,
                                                const AlignmentBuffers& buffers, const HostContext& context) {
  context.ForEachRow(left.height, [&](int y, int /*thread*/) {
    const size_t offset = static_cast<size_t>(y) * left.width;
    for (const int view : {0, 1}) {
      const uint16_t* const row = (view == 0 ? left : right).Row(y);
      std::transform(row, row + left.width, buffers.mono8_views[view] + offset,
                     [](uint16_t gray) { return gray >> 8; });
    }
  });
  const ImageView left_mono8{buffers.mono8_views[0], left.width, left.height};
  const ImageView right_mono8{buffers.mono8_views[1], left.width, left.height};
  constexpr int kCandidateCount = 2;
  const std::span<const Patch> patches = SelectPatches(left_mono8, kCandidateCount, {buffers.patches, kMaxPatchCount});
  const SearchArea area{std::max(search_radius_px, SearchArea().radius_x), kSearchRadiusY};
  context.ForEachRow(static_cast<int>(patches.size()), [&](int i, int thread) {
    std::byte* const scratch = buffers.search_scratch + thread * buffers.search_bytes_per_thread;
    buffers.matches[i] = SearchForPatch(left_mono8, right_mono8, patches[i], area, scratch).value_or(PatchMatch{});
  });
  return {buffers.matches, std::remove_if(buffers.matches, buffers.matches + patches.size(),
                                          [](const PatchMatch& match) { return !match.IsReliable(); })};
}

// Whether the model's mean offset exceeds kMinMeanOffsetPx, and its truncated error is at least 10% below that of a
// zero offset.
bool IsSignificant(const OffsetModel& model, std::span<const PatchMatch> matches) {
  constexpr double kMaxErrorPx = 0.5;
  double uncorrected_error = 0;
  double corrected_error = 0;
  double offset_sum = 0;
  for (const PatchMatch& match : matches) {
    uncorrected_error += std::min<double>(std::abs(match.row_offset), kMaxErrorPx);
    corrected_error += std::min(std::abs(match.row_offset - model.PredictOffset(match)), kMaxErrorPx);
    offset_sum += std::abs(model.PredictOffset(match));
  }
  return offset_sum > kMinMeanOffsetPx * static_cast<double>(matches.size()) &&
         corrected_error < 0.9 * uncorrected_error;
}

// Resampling uses a Lanczos kernel, which adds so little blur that the views stay equally sharp.
constexpr int kLanczosRadius = 3;
constexpr int kPhaseCount = 32;
using LanczosTaps = std::array<float, 2 * kLanczosRadius>;

// Returns the normalized taps for a fractional offset of phase / kPhaseCount rows.
const LanczosTaps& GetLanczosTaps(int phase) {
  static const std::array<LanczosTaps, kPhaseCount> table = [] {
    const auto sinc = [](double t) { return t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t); };
    std::array<LanczosTaps, kPhaseCount> result = {};
    for (int index = 0; LanczosTaps& taps : result) {
      const double first_position = 1 - kLanczosRadius - 1.0 * index++ / kPhaseCount;
      for (int i = 0; i < 2 * kLanczosRadius; ++i) {
        taps[i] = static_cast<float>(sinc(first_position + i) * sinc((first_position + i) / kLanczosRadius));
      }
      const float sum = std::accumulate(taps.begin(), taps.end(), 0.0F);
      for (float& tap : taps) tap /= sum;
    }
    return result;
  }();
  return table[phase];
}

void ResampleRow(GrayView source, const OffsetModel& model, int y, uint16_t* __restrict output) {
  constexpr int kSegmentWidth = 32;  // The pixels of a segment use the offset at its center.
  for (int begin = 0; begin < source.width; begin += kSegmentWidth) {
    // The offset in units of 1 / kPhaseCount rows, plus a bias that makes it nonnegative.
    const auto biased_offset = static_cast<int>(
        std::lround((model.PredictOffset(begin + kSegmentWidth / 2.0, y) + kMaxOffsetPx) * kPhaseCount));
    const LanczosTaps taps = GetLanczosTaps(biased_offset % kPhaseCount);
    const int first_row = y + biased_offset / kPhaseCount - static_cast<int>(kMaxOffsetPx) + 1 - kLanczosRadius;
    const uint16_t* rows[2 * kLanczosRadius];
    for (int i = 0; i < 2 * kLanczosRadius; ++i) rows[i] = source.ClampedRow(first_row + i);
    for (int x = begin, end = Min(begin + kSegmentWidth, source.width); x < end; ++x) {
      float sum = 0.5F;
#pragma GCC unroll 6
      for (int i = 0; i < 2 * kLanczosRadius; ++i) sum += taps[i] * static_cast<float>(rows[i][x]);
      output[x] = Clamp(static_cast<int>(sum), 0, 0xffff);
    }
  }
}

}  // namespace

size_t ComputeRowAlignmentBytes(int width, int height, int thread_count) {
  return AlignmentBuffers(nullptr, width, height, thread_count).size_bytes;
}

void AlignRows(GrayView left, GrayView right, int search_radius_px, const HostContext& context) {
  if (left.width < kMinPatchImageWidth || left.height < kMinPatchImageHeight) return;
  const AlignmentBuffers buffers(context.scratch, left.width, left.height, context.thread_count);
  const std::span<const PatchMatch> matches = FindReliableMatches(left, right, search_radius_px, buffers, context);
  if (matches.size() < kMinMatchCount) return;
  const OffsetModel model(left.width, left.height, matches);
  if (!IsSignificant(model, matches)) return;
  const GrayView right_copy = MakeView(buffers.right_copy, right.width, right.height);
  context.ForEachRow(right.height,
                     [&](int y, int /*thread*/) { std::copy_n(right.Row(y), right.width, right_copy.Row(y)); });
  context.ForEachRow(right.height, [&](int y, int /*thread*/) { ResampleRow(right_copy, model, y, right.Row(y)); });
}

}  // namespace stereobp::preprocess
