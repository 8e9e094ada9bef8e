#include "tests/client/cli/command_fixture.h"
#include "tests/support/server_process.h"

namespace stereobp::cli {
namespace {

using testing::HasSubstr;

using ClientFlagsTest = CommandTest;

TEST_F(ClientFlagsTest, AuthenticatedServerGivesTheSameOutputAsInProcessMatching) {
  WriteFile("token", "test-token-0123456789\r\n");
  const test::ServerProcess server({"--token-file", directory_ / "token"});
  const std::string server_flag = " --server " + server.address();
  RunCommand("match left.png right.png -o local.pfm");
  RunCommand("match left.png right.png -o remote.pfm --token-file token" + server_flag);
  EXPECT_TRUE(HaveSameContents("local.pfm", "remote.pfm"));
  RunCommand("match left.png right.png -o remote.pfm" + server_flag, 1);
  EXPECT_EQ(RunCommand("health --timeout 60" + server_flag), "SERVING\n");
  EXPECT_THAT(RunCommand("info --timeout 60 --token-file token" + server_flag), HasSubstr("balanced"));
  EXPECT_THAT(RunCommand("health --server unix:" + directory_ / "missing.sock", 1), HasSubstr("cannot reach"));
}

}  // namespace
}  // namespace stereobp::cli
