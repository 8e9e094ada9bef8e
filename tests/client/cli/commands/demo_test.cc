#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using DemoCommandTest = CommandTest;

TEST_F(DemoCommandTest, PrintsTheSpeedAndWritesAVisualization) {
  EXPECT_THAT(RunCommand("demo left.png right.png"), testing::HasSubstr("frames/s"));
  EXPECT_EQ(io::ReadImage(directory_ / "disparity.png").format(), PixelFormat::kRgb8);
}

}  // namespace
}  // namespace stereobp::cli
