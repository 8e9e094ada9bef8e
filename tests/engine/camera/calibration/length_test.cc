#include "engine/camera/calibration/length.h"

#include <gtest/gtest.h>

namespace stereobp::camera {
namespace {

TEST(Length, ParsesUnitNamesAndUnitLengths) {
  EXPECT_EQ(ParseLengthUnit("Inches"), 0.0254);
  EXPECT_EQ(ParseLengthUnit("25 mm"), 0.025);
}

TEST(Length, RequiresAPositiveNumberAndAKnownUnit) {
  for (const char* text : {"120", "mm", "-1m", "0m", "nanm", "1,5cm", "3ms", "2km"}) {
    EXPECT_FALSE(ParseLength(text)) << text;
  }
}

}  // namespace
}  // namespace stereobp::camera
