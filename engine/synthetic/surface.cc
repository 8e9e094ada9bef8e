#include "engine/synthetic/surface.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "stereobp/matcher.h"

namespace stereobp::synthetic {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kBucketWidth = 32;
constexpr int kSegmentsPerCurvedRow = 8;

// Returns the columns [begin, end) of row y, relative to center_x. The range is empty unless begin < end.
std::pair<double, double> ComputeRowExtent(const Surface& surface, int y) {
  const double relative_y = y - surface.center_y;
  if (surface.silhouette == Silhouette::kQuadrilateral) {
    std::pair extent{kInfinity, -kInfinity};
    for (size_t i = 0; i < surface.corners.size(); ++i) {
      const auto [x0, y0] = surface.corners[i];
      const auto [x1, y1] = surface.corners[(i + 1) % surface.corners.size()];
      if ((y0 <= relative_y) == (y1 <= relative_y)) continue;
      const double x = x0 + (x1 - x0) * (relative_y - y0) / (y1 - y0);
      extent = {std::min(extent.first, x), std::max(extent.second, x)};
    }
    return extent;
  }
  constexpr double kUnboundedHalfWidth = 2 * (kMaxImageSide + kMaxDisparities);
  if (surface.silhouette == Silhouette::kUnbounded) return {-kUnboundedHalfWidth, kUnboundedHalfWidth};
  const double normalized_y = relative_y / surface.half_height;
  if (std::abs(normalized_y) >= 1) return {};
  double half_width = surface.half_width;
  if (surface.silhouette == Silhouette::kEllipse) half_width *= std::sqrt(1 - normalized_y * normalized_y);
  if (surface.silhouette == Silhouette::kTriangle) half_width *= (normalized_y + 1) / 2;
  return {surface.lean * relative_y - half_width, surface.lean * relative_y + half_width};
}

// Transforms a segment from the left view to the right view by substituting x_left = x_right + disparity.
RowSegment MakeRightSegment(const RowSegment& left) {
  return {.surface = left.surface,
          .begin = left.begin - left.GetDisparity(left.begin),
          .end = left.end - left.GetDisparity(left.end),
          .disparity_at_zero = left.disparity_at_zero / (1 - left.slope),
          .slope = left.slope / (1 - left.slope)};
}

}  // namespace

ProjectedRow::ProjectedRow(int width) {
  for (auto& buckets : buckets_) buckets.resize(width / kBucketWidth + 1);
}

size_t ProjectedRow::GetBucketIndex(double x) const {
  return static_cast<size_t>(std::clamp(x / kBucketWidth, 0.0, static_cast<double>(buckets_[0].size() - 1)));
}

void ProjectedRow::AddSegment(const RowSegment& left) {
  for (const int view : {0, 1}) {
    const RowSegment segment = view == 0 ? left : MakeRightSegment(left);
    for (size_t i = GetBucketIndex(segment.begin); i <= GetBucketIndex(segment.end); ++i) {
      buckets_[view][i].push_back(segment);
    }
  }
}

void ProjectedRow::Project(std::span<const Surface> surfaces, int y) {
  for (auto& buckets : buckets_) {
    for (std::vector<RowSegment>& bucket : buckets) bucket.clear();
  }
  for (const Surface& surface : surfaces) {
    const auto [begin, end] = ComputeRowExtent(surface, y);
    if (begin >= end) continue;
    // A curved row is a parabola, approximated by chords.
    const int segment_count = surface.bulge == 0 ? 1 : kSegmentsPerCurvedRow;
    const double row_bulge = surface.bulge * std::pow((end - begin) / (2 * surface.half_width), 2);
    const auto get_point = [&](int index) {
      const double fraction = static_cast<double>(index) / segment_count;
      return std::pair{surface.center_x + std::lerp(begin, end, fraction), 4 * row_bulge * fraction * (1 - fraction)};
    };
    for (int i = 0; i < segment_count; ++i) {
      const auto [x0, height0] = get_point(i);
      const auto [x1, height1] = get_point(i + 1);
      if (x0 >= x1) continue;
      const double chord_slope = (height1 - height0) / (x1 - x0);
      AddSegment({.surface = &surface,
                  .begin = x0,
                  .end = x1,
                  .disparity_at_zero = surface.GetDisparity(0, y) + height0 - chord_slope * x0,
                  .slope = surface.slope_x + chord_slope});
    }
  }
}

const RowSegment& ProjectedRow::FindNearestSegment(int view, double x) const {
  const std::vector<RowSegment>& segments = buckets_[view][GetBucketIndex(x)];
  const RowSegment* nearest = segments.data();
  double max_disparity = -kInfinity;
  for (const RowSegment& segment : segments) {
    if (x >= segment.begin && x < segment.end && segment.GetDisparity(x) > max_disparity) {
      nearest = &segment;
      max_disparity = segment.GetDisparity(x);
    }
  }
  return *nearest;
}

}  // namespace stereobp::synthetic
