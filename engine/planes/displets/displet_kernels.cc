// Highway compiles this file once per instruction set. The loops are scalar code that the compiler vectorizes;
// `#pragma GCC unroll 1` keeps it from unrolling a loop over lanes before it does so.
#include "engine/planes/displets/displet_kernels.h"

#include <algorithm>
#include <cstdint>

#include "engine/planes/displets/region_cost_model.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/planes/displets/displet_kernels.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stereobp::displets::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

using planes::kLaneCount;

constexpr int kVertexCount = Shape::kSections * Shape::kCorners;
// Two triangles per side face between consecutive sections, and a fan for each end section.
constexpr int kTriangleCount = 2 * (Shape::kSections - 1) * Shape::kCorners + 2 * (Shape::kCorners - 2);

// Vertex indices, wound so that a front-facing triangle has a positive determinant.
constexpr auto kTriangles = [] {
  constexpr int kCornerCount = Shape::kCorners;
  std::array<std::array<int, 3>, kTriangleCount> triangles{};
  int count = 0;
  for (int vertex = 0; vertex < kVertexCount - kCornerCount; ++vertex) {
    const int next = vertex - vertex % kCornerCount + (vertex + 1) % kCornerCount;
    triangles[count++] = {vertex, vertex + kCornerCount, next};
    triangles[count++] = {next, vertex + kCornerCount, next + kCornerCount};
  }
  constexpr int kFrontVertex = kVertexCount - kCornerCount;
  for (int corner = 1; corner < kCornerCount - 1; ++corner) {
    triangles[count++] = {0, corner, corner + 1};
    triangles[count++] = {kFrontVertex, kFrontVertex + corner + 1, kFrontVertex + corner};
  }
  return triangles;
}();

// `disparities` has rows of grid.pitch() cells, and a lane owns a column.
//
// Triangles are rasterized in homogeneous coordinates, which needs no clipping. The cross product of two vertices is
// an edge function; a grid point (u, v, 1) is inside a triangle if its dot products with all three are non-negative,
// and their sum is proportional to its disparity. Triangles that share an edge get exactly opposite values for it, so
// there are no gaps between them.
void RasterizeHull(const Shape& shape, const ShapeTransform& transform, const PinholeCamera& camera,
                   const SampleGrid& grid, std::span<float> disparities) {
  const float cells_per_pixel = 1 / static_cast<float>(grid.step);
  const auto project_point = [&](Vector3 p) {
    return Vector3{(camera.focal_x * p.x + (camera.cx - static_cast<float>(grid.left)) * p.z) * cells_per_pixel,
                   (camera.focal_y * p.y + (camera.cy - static_cast<float>(grid.top)) * p.z) * cells_per_pixel, p.z};
  };
  const Vector3 origin = project_point(transform.origin);
  Vector3 axes[3];
  for (int i = 0; i < 3; ++i) axes[i] = project_point(transform.size_m[i] * transform.axes[i]);

  // Projects each vertex and finds the cells that bound it. A vertex behind the camera gets the whole grid as bounds.
  const auto column_count = static_cast<float>(grid.column_count);
  const auto row_count = static_cast<float>(grid.row_count);
  float xs[kVertexCount];
  float ys[kVertexCount];
  float zs[kVertexCount];
  for (int i = 0; i < kVertexCount; ++i) {
    const auto [x, y, z] = shape.sections[i / Shape::kCorners][i % Shape::kCorners];
    xs[i] = x;
    ys[i] = y;
    zs[i] = z;
  }
  int32_t first_column[kVertexCount];
  int32_t end_column[kVertexCount];
  int32_t first_row[kVertexCount];
  int32_t end_row[kVertexCount];
  for (int i = 0; i < kVertexCount; ++i) {
    const Vector3 p = origin + xs[i] * axes[0] + ys[i] * axes[1] + zs[i] * axes[2];
    xs[i] = p.x;
    ys[i] = p.y;
    zs[i] = p.z;
    const float inverse_z = 1 / Max(p.z, 1e-3F);
    const float margin = p.z > 1e-3F ? 0.01F : 1e30F;
    const auto get_next_cell = [](float position, float count) {
      return static_cast<int32_t>(Min(Max(position + 1, 0.0F), count));
    };
    first_column[i] = get_next_cell(p.x * inverse_z - margin, column_count);
    end_column[i] = get_next_cell(p.x * inverse_z + margin, column_count);
    first_row[i] = get_next_cell(p.y * inverse_z - margin, row_count);
    end_row[i] = get_next_cell(p.y * inverse_z + margin, row_count);
  }

  const int pitch = grid.pitch();
  std::fill_n(disparities.data(), grid.cell_count(), 0.0F);
  for (const auto [i, j, k] : kTriangles) {
    const Vector3 a{xs[i], ys[i], zs[i]};
    const Vector3 b{xs[j], ys[j], zs[j]};
    const Vector3 c{xs[k], ys[k], zs[k]};
    const Vector3 normal = Cross(b - a, c - a);
    const float determinant = Dot(normal, a);
    if (!(determinant > 1e-6F)) continue;
    const Vector3 disparity_plane = camera.disparity_at_1m / determinant * normal;
    const Vector3 edges[3] = {Cross(a, b), Cross(b, c), Cross(c, a)};
    const int left = std::min({first_column[i], first_column[j], first_column[k]});
    const int right = std::max({end_column[i], end_column[j], end_column[k]});
    const int top = std::min({first_row[i], first_row[j], first_row[k]});
    const int bottom = std::max({end_row[i], end_row[j], end_row[k]});
    for (int first = left / kLaneCount * kLaneCount; first < right; first += kLaneCount) {
      for (int row = top; row < bottom; ++row) {
        float* const cells = &disparities[static_cast<size_t>(row) * pitch + first];
        const auto v = static_cast<float>(row);
#pragma GCC unroll 1
        for (int lane = 0; lane < kLaneCount; ++lane) {
          const auto u = static_cast<float>(first + lane);
          const auto evaluate_affine = [=](Vector3 f) { return (f.x * u + f.z) + f.y * v; };
          const float min_edge =
              Min(Min(evaluate_affine(edges[0]), evaluate_affine(edges[1])), evaluate_affine(edges[2]));
          const float disparity = evaluate_affine(disparity_plane);
          cells[lane] = Max(cells[lane], min_edge >= 0 ? disparity : 0);
        }
      }
    }
  }
}

// All buffers have the layout of model.grid, and a lane owns every kLaneCount-th cell.
float ComputeRegionCost(const RegionCostModel& model, const GridBuffer& hull_disparities) {
  // In sigmas. A residual is positive if the match is in front of the hull.
  constexpr float kBehindTruncation = 2.5;
  constexpr float kOccluderResidual = 1;  // From this residual on, a match outside the region occludes the hull.
  float sums[kLaneCount] = {};
  for (size_t first = 0, cell_count = model.grid.cell_count(); first < cell_count; first += kLaneCount) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kLaneCount; ++lane) {
      const size_t i = first + lane;
      const float residual = (model.disparity[i] - hull_disparities[i]) * model.inverse_sigma[i];
      const float residual_cost =
          model.weight[i] * Max(Min(residual, model.in_front_truncation), Min(-residual, kBehindTruncation));
      const float covered_cost =
          residual_cost + model.overflow_cost[i] * Min(Max(kOccluderResidual - residual, 0.0F), 1.0F);
      const float uncovered_cost = model.uncovered_cost[i];
      sums[lane] += hull_disparities[i] > 0 ? covered_cost : uncovered_cost;
    }
  }
  return planes::ReduceSum(sums) / static_cast<float>(Max(model.region_cell_count, 1));
}

constexpr DispletKernels kKernels = {.rasterize_hull = RasterizeHull, .compute_region_cost = ComputeRegionCost};

}  // namespace
}  // namespace stereobp::displets::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stereobp::displets {

const DispletKernels& GetDispletKernels(SimdTarget target) { return STEREOBP_SIMD_DISPATCH(kKernels, target); }

}  // namespace stereobp::displets
#endif
