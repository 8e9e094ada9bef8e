#include <csignal>
#include <format>

#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using StreamCommandTest = CommandTest;

TEST_F(StreamCommandTest, NamesOutputsAfterFramesAndContinuesAfterFailures) {
  for (uint32_t i = 0; i < 12; ++i) WritePair(std::format("l/{}.png", i), std::format("r/{}.png", i), i);
  WriteFile("l/3.png", "not an image");
  std::filesystem::remove(directory_ / "r/5.png");
  EXPECT_THAT(RunCommand("stream l r -o out --pictures visualizations", 1),
              AllOf(HasSubstr("10 frames matched, 2 failed"), HasSubstr("l/3.png"),
                    HasSubstr("l/5.png has no corresponding image")));
  EXPECT_EQ(io::ListImages(directory_ / "visualizations").size(), 10);
  RunCommand("match l/10.png r/10.png -o 10.pfm");
  EXPECT_TRUE(HaveSameContents("out/10.pfm", "10.pfm"));
  EXPECT_THAT(RunCommand("stream l r -o new/../l", 1), HasSubstr("contains input files"));
  EXPECT_THAT(RunCommand("stream l r -o out --format png --pictures out", 1), HasSubstr("would both write"));
}

TEST_F(StreamCommandTest, CompletesInFlightFramesOnSigterm) {
  for (uint32_t i = 0; i < 60; ++i) WritePair(std::format("l/{}.png", i), std::format("r/{}.png", i), 0);
  const std::string output = RunCommand(
      "stream l r -o out --rate 2 >summary & until [ -e out/0.pfm ] || ! kill -0 $!; do sleep 0.01; done; "
      "kill -TERM $!; wait $!",
      128 + SIGTERM);
  const auto file_count = std::distance(std::filesystem::directory_iterator(directory_ / "out"), {});
  EXPECT_EQ(std::stoi(ReadFile("summary")), file_count) << output;
  EXPECT_LT(file_count, 60);
}

TEST_F(StreamCommandTest, FinalizesTheVideoOnSigint) {
  for (int i = 0; i < 100; ++i) {
    for (const std::string side : {"left", "right"}) {
      WriteFile(std::format("{}/{}.png", side, i), ReadFile(side + ".png"));
    }
  }
  RunCommand(
      "stream left right -o out --video v.mp4 --rate 4 & until [ -e out/0.pfm ] || ! kill -0 $!; do sleep 0.01; done; "
      "kill -INT $!; wait $!",
      128 + SIGINT);
  EXPECT_THAT(RunCommand("stream v.mp4 --side-by-side --checks off"),
              HasSubstr(std::format("{} frames matched", io::ListDirectory(directory_ / "out").size())));
}

}  // namespace
}  // namespace stereobp::cli
