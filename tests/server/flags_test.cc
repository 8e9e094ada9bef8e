// Flags, environment variables and startup errors, on a server process.
#include "tests/server/grpc/connection.h"

namespace stereobp::test {
namespace {

using testing::HasSubstr;

TEST(Flags, FlagsOverrideEnvironmentVariables) {
  const ServerProcess server({"--workers", "3"},
                             {"STEREOBP_WORKERS=5", "STEREOBP_BACKEND=cpu", "STEREOBP_MAX_MEMORY=2GiB"});
  v1::GetServerInfoResponse info;
  ASSERT_EQ(Connection(server).GetServerInfo(info), grpc::OK);
  EXPECT_EQ(info.backend(), "cpu");
  EXPECT_THAT(info.backend_reason(), HasSubstr("--backend cpu"));
  EXPECT_EQ(info.workers_size(), 3);
  EXPECT_THAT(info.presets(), testing::Contains("balanced"));
  EXPECT_EQ(info.limits().max_host_memory_bytes(), uint64_t{2} << 30);
  EXPECT_GE(info.limits().max_pixels(), 8192 * 4320);
}

TEST(Flags, InvalidConfigurationFailsStartupWithError) {
  const ServerProcess other_server;
  const auto expect_startup_failure = [](const std::vector<std::string>& flags, int expected_status,
                                         const std::string& expected_error) {
    ServerProcess server(flags, {"CUDA_VISIBLE_DEVICES="});
    EXPECT_EQ(server.WaitForExit(), expected_status) << flags[0];
    EXPECT_THAT(server.ReadLog(), HasSubstr(expected_error));
  };
  expect_startup_failure({"--backend", "cuda"}, 1, "requires a usable GPU");
  expect_startup_failure({"--metrics-listen", other_server.metrics_address()}, 1,
                         other_server.metrics_address() + " (--metrics-listen): Address already in use");
  expect_startup_failure({"--listen", "unix:/nonexistent/socket"}, 1, "No such file or directory");
  expect_startup_failure({"--listen", "50051"}, 1, "must be HOST:PORT");
  expect_startup_failure({"--workers", "0"}, 2, "--workers: is 0");
  expect_startup_failure({"--max-pixels", "-1"}, 2, "--max-pixels: is -1");
  expect_startup_failure({"--grace-period", "nan"}, 2, "--grace-period: is nan");
}

// The port is in use, so a server that passes the authentication check then fails to listen. The test never opens a
// port to the network.
TEST(Flags, NonLoopbackAddressRequiresAuthenticationOrNoAuth) {
  const FakeServer port_owner;
  const std::string wildcard_address = "0.0.0.0" + port_owner.address().substr(port_owner.address().rfind(':'));
  const auto get_startup_log = [&](const std::vector<std::string>& environment) {
    FakeServer server({"--listen", wildcard_address}, environment);
    EXPECT_EQ(server.WaitForExit(), 1);
    return server.ReadLog();
  };
  EXPECT_THAT(get_startup_log({}), HasSubstr("or --no-auth"));
  EXPECT_THAT(get_startup_log({"STEREOBP_NO_AUTH=false"}), HasSubstr("or --no-auth"));
  EXPECT_THAT(get_startup_log({"STEREOBP_TOKEN="}), HasSubstr("STEREOBP_TOKEN contains no token"));
  EXPECT_THAT(get_startup_log({"STEREOBP_NO_AUTH=true"}), HasSubstr("cannot listen"));
  EXPECT_THAT(get_startup_log({"STEREOBP_TOKEN=t"}), HasSubstr("--allow-plaintext-tokens"));
  EXPECT_THAT(get_startup_log({"STEREOBP_TOKEN=t", "STEREOBP_NO_AUTH=true"}), HasSubstr("--allow-plaintext-tokens"));
  EXPECT_THAT(get_startup_log({"STEREOBP_TOKEN=t", "STEREOBP_ALLOW_PLAINTEXT_TOKENS=true"}),
              HasSubstr("cannot listen"));
}

}  // namespace
}  // namespace stereobp::test
