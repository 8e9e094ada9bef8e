#include "tests/client/cli/command_fixture.h"
#include "tests/support/server_process.h"

namespace stereobp::cli {
namespace {

using testing::HasSubstr;

using BenchCommandTest = CommandTest;

TEST_F(BenchCommandTest, SupportsTheTemporalPrior) {
  EXPECT_THAT(RunCommand("bench --size 64x32 --duration 0.05 --temporal"), HasSubstr("frames/s"));
}

TEST_F(BenchCommandTest, ReportsLatencyAndTheMaximumStreamCount) {
  const test::ServerProcess server;
  const std::string bench = "bench --size 64x32 --server " + server.address();
  EXPECT_THAT(RunCommand(bench + " --duration 0.3 --streams 2"), HasSubstr("frames/s, latency p50"));
  EXPECT_THAT(RunCommand(bench + " --duration 0.3 --rate 50 --max-latency-ms 0.001"), HasSubstr("dropped: 0\n"));
}

}  // namespace
}  // namespace stereobp::cli
