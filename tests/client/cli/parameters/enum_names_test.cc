#include "client/cli/parameters/enum_names.h"

#include <gtest/gtest.h>

#include "stereobp/errors.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::cli {
namespace {

TEST(EnumNames, ParsesShortAndFullNamesInAnyCase) {
  for (const char* text : {"live", "LIVE", "STREAM_MODE_LIVE"}) {
    EXPECT_EQ(ParseEnumValue(*v1::StreamMode_descriptor(), "--mode", text), v1::STREAM_MODE_LIVE);
  }
  EXPECT_THROW(ParseEnumValue(*v1::StreamMode_descriptor(), "--mode", "alive"), InvalidArgument);
}

}  // namespace
}  // namespace stereobp::cli
