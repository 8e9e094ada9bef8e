#include "server/base/listen_address.h"

#include <gmock/gmock.h>

#include <stdexcept>

namespace stereobp::server {
namespace {

TEST(ListenAddress, DetectsLocalAndInvalidAddresses) {
  for (const char* text : {"127.0.0.1:1", "127.8.9.10:65535", "localhost:0", "[::1]:1", "unix:/run/s"}) {
    EXPECT_TRUE(ListenAddress("--listen", text).is_local()) << text;
  }
  for (const char* text : {"0.0.0.0:1", "[::]:1"}) {
    EXPECT_FALSE(ListenAddress("--listen", text).is_local()) << text;
  }
  for (const char* text :
       {"", "50051", ":50051", "localhost", "localhost:", "localhost:65536", "localhost:1x", "unix:"}) {
    EXPECT_THROW(ListenAddress("--listen", text), std::runtime_error) << text;
  }
}

}  // namespace
}  // namespace stereobp::server
