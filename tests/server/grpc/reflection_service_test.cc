// Server reflection, on the production server executable.
#include <grpc/reflection/v1/reflection.pb.h>

#include <cstdio>

#include "tests/server/grpc/connection.h"

namespace stereobp::test {
namespace {

using testing::HasSubstr;

TEST(ReflectionService, DescribesServiceAndRejectsOversizedRequests) {
  const ServerProcess server;
  Connection connection(server);
  for (const char* method : {kReflectionV1Method, kReflectionV1AlphaMethod}) {
    SCOPED_TRACE(method);
    grpc::reflection::v1::ServerReflectionRequest request;
    grpc::reflection::v1::ServerReflectionResponse response;
    request.set_file_containing_symbol("stereobp.v1.StereoService.Match");
    ASSERT_TRUE(connection.CallUnary(method, request, response).ok());
    const auto& files = response.file_descriptor_response().file_descriptor_proto();
    EXPECT_THAT(files, testing::IsSupersetOf({HasSubstr("MatchStream"), HasSubstr("fill_holes")}));
    request.set_file_by_filename("none.proto");
    ASSERT_TRUE(connection.CallUnary(method, request, response).ok());
    EXPECT_EQ(response.error_response().error_code(), grpc::NOT_FOUND);
    request.set_host(std::string(1 << 20, 'x'));
    EXPECT_EQ(connection.CallUnary(method, request, response).error_code(), grpc::INVALID_ARGUMENT);
  }
}

TEST(ReflectionService, GrpcurlCanListAndCallMethods) {
  const auto run_command = [](const std::string& command) {
    // NOLINTNEXTLINE(bugprone-command-processor): the command contains only test constants.
    const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen((command + " 2>&1").c_str(), "r"), pclose);
    std::string output(1 << 16, '\0');
    output.resize(std::fread(output.data(), 1, output.size(), pipe.get()));
    return output;
  };
  if (run_command("command -v grpcurl").empty()) GTEST_SKIP() << "grpcurl is not on PATH";
  const ServerProcess server;
  const std::string target = " -plaintext -max-time 60 " + server.address();
  const std::string image = R"({"width": 2, "height": 1, "format": "PIXEL_FORMAT_MONO8", "data": "AAA="})";
  EXPECT_THAT(run_command("grpcurl" + target + " list"), HasSubstr("stereobp.v1.StereoService"));
  EXPECT_THAT(run_command("grpcurl" + target + " grpc.health.v1.Health/Check"), HasSubstr("\"SERVING\""));
  EXPECT_THAT(run_command(R"(grpcurl -d '{"left": )" + image + R"(, "right": )" + image + "}'" + target +
                          " stereobp.v1.StereoService/Match"),
              HasSubstr("PIXEL_FORMAT_FLOAT32"));
}

}  // namespace
}  // namespace stereobp::test
