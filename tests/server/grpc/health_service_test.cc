// The health service, on a server process with fake matchers.
#include <grpc/health/v1/health.grpc.pb.h>

#include <csignal>
#include <list>
#include <memory>
#include <string>

#include "tests/server/grpc/connection.h"

namespace stereobp::test {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

class HealthWatch {
 public:
  HealthWatch(Connection& connection, const std::string& service_name) {
    HealthCheckRequest request;
    request.set_service(service_name);
    reader_ = grpc::health::v1::Health::Stub(connection.channel()).Watch(&context_, request);
  }
  ~HealthWatch() { context_.TryCancel(); }

  // Returns the name of the next serving status, or "end:STATUS_CODE" if the call has finished.
  std::string ReadStatus() {
    HealthCheckResponse response;
    if (reader_->Read(&response)) return HealthCheckResponse::ServingStatus_Name(response.status());
    return "end:" + std::to_string(reader_->Finish().error_code());
  }

 private:
  CallContext context_;
  std::unique_ptr<grpc::ClientReader<HealthCheckResponse>> reader_;
};

TEST(HealthService, CheckRejectsUnknownServiceAndOversizedRequest) {
  const FakeServer server;
  Connection connection(server);
  const auto get_status_code = [&](const std::string& service_name) {
    HealthCheckRequest request;
    request.set_service(service_name);
    HealthCheckResponse response;
    return connection.CallUnary("/grpc.health.v1.Health/Check", request, response).error_code();
  };
  EXPECT_EQ(get_status_code("stereobp.v1.StereoService"), grpc::OK);
  EXPECT_EQ(get_status_code("other.Service"), grpc::NOT_FOUND);
  EXPECT_EQ(get_status_code(std::string(5000, 'x')), grpc::INVALID_ARGUMENT);
}

TEST(HealthService, WatchNeedsNoTokenAndReportsDraining) {
  FakeServer server({"--grace-period", "2"}, {"STEREOBP_TOKEN=secret"});
  Connection connection(server);
  HealthWatch watch(connection, "");
  EXPECT_EQ(watch.ReadStatus(), "SERVING");
  // The server must not notify these watches after they have ended.
  EXPECT_EQ(HealthWatch(connection, "stereobp.v1.StereoService").ReadStatus(), "SERVING");
  EXPECT_EQ(HealthWatch(connection, "other.Service").ReadStatus(), "SERVICE_UNKNOWN");
  EXPECT_EQ(HealthWatch(connection, std::string(5000, 'x')).ReadStatus(), "end:3");
  server.SendSignal(SIGTERM);
  EXPECT_EQ(watch.ReadStatus(), "NOT_SERVING");
  EXPECT_EQ(server.WaitForExit(), 0) << server.ReadLog();
}

TEST(HealthService, WatchesAreLimitedPerConnectionAndInTotal) {
  const FakeServer server({"--max-streams", "1"});
  Connection connection(server);
  std::list<HealthWatch> watches;
  for (int i = 0; i < 256; ++i) ASSERT_EQ(watches.emplace_back(connection, "").ReadStatus(), "SERVING");
  EXPECT_EQ(HealthWatch(connection, "").ReadStatus(), "end:8");
  EXPECT_EQ(connection.CallWithoutRequest("/grpc.health.v1.Health/Check"), grpc::RESOURCE_EXHAUSTED);
  EXPECT_EQ(connection.CallWithoutRequest(kReflectionV1Method), grpc::RESOURCE_EXHAUSTED);

  Connection load_balancer(server);
  HealthWatch last_watch(load_balancer, "");
  EXPECT_EQ(last_watch.ReadStatus(), "SERVING");
  EXPECT_EQ(load_balancer.CheckHealth(), "SERVING");
  EXPECT_EQ(watches.front().ReadStatus(), "end:14");
}

}  // namespace
}  // namespace stereobp::test
