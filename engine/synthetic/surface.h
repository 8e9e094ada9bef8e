// The geometry of a scene: bounded regions of planes in disparity space, and their projection onto an image row.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/synthetic/material.h"

namespace stereobp::synthetic {

enum class Silhouette : uint8_t { kRectangle, kEllipse, kTriangle, kUnbounded, kQuadrilateral };

// In the left view's coordinates.
struct Surface {
  Silhouette silhouette = Silhouette::kUnbounded;
  double center_x = 0;
  double center_y = 0;
  double half_width = 1;
  double half_height = 1;
  double lean = 0;                                    // The silhouette's horizontal shift per row.
  std::array<std::array<double, 2>, 4> corners = {};  // Of a convex kQuadrilateral: {x, y} relative to the center.
  double center_disparity = 0;
  double slope_x = 0;  // Disparity per column. Less than 1, so the surface is front-facing in both views.
  double slope_y = 0;  // Disparity per row.
  double bulge = 0;    // The additional disparity at the middle of the widest row of a curved surface.
  Material material = {};

  // Excluding the bulge.
  [[nodiscard]] double GetDisparity(double x, double y) const {
    return center_disparity + slope_x * (x - center_x) + slope_y * (y - center_y);
  }
};

// A planar part of a surface's projection onto one row of one view: the columns [begin, end) and their disparities.
struct RowSegment {
  const Surface* surface = nullptr;
  double begin = 0;
  double end = 0;
  double disparity_at_zero = 0;
  double slope = 0;

  [[nodiscard]] double GetDisparity(double x) const { return disparity_at_zero + slope * x; }
};

// The segments of one row of both views.
class ProjectedRow {
 public:
  explicit ProjectedRow(int width);

  // One of the surfaces must be unbounded. They must outlive the calls of FindNearestSegment.
  void Project(std::span<const Surface> surfaces, int y);

  // Returns the segment with the largest disparity at column `x` of the left (0) or right (1) view.
  [[nodiscard]] const RowSegment& FindNearestSegment(int view, double x) const;

 private:
  [[nodiscard]] size_t GetBucketIndex(double x) const;
  void AddSegment(const RowSegment& left);

  // For each view and each range of kBucketWidth columns, the segments that overlap it.
  std::array<std::vector<std::vector<RowSegment>>, 2> buckets_;
};

}  // namespace stereobp::synthetic
