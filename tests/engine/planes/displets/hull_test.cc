#include "engine/planes/displets/hull.h"

#include <gmock/gmock.h>

#include "engine/planes/displets/obj_reader.h"
#include "stereobp/errors.h"
#include "tests/engine/planes/displets/wedge.h"

namespace stereobp::displets {
namespace {

// Returns the wedge with permuted axes, translated and scaled.
Mesh MakeTransformedWedge(std::array<int, 3> axis_order, double scale) {
  Mesh mesh = ParseObj(test::ReadWedgeObj());
  for (std::array<double, 3>& vertex : mesh.vertices) {
    vertex = {scale * (vertex[axis_order[0]] + 9), scale * (vertex[axis_order[1]] - 4), scale * vertex[axis_order[2]]};
  }
  return mesh;
}

float GetRoofHeight(const Shape::Section& section) { return -section[Shape::kCorners / 2][1]; }

void ExpectWedgeShape(const Shape& shape, float width_m) {
  EXPECT_THAT(shape.size_m, testing::Pointwise(testing::FloatNear(1e-3), {2 * width_m, 0.75F * width_m, width_m}));
  for (const Shape::Section& section : shape.sections) {
    EXPECT_NEAR(GetRoofHeight(section), 1 - (section[0][0] + 0.5) * 2 / 3, 1e-3);
    EXPECT_NEAR(section[0][1], 0, 1e-3);
    EXPECT_NEAR(section[0][2], 0.5, 1e-3);
  }
}

TEST(Hull, InfersTheAxesAndTheUnit) {
  for (const std::array axis_order : {std::array{0, 1, 2}, {2, 1, 0}, {0, 2, 1}, {2, 0, 1}}) {
    SCOPED_TRACE(testing::PrintToString(axis_order));
    ExpectWedgeShape(ComputeHull(MakeTransformedWedge(axis_order, 1), ""), 2);
    for (const double scale : {0.2, 3.28, 39.4, 1000.0}) {
      ExpectWedgeShape(ComputeHull(MakeTransformedWedge(axis_order, scale), ""), 1.85);
    }
  }
}

TEST(Hull, IgnoresUnreferencedVertices) {
  ExpectWedgeShape(ShapeFromObj(test::ReadWedgeObj() + "v 900 900 900", ""), 2);
}

TEST(Hull, IsConvexAcrossTheWidthButNotAlongTheLength) {
  // Two side walls without a roof, 1.5 m high in the rear half and 1 m high in the front half.
  std::string text;
  for (const char* z : {"-1", "1"}) {
    for (const char* xy : {"0 1", "0 1.5", "-2 1.5", "-2 0", "2 0", "2 1"})
      text += std::string("v ") + xy + " " + z + "\n";
    text += "f -6 -5 -4 -3 -2 -1\n";
  }
  const Shape shape = ShapeFromObj(text, "");
  for (const Shape::Section& section : shape.sections) {
    EXPECT_NEAR(GetRoofHeight(section), section[0][0] <= 0 ? 1 : 2.0 / 3, 1e-3);
  }
  const auto is_at_step = [](const Shape::Section& section) { return section[0][0] >= 0 && section[0][0] < 0.02; };
  EXPECT_EQ(std::ranges::count_if(shape.sections, is_at_step), 2);
}

TEST(Hull, RejectsAFlatMesh) {
  EXPECT_THAT([] { ShapeFromObj("v 0 0 0\nv 4 0 0\nv 0 1 0\nf 1 2 3", ""); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("bounding box is 4 x 1 x 0")));
}

}  // namespace
}  // namespace stereobp::displets
