// Gives a uniform surface, such as the side of a white truck, the disparity of its outline.
//
// The surface appears in a row of each view as a run of uniform pixels, and the runs' ends give its disparity at both
// sides. The gap between two trees also forms such runs, but its ends belong to the trees. A run therefore counts only
// if both of its ends are nearer than the scene beside them, and if nearby rows agree with it.
//
// The image is divided into cells. MatchUniformRun examines the middle of each, and FillFromOutline then writes it.
// `Images` provides the width and height, GetGray(view, x, y) and GetCell(x, y), for coordinates inside the image.
#pragma once

#include "engine/core/pixel_arithmetic.h"

// nvcc treats a plain constexpr function as host code, which cannot call the __device__ methods of `Images`.
#ifdef __CUDACC__
#define STEREOBP_DEVICE __device__
#else
#define STEREOBP_DEVICE
#endif

namespace stereobp {

inline constexpr int kOutlineCellWidth = 16;
inline constexpr int kOutlineCellHeight = 4;
// The margin of a filled pixel. Its confidence is low, because the surface is assumed to be planar.
inline constexpr int kOutlineMargin = 8;

// The columns [begin, end] of the left view.
struct alignas(16) UniformRun {
  int begin = 0;
  int end = -1;
  int16_t intensity = 0;
  int16_t begin_label = -1;  // -1 if the run has no match.
  int16_t end_label = -1;

  [[nodiscard]] STEREOBP_DEVICE constexpr bool Contains(int x) const { return x >= begin && x <= end; }
  [[nodiscard]] STEREOBP_DEVICE constexpr bool IsMatched() const { return begin_label >= 0; }
  [[nodiscard]] STEREOBP_DEVICE constexpr int InterpolateValue(int x) const {
    return begin_label * kDisparityScale + (end_label - begin_label) * kDisparityScale * (x - begin) / (end - begin);
  }
};

template <class Images>
class OutlineRow {
 public:
  STEREOBP_DEVICE constexpr OutlineRow(const Images& images, int cell_y)
      : images_(images),
        upper_y_(Min(cell_y * kOutlineCellHeight + 1, images.height - 1)),
        lower_y_(Min(upper_y_ + 1, images.height - 1)) {}

  // The column at which a cell is examined.
  [[nodiscard]] STEREOBP_DEVICE constexpr int GetCellCenter(int cell_x) const {
    return Min(cell_x * kOutlineCellWidth + kOutlineCellWidth / 2, images_.width - 1);
  }
  [[nodiscard]] STEREOBP_DEVICE constexpr bool IsUnknown(int x) const {
    return !IsReliable(images_.GetCell(x, upper_y_));
  }

  // The result is the same for every `x` that it contains.
  [[nodiscard]] STEREOBP_DEVICE constexpr UniformRun MatchUniformRun(int x, int min_disparity, int label_count) const {
    UniformRun run = GrowRun(0, x);
    if (!IsBounded(run)) return run;
    const int middle = (run.begin + run.end) / 2;
    const int left_background = FindNearestLabel(run.begin - kEdgeWidth, -1, label_count + kSearchWidth);
    const int right_background = FindNearestLabel(run.end + kEdgeWidth, 1, kSearchWidth);
    if (left_background < 0 || right_background < 0) return run;

    int match_count = 0;
    UniformRun match = run;
    const int last_x = Min(middle - min_disparity - Min(left_background, right_background), images_.width - 1);
    for (int right_x = Max(middle - min_disparity - label_count, 0); right_x <= last_x; right_x += kMinRunWidth / 2) {
      if (!IsSimilar(GetIntensity(1, right_x), run.intensity)) continue;
      const UniformRun right = GrowRun(1, right_x);
      right_x = Max(right_x, right.end);
      const int begin_label = run.begin - right.begin - min_disparity;
      const int end_label = run.end - right.end - min_disparity;
      if (IsBounded(right) && IsSimilar(right.intensity, run.intensity) && Max(begin_label, end_label) < label_count &&
          begin_label > left_background + kMinDepthStep && end_label > right_background + kMinDepthStep &&
          Distance(begin_label, end_label) * kMinRunWidthPerLabel <= run.end - run.begin) {
        ++match_count;
        match.begin_label = begin_label;
        match.end_label = end_label;
      }
    }
    return match_count == 1 ? match : run;
  }

  // Whether pixel (x, y) of this row of cells continues the surface of the examined rows.
  [[nodiscard]] STEREOBP_DEVICE constexpr bool IsOnSurface(int x, int y) const {
    return Distance(images_.GetGray(0, x, y) >> 8, GetIntensity(0, x)) <= kMaxStep;
  }

  // Allows for different exposures.
  static STEREOBP_DEVICE constexpr bool IsSimilar(int intensity, int other) {
    return Distance(intensity, other) <= kMaxStep + other / 8;
  }

 private:
  static constexpr int kMaxStep = 6;  // In intensity levels, between pixels two columns apart.
  static constexpr int kMinRunWidth = 32;
  static constexpr int kMinRunWidthPerLabel = 8;  // Limits the slant.
  static constexpr int kMinDepthStep = 3;         // In labels.
  static constexpr int kEdgeWidth = 6;            // The solver's window spreads an edge's disparity less far.
  static constexpr int kSearchWidth = 48;         // Left of a run, the occluded columns add to this.

  [[nodiscard]] STEREOBP_DEVICE constexpr int GetIntensity(int view, int x) const {
    return (images_.GetGray(view, x, upper_y_) + images_.GetGray(view, x, lower_y_)) >> 9;
  }

  [[nodiscard]] STEREOBP_DEVICE constexpr UniformRun GrowRun(int view, int x) const {
    const auto is_uniform = [&](int column) {
      return column > 0 && column < images_.width - 1 &&
             Distance(GetIntensity(view, column - 1), GetIntensity(view, column + 1)) <= kMaxStep;
    };
    if (!is_uniform(x)) return {};
    UniformRun run{x, x};
    while (is_uniform(run.begin - 1)) --run.begin;
    while (is_uniform(run.end + 1)) ++run.end;
    run.intensity = GetIntensity(view, (run.begin + run.end) / 2);
    return run;
  }

  // Whether the run is wide, and ends at edges rather than at the image border.
  [[nodiscard]] STEREOBP_DEVICE constexpr bool IsBounded(const UniformRun& run) const {
    return run.end - run.begin >= kMinRunWidth && run.begin > 1 && run.end < images_.width - 2;
  }

  // The label of the first reliable cell among `count` from `x`, or -1.
  [[nodiscard]] STEREOBP_DEVICE constexpr int FindNearestLabel(int x, int direction, int count) const {
    for (; count > 0 && x >= 0 && x < images_.width; --count, x += direction) {
      if (!IsUnknown(x)) return images_.GetCell(x, upper_y_) >> kFractionBits;
    }
    return -1;
  }

  const Images& images_;
  int upper_y_;
  int lower_y_;
};

// Calls fill_pixel(x, y, value) for each unreliable pixel of a cell that lies on a matched surface. get_run(cell_y)
// returns the result of MatchUniformRun in this column of cells, or an empty run if the cell's center is reliable.
template <class Images, class GetRun, class FillPixel>
STEREOBP_DEVICE constexpr void FillFromOutline(const Images& images, int cell_x, int cell_y, bool subpixel,
                                               const GetRun& get_run, const FillPixel& fill_pixel) {
  constexpr int kRadius = 4;  // In rows of cells.
  constexpr int kMinAgreeingRowCount = 4;
  const UniformRun own = get_run(cell_y);
  if (own.end < own.begin) return;
  const int first_row = Max(cell_y - kRadius, 0);
  const int last_row = Min(cell_y + kRadius, CeilDiv(images.height, kOutlineCellHeight) - 1);
  UniformRun best;
  int best_count = kMinAgreeingRowCount - 1;
  for (int row = first_row; row <= last_row; ++row) {
    const UniformRun run = get_run(row);
    if (!run.IsMatched() || !OutlineRow<Images>::IsSimilar(run.intensity, own.intensity)) continue;
    int count = 0;
    for (int other_row = first_row; other_row <= last_row; ++other_row) {
      const UniformRun other = get_run(other_row);
      count += other.IsMatched() &&
                       Distance(other.begin_label, run.begin_label) + Distance(other.end_label, run.end_label) <= 1
                   ? 1
                   : 0;
    }
    if (count > best_count) {
      best = run;
      best_count = count;
    }
  }
  if (!best.IsMatched()) return;
  const OutlineRow<Images> row(images, cell_y);
  const int last_x = Min(Min(own.end, best.end), (cell_x + 1) * kOutlineCellWidth - 1);
  for (int y = cell_y * kOutlineCellHeight; y < Min((cell_y + 1) * kOutlineCellHeight, images.height); ++y) {
    for (int x = Max(Max(own.begin, best.begin), cell_x * kOutlineCellWidth); x <= last_x; ++x) {
      if (!IsReliable(images.GetCell(x, y)) && row.IsOnSurface(x, y))
        fill_pixel(x, y, best.InterpolateValue(x) & (subpixel ? kValueMask : -kDisparityScale));
    }
  }
}

}  // namespace stereobp
