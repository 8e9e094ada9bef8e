// The built-in shapes, generated from a few proportions per vehicle type.
#include <algorithm>
#include <cmath>

#include "stereobp/objects.h"

namespace stereobp {
namespace {

struct Proportions {
  const char* name;
  std::array<float, 3> size_m;
  // Lengths as fractions of the vehicle's length, from rear to front. The roof is the remainder.
  float trunk;
  float rear_window;
  float windshield;
  float hood;
  float beltline;  // The height of the windows' lower edge, as a fraction of the vehicle's height.
  float rounding;  // The rounding of the edges, from 0 for a box to 1 for a car.
};

constexpr Proportions kVehicleProportions[] = {
    {"city car", {3.5, 1.5, 1.62}, 0.04, 0.1, 0.22, 0.19, 0.63, 1},
    {"hatchback", {4.2, 1.47, 1.77}, 0.04, 0.13, 0.2, 0.24, 0.65, 1},
    {"saloon", {4.65, 1.44, 1.8}, 0.13, 0.17, 0.17, 0.26, 0.68, 1},
    {"coupe", {4.4, 1.33, 1.8}, 0.1, 0.23, 0.18, 0.3, 0.68, 1},
    {"estate", {4.65, 1.48, 1.8}, 0.03, 0.1, 0.17, 0.26, 0.66, 1},
    {"off-roader", {4.55, 1.7, 1.86}, 0.03, 0.07, 0.15, 0.25, 0.65, 0.8},
    {"people carrier", {4.45, 1.68, 1.8}, 0.025, 0.05, 0.22, 0.18, 0.6, 0.9},
    {"pickup", {5.3, 1.8, 1.9}, 0.32, 0.04, 0.13, 0.23, 0.68, 0.6},
    {"van", {4.95, 1.97, 1.92}, 0.015, 0.025, 0.15, 0.16, 0.58, 0.6},
    {"high van", {5.8, 2.55, 2}, 0.01, 0.01, 0.17, 0.13, 0.5, 0.45},
    {"light truck", {6.8, 3.1, 2.3}, 0.005, 0.005, 0.17, 0.06, 0.5, 0.15},
    {"truck", {9.5, 3.6, 2.5}, 0.005, 0.005, 0.03, 0.01, 0.55, 0.1},
    {"articulated truck", {16, 3.9, 2.5}, 0.003, 0.003, 0.015, 0.005, 0.55, 0.1},
    {"bus", {12, 3.1, 2.55}, 0.008, 0.008, 0.02, 0.012, 0.45, 0.2},
};

Shape MakeShape(const Proportions& proportions) {
  struct SectionProfile {
    float position;  // From 0 at the rear to 1 at the front.
    float height;    // As a fraction of the vehicle's height.
    float taper;     // The relative reduction of the width.
  };
  const float roof_rear = proportions.trunk + proportions.rear_window;
  const float roof_front = 1 - proportions.hood - proportions.windshield;
  const float roof_edge_height = 1 - 0.04F * proportions.rounding;
  const SectionProfile profiles[Shape::kSections] = {
      {0, 0.6F * proportions.beltline, 0.3},
      {std::min(0.025F, proportions.trunk / 2), 0.95F * proportions.beltline, 0.13},
      {proportions.trunk, 1.04F * proportions.beltline, 0.06},
      {roof_rear, roof_edge_height, 0.01},
      {(roof_rear + roof_front) / 2, 1, 0},
      {roof_front, roof_edge_height, 0},
      {1 - proportions.hood, proportions.beltline, 0},
      {1 - 0.45F * proportions.hood, 0.9F * proportions.beltline, 0.03},
      {1 - 0.14F * proportions.hood, 0.76F * proportions.beltline, 0.17},
      {1, 0.55F * proportions.beltline, 0.45},
  };
  constexpr float kGroundClearanceM = 0.17;
  const float floor_height = kGroundClearanceM / proportions.size_m[1];
  Shape shape{.name = proportions.name, .size_m = proportions.size_m};
  for (int i = 0; i < Shape::kSections; ++i) {
    const auto [position, height, taper] = profiles[i];
    const float cabin_fraction = std::max(height - proportions.beltline, 0.0F) / (1 - proportions.beltline);
    const float shoulder_height = std::min(proportions.beltline, 0.88F * height);
    const float heights[] = {floor_height, std::lerp(floor_height, shoulder_height, 0.6F), shoulder_height, height};
    const float insets[] = {0.05, 0, 0.05, 0.24F + 0.1F * cabin_fraction};
    for (int corner = 0; corner < Shape::kCorners / 2; ++corner) {
      const float half_width = (1 - taper * proportions.rounding) * (1 - insets[corner] * proportions.rounding) / 2;
      shape.sections[i][corner] = {position - 0.5F, -heights[corner], half_width};
      shape.sections[i][Shape::kCorners - 1 - corner] = {position - 0.5F, -heights[corner], -half_width};
    }
  }
  return shape;
}

}  // namespace

std::span<const Shape> BuiltInShapes() {
  static const auto shapes = [] {
    std::array<Shape, std::size(kVehicleProportions)> result;
    std::ranges::transform(kVehicleProportions, result.begin(), MakeShape);
    return result;
  }();
  return shapes;
}

}  // namespace stereobp
