#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using testing::HasSubstr;

using ParamFlagsTest = CommandTest;

TEST_F(ParamFlagsTest, FlagsAndFilesAreEquivalent) {
  const std::string match = "match left.png right.png -o ";
  RunCommand(match + "flags.pfm --preset fast --min-disparity -2 --num-disparities 09 --fill-holes");
  WriteFile("custom.json",
            "\xEF\xBB\xBF{\r\n \"preset\": \"fast\", \"minDisparity\": -2,\r\n \"num_disparities\": 30, "
            "\"fill_holes\": true\r\n}\r\n");
  RunCommand(match + "custom.pfm --params custom.json --num-disparities 9");
  WriteFile("fast.json", RunCommand("presets fast"));
  RunCommand(match + "preset.pfm --params fast.json --min-disparity=-2 --num-disparities 9 --fill-holes");
  RunCommand(match + "no_override.pfm --params custom.json");
  EXPECT_TRUE(HaveSameContents("flags.pfm", "custom.pfm"));
  EXPECT_TRUE(HaveSameContents("flags.pfm", "preset.pfm"));
  EXPECT_FALSE(HaveSameContents("flags.pfm", "no_override.pfm"));
}

TEST_F(ParamFlagsTest, RejectsConflictingOrIncompleteParameters) {
  WriteFile("fast.json", RunCommand("presets fast"));
  const std::string match = "match left.png right.png -o d.pfm ";
  EXPECT_THAT(RunCommand(match + "--params fast.json --preset accurate", 1), HasSubstr("pass only one"));
  EXPECT_THAT(RunCommand(match + "--schedule checkerboard", 1), HasSubstr("params.iterations is unset"));
  RunCommand(match + "--schedule checkerboard --iterations 7 --levels 5");
}

}  // namespace
}  // namespace stereobp::cli
