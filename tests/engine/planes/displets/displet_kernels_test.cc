#include "engine/planes/displets/displet_kernels.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace stereobp::displets {
namespace {

Shape MakeBoxShape() {
  std::string text;
  for (int i = 0; i < 8; ++i)
    text += std::string("v ") + (i & 1 ? "4 " : "0 ") + (i & 2 ? "1.5 " : "0 ") + (i & 4 ? "2\n" : "0\n");
  return ShapeFromObj(text + "f 1 2 4 3\nf 5 6 8 7", "box");
}

// Returns the depth at which the line along `ray` enters the box, and the exit depth minus the entry depth, which is
// negative if the line misses the box.
std::pair<float, float> IntersectBox(const ShapeTransform& box, Vector3 ray) {
  float entry_depth = -1e9;
  float exit_depth = 1e9;
  for (int axis = 0; axis < 3; ++axis) {
    const float center = Dot(box.axes[axis], box.origin) - (axis == 1 ? box.size_m[1] / 2 : 0);
    const float rate = Dot(box.axes[axis], ray);
    entry_depth = std::max(entry_depth, center / rate - box.size_m[axis] / 2 / std::abs(rate));
    exit_depth = std::min(exit_depth, center / rate + box.size_m[axis] / 2 / std::abs(rate));
  }
  return {entry_depth, exit_depth - entry_depth};
}

TEST(Rasterizer, MatchesRayCastingIncludingHullsThatExtendBehindTheCamera) {
  const Shape box = MakeBoxShape();
  const PinholeCamera camera{100, 110, 80.5, 40.5, 50};
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  int covered_count = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const SampleGrid grid{
        .left = trial % 7, .top = trial % 5, .step = 1 + trial % 3, .column_count = 53, .row_count = 31};
    const float yaw = 3.2F * uniform(random);
    const ShapeTransform transform{
        {trial % 2 == 0 ? -2.6F : uniform(random), 1 + uniform(random), trial % 2 == 0 ? 2 : 9.0F},
        {{{std::cos(yaw), 0, -std::sin(yaw)}, {0, 1, 0}, {std::sin(yaw), 0, std::cos(yaw)}}},
        box.size_m};
    std::vector<float> disparities(grid.cell_count(), -1);
    GetDispletKernels(SelectSimdTarget()).rasterize_hull(box, transform, camera, grid, disparities);
    for (int row = 0; row < grid.row_count; ++row) {
      for (int column = 0; column < grid.column_count; ++column) {
        const auto [depth, chord_length] =
            IntersectBox(transform, camera.BackprojectPixel(grid.left + column * grid.step, grid.top + row * grid.step,
                                                            camera.disparity_at_1m));
        if (std::abs(chord_length) < 0.01F) continue;
        const float expected = chord_length > 0 && depth > 0 ? camera.disparity_at_1m / depth : 0;
        ASSERT_NEAR(disparities[row * grid.pitch() + column], expected, 2e-3 * expected)
            << trial << " " << column << " " << row;
        covered_count += expected > 0 ? 1 : 0;
      }
    }
  }
  EXPECT_GT(covered_count, 10000);
}

TEST(Rasterizer, RendersTheNearSideOfEachBuiltInShape) {
  for (const Shape& shape : BuiltInShapes()) {
    std::array<float, planes::kLaneCount> disparities{};
    GetDispletKernels(SelectSimdTarget())
        .rasterize_hull(shape, {{0, 0.4F * shape.size_m[1], 10}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, shape.size_m},
                        {100, 100, 0, 0, 1}, {.column_count = 1, .row_count = 1}, disparities);
    EXPECT_NEAR(1 / disparities[0], 10 - shape.size_m[2] / 2, 0.03) << shape.name;
  }
}

}  // namespace
}  // namespace stereobp::displets
