#include "tests/client/cli/command_fixture.h"
#include "tests/support/server_process.h"

namespace stereobp::cli {
namespace {

using InfoCommandTest = CommandTest;

TEST_F(InfoCommandTest, ExplainsThatTheHealthAddressHasNoService) {
  const std::string health_address = "unix:" + directory_ / "health";
  const test::ServerProcess server({"--health-listen", health_address});
  EXPECT_THAT(RunCommand("info --timeout 60 --server " + health_address, 1),
              testing::ContainsRegex("there is no stereobp service at .*--health-listen"));
}

}  // namespace
}  // namespace stereobp::cli
