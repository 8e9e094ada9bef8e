// Bearer tokens, on a server process with fake matchers.
#include <fstream>

#include "tests/server/grpc/connection.h"
#include "tests/support/temporary_directory.h"

namespace stereobp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Authentication, EveryMethodExceptHealthRequiresToken) {
  const TemporaryDirectory directory;
  const std::string path = directory / "tokens";
  std::ofstream(path) << "secret-one\r\n";
  const FakeServer server({"--token-file", path, "--log-level", "debug"}, {"STEREOBP_TOKEN=secret-two"});
  Connection connection(server);
  EXPECT_EQ(connection.CheckHealth(), "SERVING");
  v1::GetServerInfoResponse info;
  EXPECT_EQ(connection.GetServerInfo(info), grpc::UNAUTHENTICATED);
  for (const char* method : {kReflectionV1Method, kReflectionV1AlphaMethod, kUnknownMethod}) {
    EXPECT_EQ(connection.CallUnary(method, info, info).error_code(), grpc::UNAUTHENTICATED) << method;
  }
  EXPECT_THAT(Stream(connection).ReadToEnd(), ElementsAre("end:16"));
  EXPECT_EQ(FormatOutcome(connection.Match(MakeFakeRequest(1), {{"authorization", "Bearer secret-three"}})), "0:16");
  EXPECT_EQ(FormatOutcome(connection.Match(MakeFakeRequest(1), {{"authorization", "Bearer secret-one"}})), "1");
  EXPECT_EQ(FormatOutcome(connection.Match(MakeFakeRequest(1), {{"authorization", "Bearer secret-two"}})), "1");
  EXPECT_EQ(server.GetMetric(R"(stereobp_refused_calls_total{cause="unauthenticated"})"), 6);
  EXPECT_THAT(server.ReadLog(), testing::AllOf(HasSubstr("call refused"), testing::Not(HasSubstr("secret"))));
}

// With gRPC's unary handler, these calls would wait for a request until their deadline.
TEST(Authentication, UnaryCallIsRejectedBeforeItsRequestArrives) {
  const FakeServer server({}, {"STEREOBP_TOKEN=secret"});
  Connection connection(server);
  EXPECT_EQ(connection.CallWithoutRequest(kMatchMethod), grpc::UNAUTHENTICATED);
  EXPECT_EQ(connection.CallWithoutRequest("/stereobp.v1.StereoService/GetServerInfo"), grpc::UNAUTHENTICATED);
}

}  // namespace
}  // namespace stereobp::test
