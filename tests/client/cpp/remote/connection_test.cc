// Tests the connection options that need no server. This file must not use the engine.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "proto/transport/status.h"
#include "stereobp/remote_client.h"
#include "tests/support/temporary_directory.h"

namespace stereobp {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Connection, RejectsInvalidOptions) {
  const test::TemporaryDirectory directory;
  const std::string address = "unix:" + directory / "missing_socket";
  EXPECT_THAT([] { Connect({.address = ""}); }, ThrowsMessage<InvalidArgument>(HasSubstr("address is empty")));
  EXPECT_THAT([&] { Connect({.address = address, .token = "two\nlines"}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("token has an invalid character at index 3")));
  EXPECT_THAT([&] { Connect({.address = address, .tls = TlsOptions{.certificate = "PEM"}}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("tls.private_key is empty")));
}

TEST(Connection, FailsImmediatelyWithoutAConnectTimeout) {
  const test::TemporaryDirectory directory;
  const std::string address = "unix:" + directory / "missing_socket";
  EXPECT_THAT([&] { Connect({.address = address})->Match({}); },
              ThrowsMessage<ServiceError>(HasSubstr("cannot reach a server at " + address)));
}

TEST(Connection, FrameDeadlineExpiresWhileConnecting) {
  const test::TemporaryDirectory directory;
  const auto client =
      Connect({.address = "unix:" + directory / "missing_socket", .connect_timeout = std::chrono::seconds(600)});
  v1::MatchRequest request;
  request.set_deadline_ms(20);
  EXPECT_EQ(transport::GetStatusCode(client->Match(request).status()), transport::StatusCode::kDeadlineExceeded);
}

}  // namespace
}  // namespace stereobp
