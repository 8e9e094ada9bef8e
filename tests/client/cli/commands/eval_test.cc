#include <format>

#include "client/cli/eval/metrics.h"
#include "tests/client/cli/command_fixture.h"
#include "tests/client/cli/street_fixture.h"

namespace stereobp::cli {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

using EvalCommandTest = CommandTest;

TEST_F(EvalCommandTest, ReportsTheErrorOfTheMatchCommandsOutput) {
  WriteDisparity(directory_ / "set/a/gt.pfm", WritePair("set/a/left.png", "set/a/right.png", 0).view());
  RunCommand("match left.png right.png -o d.pfm --num-disparities 16 --min-disparity 1 --fill-holes");
  const double bad_percent = ComputeBadPercent(ReadGroundTruth(directory_ / "d.pfm"),
                                               ReadGroundTruth(directory_ / "set/a/gt.pfm"), {.pixels = 0.5});
  EXPECT_THAT(RunCommand("eval set --sgbm --bad 0.5 --pictures out --num-disparities 16 --min-disparity 1"),
              AllOf(ContainsRegex(std::format("mean +stereobp +16 +[0-9.]+ +{:.2f} ", bad_percent)),
                    ContainsRegex("mean +sgbm")));
  EXPECT_EQ(io::ListImages(directory_ / "out").size(), 4);
  EXPECT_THAT(RunCommand("eval out", 1), HasSubstr("contains no scene"));
}

TEST_F(EvalCommandTest, NamesTheCauseOfAnInvalidation) {
  for (const std::string scene : {"set/a/", "set/b/"}) {
    WriteDisparity(directory_ / (scene + "gt.pfm"), WritePair(scene + "left.png", scene + "right.png", 0).view());
  }
  WriteFile("set/b/right.png", ReadFile("set/b/left.png"));
  EXPECT_THAT(RunCommand("eval set"),
              AllOf(HasSubstr("b: both views are the same image"), HasSubstr(" -  invalidated by identical_views\n"),
                    HasSubstr("1 of 2 invalidated\n"), testing::Not(HasSubstr("nan"))));
  EXPECT_THAT(RunCommand("eval set --checks report"), testing::Not(HasSubstr("invalidated")));
}

TEST_F(EvalCommandTest, ErrorScaleAppliesToThresholdsAndMeanErrors) {
  WriteDisparity(directory_ / "set/a/gt.pfm", WritePair("set/a/left.png", "set/a/right.png", 0).view());
  RunCommand("match left.png right.png -o d.pfm --num-disparities 16 --fill-holes");
  const Image estimate = ReadGroundTruth(directory_ / "d.pfm");
  const Image ground_truth = ReadGroundTruth(directory_ / "set/a/gt.pfm");
  EXPECT_THAT(RunCommand("eval set --bad 2 --error-scale 4 --num-disparities 16"),
              ContainsRegex(std::format(
                  " {:.2f} +[0-9.]+ +{:.2f} +{:.2f} ", ComputeBadPercent(estimate, ground_truth, {.pixels = 0.5}),
                  4 * ComputeMeanError(estimate, ground_truth), 4 * ComputeRmsError(estimate, ground_truth))));
}

TEST_F(EvalCommandTest, EvaluatesOnePartOfEachDataset) {
  for (const std::string scene : {"one/hall_1l/", "one/hall_1s/", "one/yard_1l/", "two/07/", "two/08/"}) {
    WriteDisparity(directory_ / (scene + "gt.pfm"), WritePair(scene + "left.png", scene + "right.png", 0).view());
  }
  EXPECT_THAT(RunCommand("eval one two/07 two/08 --part test"),
              AllOf(ContainsRegex("kept-bad\nyard_1l [^\n]*\n08 [^\n]*\nmean:one [^\n]*\nmean:two [^\n]*\nmean "),
                    HasSubstr("two identify no locations")));
  WriteFile("split.txt", "test hall_*\n");
  EXPECT_THAT(RunCommand("eval one --part validation --split split.txt"),
              ContainsRegex("kept-bad\nyard_1l [^\n]*\nmean "));
  EXPECT_THAT(RunCommand("eval two --part test --split split.txt", 1), HasSubstr("matches no scene"));
  EXPECT_THAT(RunCommand("eval two/07 --part test", 1), HasSubstr("--part is test, which has no scene"));
}

using EvalAblationTest = StreetCommandTest;

TEST_F(EvalAblationTest, PrintsOneRowPerVariant) {
  EXPECT_THAT(
      RunCommand("eval street --ablation" + street_flags_),
      ContainsRegex(
          "vehicles\n.*mean +grid .*mean +occluded [^\n]* [1-9][0-9]\\...\nmean +displets [^\n]* [0-9]\\...\n$"));
  EXPECT_THAT(RunCommand("eval street --objects --preset accurate", 1), HasSubstr("--focal-length"));
  EXPECT_THAT(RunCommand("eval street --objects", 1), HasSubstr("--preset accurate"));
}

TEST_F(EvalAblationTest, ObjectsAutoNeedsNoMask) {
  EXPECT_THAT(RunCommand("eval --objects auto street" + street_flags_),
              ContainsRegex("mean +stereobp [^\n]* [1-9][0-9]\\...\nmean +auto [^\n]* [0-9]\\...\n$"));
  std::filesystem::remove(directory_ / "street/objects.png");
  EXPECT_THAT(RunCommand("eval street --objects auto" + street_flags_), ContainsRegex("mean +auto [^\n]* -\n$"));
  EXPECT_THAT(RunCommand("eval --objects street" + street_flags_, 1), HasSubstr("has no object mask"));
}

}  // namespace
}  // namespace stereobp::cli
