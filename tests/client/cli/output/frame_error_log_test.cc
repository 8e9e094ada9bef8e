#include "client/cli/output/frame_error_log.h"

#include <algorithm>

#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using FrameErrorLogTest = CommandTest;

TEST_F(FrameErrorLogTest, PrintsARepeatedDiagnosticOnceAndThenItsCount) {
  for (const char* name : {"1.png", "2.png", "3.png"}) WritePair(std::string("l/") + name, "r/1.png", 0);
  const std::string output = RunCommand("stream l l -o out", 1);
  EXPECT_THAT(output, AllOf(HasSubstr("frame 1: both views are the same image"), HasSubstr("[identical_views]\n"),
                            HasSubstr("3 frames (last: 3): invalidated by identical_views")));
  EXPECT_EQ(std::ranges::count(output, '\n'), 3);
  EXPECT_THAT(RunCommand("match left.png left.png -o d.pfm --checks report"), HasSubstr("[identical_views]"));
}

TEST_F(FrameErrorLogTest, SuggestsARangeInTermsOfFlags) {
  EXPECT_THAT(RunCommand("match left.png right.png -o d.pfm --min-disparity -1024 --num-disparities 1024", 1),
              testing::ContainsRegex("set --min-disparity to -?[0-9]+ and --num-disparities to "));
}

TEST_F(FrameErrorLogTest, ReportsAnInvalidationAfterAWarningWithTheSameCode) {
  v1::MatchResponse response;
  v1::Diagnostic& diagnostic = *response.add_diagnostics();
  diagnostic.set_code(v1::DIAGNOSTIC_CODE_ROWS_MISALIGNED);
  FrameErrorLog log;
  EXPECT_EQ(log.AddResponse("1", response).size(), 1);
  diagnostic.set_result_withheld(true);
  EXPECT_THAT(log.AddResponse("2", response), testing::ElementsAre(HasSubstr("All pixels are marked unknown")));
}

TEST_F(FrameErrorLogTest, ReportsAnEmptyResultThatHasNoDiagnostic) {
  WriteFile("mask.pgm", "P5 160 96 255\n" + std::string(size_t{160} * 96, 'x'));
  EXPECT_THAT(RunCommand("match left.png right.png -o d.pfm --mask mask.pgm"), HasSubstr("no pixel has a known"));
  EXPECT_EQ(RunCommand("match left.png right.png -o d.pfm"), "");
}

TEST_F(FrameErrorLogTest, MatchAndDemoFailForAnInvalidatedPair) {
  EXPECT_THAT(RunCommand("match left.png left.png -o d.pfm", 1), HasSubstr("[identical_views]"));
  EXPECT_THAT(RunCommand("demo left.png left.png", 1), HasSubstr("[identical_views]"));
}

}  // namespace
}  // namespace stereobp::cli
