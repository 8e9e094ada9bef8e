#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using MatchCommandTest = CommandTest;

TEST_F(MatchCommandTest, PrintsIterationsAsCsv) {
  const std::string match = "match left.png right.png -o d.pfm --iterations 2 --report-iterations";
  EXPECT_THAT(RunCommand(match + " --preset classic --schedule sweeps --smoothness truncated-quadratic"),
              ContainsRegex("^iteration,energy,lower_bound,elapsed_ms\n1,[0-9.]+,,[0-9.]+\n2,[0-9.]+,,[0-9.]+\n$"));
  EXPECT_THAT(RunCommand(match, 1), HasSubstr("params.schedule is banded"));
}

TEST_F(MatchCommandTest, StandardOutputHasASingleFormat) {
  const std::string flags =
      " --preset classic --iterations 1 --self-tuning-iterations 1 --focal-length 200 --baseline 1m >stdout.txt";
  RunCommand("match left.png right.png -o d.pfm" + flags);
  RunCommand("match left.png right.png -o d.pfm --params stdout.txt");
  EXPECT_THAT(RunCommand("match left.png right.png -o d.pfm --report-iterations" + flags), HasSubstr("smoothness_cap"));
  EXPECT_THAT(ReadFile("stdout.txt"), ContainsRegex("^iteration,[a-z_,]+\n1,[0-9.,]+\n$"));
  for (const std::string name : {"a.png", "b.png"}) WritePair("l/" + name, "r/" + name, 0);
  EXPECT_THAT(RunCommand("stream l r --report-iterations" + flags), HasSubstr("2 frames matched"));
  EXPECT_THAT(ReadFile("stdout.txt"), ContainsRegex("^frame,iteration,[a-z_,]+\n0,1,[0-9.,]+\n1,1,[0-9.,]+\n$"));
}

TEST_F(MatchCommandTest, ReportsInvalidArgumentsAndWritesNothing) {
  const std::string left_png = ReadFile("left.png");
  WriteFile("typo.json", R"({"fill_hole": true})");
  WriteFile("truncated.png", left_png.substr(0, 900));
  const std::string match = "match left.png right.png ";
  EXPECT_THAT(RunCommand("match left.png missing.png -o d.pfm", 1), HasSubstr("missing.png"));
  EXPECT_THAT(RunCommand("match truncated.png right.png -o d.pfm", 1), HasSubstr("truncated.png: corrupt PNG"));
  EXPECT_THAT(RunCommand(match + "-o d.jpg", 1),
              HasSubstr("--output is d.jpg, but must be a path that ends in .pfm or .png"));
  EXPECT_THAT(RunCommand(match + "-o ./left.png", 1), HasSubstr("overwrite an input"));
  EXPECT_THAT(RunCommand(match + "-o d.pfm --preset quick", 1), HasSubstr("balanced"));
  EXPECT_THAT(RunCommand(match + "-o d.pfm --num-disparities 0", 1), HasSubstr("num_disparities"));
  EXPECT_THAT(RunCommand(match + "-o d.pfm --num-disparities 1.5", 2), HasSubstr("must be an integer"));
  EXPECT_THAT(RunCommand(match + "-o d.pfm --params typo.json", 1), HasSubstr("fill_hole"));
  EXPECT_THAT(RunCommand(match, 2), HasSubstr("--output"));
  EXPECT_FALSE(std::filesystem::exists(directory_ / "d.pfm"));
  EXPECT_TRUE(ReadFile("left.png") == left_png);
}

}  // namespace
}  // namespace stereobp::cli
