#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using FailedWriteTest = CommandTest;

TEST_F(FailedWriteTest, AnErrorOnStandardOutputFailsTheCommand) {
  WriteFile("calib.txt", kMiddleburyCalibration);
  std::filesystem::create_symlink(STEREOBP_SOURCE_DIR "/docs/sample", directory_ / "sample");
  for (const char* arguments :
       {"presets fast >/dev/full", "parameters >/dev/full", "calibration calib.txt >/dev/full", "--help >/dev/full",
        "eval sample --preset fast >/dev/full", "stream left.png right.png >&-"}) {
    EXPECT_THAT(RunCommand(arguments, 1), testing::HasSubstr("cannot write to standard output"));
  }
}

TEST_F(FailedWriteTest, AnIncompleteFileIsNotKept) {
  for (uint32_t i = 0; i < 6; ++i) WritePair(std::format("l/{}.png", i), std::format("r/{}.png", i), i);
  const auto run_with_size_limit = [&](size_t max_bytes, const std::string& arguments) {
    return RunCommand(std::format(R"(--version; prlimit --fsize={} "$STEREOBP" {})", max_bytes, arguments), 1);
  };
  EXPECT_THAT(run_with_size_limit(4096, "match left.png right.png -o out/d.pfm"),
              testing::HasSubstr("cannot write out/d.pfm"));
  for (const std::string name : {"v.mkv", "v.mp4", "v.avi"}) {
    RunCommand("stream l r --video " + name);
    EXPECT_THAT(run_with_size_limit(ReadFile(name).size() * 3 / 4, "stream l r --video out/" + name),
                testing::HasSubstr("cannot write all 6 frames"));
  }
  EXPECT_TRUE(std::filesystem::is_empty(directory_ / "out"));
}

}  // namespace
}  // namespace stereobp::cli
