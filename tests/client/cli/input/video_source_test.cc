#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using VideoSourceTest = CommandTest;

TEST_F(VideoSourceTest, ReadsWrittenVideosAndReportsPrematureEnds) {
  for (const std::string name : {"1.png", "2.png", "3.png"}) WritePair("l/" + name, "r/" + name, 0);
  RunCommand("stream l r --video three.avi");
  RunCommand("stream l r --video two.mp4 --max-frames 2");
  EXPECT_THAT(RunCommand("stream three.avi two.mp4 --checks off", 1),
              AllOf(HasSubstr("2 frames matched"), HasSubstr("two.mp4 ends after 2 frames")));
  EXPECT_THAT(RunCommand("stream two.mp4 --side-by-side --video two.mp4", 1), HasSubstr("overwrite an input"));
  WriteFile("half.avi", ReadFile("three.avi").substr(0, ReadFile("three.avi").size() / 2));
  EXPECT_THAT(RunCommand("stream half.avi half.avi --checks off -o out", 1), HasSubstr("half.avi is truncated"));
  EXPECT_TRUE(std::filesystem::exists(directory_ / "out/000000.pfm"));
}

TEST_F(VideoSourceTest, ReadsAV4l2Device) {
  const std::string stream =
      "--version; LD_PRELOAD='" STEREOBP_FAKE_CAMERA_PATH "' \"$STEREOBP\" stream /dev/zero --side-by-side ";
  RunCommand(stream + "--capture-size 320x96 --capture-format YUYV --max-frames 3 -o out --num-disparities 16");
  const Image disparity = ReadGroundTruth(directory_ / "out/000002.pfm");
  ASSERT_EQ(disparity.size(), (ImageSize{160, 96}));
  EXPECT_NEAR(disparity.Row<float>(48)[80], 6, 0.5);
  EXPECT_THAT(RunCommand(stream + "--max-frames 1 --capture-size 640x480", 1),
              HasSubstr("does not support --capture-size 640x480"));
  EXPECT_THAT(RunCommand(stream + "--max-frames 1 --capture-format MJPG", 1),
              HasSubstr("does not support --capture-format MJPG"));
}

}  // namespace
}  // namespace stereobp::cli
