#include "server/base/trace_context.h"

#include <gmock/gmock.h>

namespace stereobp::server {
namespace {

TEST(ParseTraceId, RequiresWellFormedHeader) {
  EXPECT_EQ(ParseTraceId("00-0123456789abcdef0123456789abcdef-0123456789abcdef-01"),
            "0123456789abcdef0123456789abcdef");
  EXPECT_EQ(ParseTraceId("00-00000000000000000000000000000000-0123456789abcdef-01"), "");
  EXPECT_EQ(ParseTraceId("00-0123456789abcdef0123456789abcde\"-0123456789abcdef-01"), "");
  EXPECT_EQ(ParseTraceId("00-0123"), "");
}

}  // namespace
}  // namespace stereobp::server
