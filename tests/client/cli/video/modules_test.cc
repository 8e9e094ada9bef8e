#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using VideoModulesTest = CommandTest;

TEST_F(VideoModulesTest, ExecutableDoesNotLinkTheVideoLibraries) {
  EXPECT_THAT(RunCommand("--version; LD_TRACE_LOADED_OBJECTS=1 \"$STEREOBP\""),
              testing::AllOf(testing::HasSubstr("opencv_core"),
                             testing::Not(testing::ContainsRegex("videoio|highgui|imgcodecs"))));
}

}  // namespace
}  // namespace stereobp::cli
