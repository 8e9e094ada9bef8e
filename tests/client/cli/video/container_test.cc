#include "client/cli/video/container.h"

#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using VideoContainerTest = CommandTest;

TEST_F(VideoContainerTest, DetectsTruncationByOneByte) {
  for (const std::string name : {"v.avi", "v.mkv", "v.mp4"}) {
    RunCommand("stream left.png right.png --video " + name);
    EXPECT_FALSE(video::IsTruncated(directory_ / name)) << name;
    std::filesystem::resize_file(directory_ / name, ReadFile(name).size() - 1);
    EXPECT_TRUE(video::IsTruncated(directory_ / name)) << name;
  }
  EXPECT_FALSE(video::IsTruncated(directory_ / "left.png"));
}

}  // namespace
}  // namespace stereobp::cli
