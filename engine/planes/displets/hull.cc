#include "engine/planes/displets/hull.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <optional>
#include <utility>

#include "stereobp/errors.h"

namespace stereobp::displets {
namespace {

using Point = std::array<float, 3>;

constexpr int kSliceCount = 65;

// Directions {y, z} in the unit bounding box. Corner i of a section is the slice's extreme point in direction i.
constexpr float kSupportDirections[Shape::kCorners][2] = {{1, 0.5},   {0.1, 1},    {-0.25, 1}, {-1, 0.6},
                                                          {-1, -0.6}, {-0.25, -1}, {0.1, -1},  {1, -0.5}};

struct BoundingBox {
  std::array<double, 3> min;
  std::array<double, 3> extent;
};

// Ignores the vertices that no triangle references.
BoundingBox ComputeBoundingBox(const Mesh& mesh) {
  std::array<double, 3> min = mesh.vertices[mesh.triangles[0][0]];
  std::array<double, 3> max = min;
  for (const auto& triangle : mesh.triangles) {
    for (const int vertex : triangle) {
      for (int axis = 0; axis < 3; ++axis) {
        min[axis] = std::min(min[axis], mesh.vertices[vertex][axis]);
        max[axis] = std::max(max[axis], mesh.vertices[vertex][axis]);
      }
    }
  }
  return {min, {max[0] - min[0], max[1] - min[1], max[2] - min[2]}};
}

// The indices of the mesh's axes.
struct Axes {
  int length;
  int up;

  [[nodiscard]] int GetWidthAxis() const { return 3 - length - up; }
};

// Moves each corner of `section` to `point` if that is farther in the corner's direction.
void ExtendSection(std::optional<Shape::Section>& section, const Point& point) {
  if (!section) section.emplace().fill(point);
  for (int corner = 0; corner < Shape::kCorners; ++corner) {
    Point& support_point = (*section)[corner];
    if (kSupportDirections[corner][0] * (point[1] - support_point[1]) +
            kSupportDirections[corner][1] * (point[2] - support_point[2]) >
        0)
      support_point = point;
  }
}

// Returns the non-empty slices from rear to front. The first and the last slice are never empty.
std::vector<Shape::Section> SliceMesh(const Mesh& mesh, const BoundingBox& bounds, Axes axes) {
  // Keeps the coordinate system right-handed.
  const float width_sign = (axes.length + 1) % 3 == axes.up ? -1 : 1;
  const auto normalize_vertex = [&](int vertex) {
    const auto normalize_coordinate = [&](int axis) {
      return static_cast<float>((mesh.vertices[vertex][axis] - bounds.min[axis]) / bounds.extent[axis]);
    };
    return Point{normalize_coordinate(axes.length) * (kSliceCount - 1), -normalize_coordinate(axes.up),
                 width_sign * (normalize_coordinate(axes.GetWidthAxis()) - 0.5F)};
  };
  std::array<std::optional<Shape::Section>, kSliceCount> slices;
  const auto extend_slice = [&](int slice, float y, float z) {
    ExtendSection(slices[slice], {static_cast<float>(slice) / (kSliceCount - 1) - 0.5F, y, z});
  };
  for (const auto& triangle : mesh.triangles) {
    for (int edge = 0; edge < 3; ++edge) {
      const Point start = normalize_vertex(triangle[edge]);
      // Each vertex is added to the nearest slice, so that thin parts between slices are included.
      extend_slice(static_cast<int>(std::lround(start[0])), start[1], start[2]);
      const auto [a, b] = std::minmax({start, normalize_vertex(triangle[(edge + 1) % 3])});
      for (int slice = static_cast<int>(a[0]) + 1; static_cast<float>(slice) < b[0]; ++slice) {
        const float t = (static_cast<float>(slice) - a[0]) / (b[0] - a[0]);
        extend_slice(slice, a[1] + t * (b[1] - a[1]), a[2] + t * (b[2] - a[2]));
      }
    }
  }
  std::vector<Shape::Section> sections;
  for (const auto& slice : slices) {
    if (slice) sections.push_back(*slice);
  }
  return sections;
}

// Returns the mean deviation from left-right mirror symmetry.
float ComputeAsymmetry(const std::vector<Shape::Section>& sections) {
  float sum = 0;
  for (const Shape::Section& section : sections) {
    for (int corner = 0; corner < Shape::kCorners / 2; ++corner) {
      const auto [direction_y, direction_z] = kSupportDirections[corner];
      const Point& point = section[corner];
      const Point& mirror_point = section[Shape::kCorners - 1 - corner];
      sum += std::abs(direction_y * (point[1] - mirror_point[1]) + direction_z * (point[2] + mirror_point[2]));
    }
  }
  return sum / static_cast<float>(sections.size());
}

// Returns the approximate change of the hull's volume if `middle` is removed.
float ComputeRemovalError(const Shape::Section& previous, const Shape::Section& middle, const Shape::Section& next) {
  const float length = next[0][0] - previous[0][0];
  const float t = (middle[0][0] - previous[0][0]) / length;
  float sum = 0;
  for (int corner = 0; corner < Shape::kCorners; ++corner) {
    const auto compute_deviation = [&](int axis) {
      return std::lerp(previous[corner][axis], next[corner][axis], t) - middle[corner][axis];
    };
    // The underside has a low weight: it is rarely visible, and the wheels would determine all sections.
    const float weight = kSupportDirections[corner][0] == 1 ? 0.1F : 1;
    sum += weight * std::abs(kSupportDirections[corner][0] * compute_deviation(1) +
                             kSupportDirections[corner][1] * compute_deviation(2));
  }
  return sum * length;
}

// Greedily removes sections, or repeats the last one, until there are Shape::kSections.
void SimplifySections(std::vector<Shape::Section>& sections) {
  while (sections.size() > Shape::kSections) {
    const auto compute_error = [&](size_t i) {
      return ComputeRemovalError(sections[i - 1], sections[i], sections[i + 1]);
    };
    size_t min_error_index = 1;
    for (size_t i = 2; i + 1 < sections.size(); ++i)
      min_error_index = compute_error(i) < compute_error(min_error_index) ? i : min_error_index;
    sections.erase(sections.begin() + min_error_index);
  }
  sections.resize(Shape::kSections, sections.back());
}

double InferMetersPerUnit(double length, double width) {
  constexpr double kCarWidthM = 1.85;
  constexpr double kBusWidthM = 2.55;
  if (width >= 1.2 && width <= 3.2) return 1;
  return (length < 3.3 * width ? kCarWidthM : kBusWidthM) / width;
}

}  // namespace

Shape ComputeHull(const Mesh& mesh, std::string name) {
  const BoundingBox bounds = ComputeBoundingBox(mesh);
  const auto [shortest, longest] = std::ranges::minmax(bounds.extent);
  constexpr double kMaxAspectRatio = 12;
  if (!(shortest * kMaxAspectRatio > longest && longest < 1e30 && longest > 1e-30)) {
    throw InvalidArgument(
        std::format("bounding box is {:g} x {:g} x {:g}, but must have an aspect ratio below {} and a length from "
                    "1e-30 to 1e30; the mesh must contain one vehicle and no ground or scenery",
                    bounds.extent[0], bounds.extent[1], bounds.extent[2], kMaxAspectRatio));
  }
  Axes axes{.length = static_cast<int>(std::ranges::find(bounds.extent, longest) - bounds.extent.begin()), .up = 1};
  if (axes.length == 1) axes.up = 2;
  std::vector<Shape::Section> sections = SliceMesh(mesh, bounds, axes);
  if (axes.length == 0) {
    std::vector<Shape::Section> z_up_sections = SliceMesh(mesh, bounds, {0, 2});
    if (ComputeAsymmetry(z_up_sections) + 0.01F < ComputeAsymmetry(sections)) {
      sections = std::move(z_up_sections);
      axes.up = 2;
    }
  }
  SimplifySections(sections);

  Shape shape{.name = std::move(name)};
  std::ranges::copy(sections, shape.sections.begin());
  const double scale = InferMetersPerUnit(longest, bounds.extent[axes.GetWidthAxis()]);
  const auto get_extent_m = [&](int axis) { return static_cast<float>(scale * bounds.extent[axis]); };
  shape.size_m = {get_extent_m(axes.length), get_extent_m(axes.up), get_extent_m(axes.GetWidthAxis())};
  return shape;
}

}  // namespace stereobp::displets
