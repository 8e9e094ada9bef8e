// Tests the command line of stereobp-gpu-check.
#include "engine/gpu_check/options.h"

#include <gmock/gmock.h>

#include <vector>

#include "stereobp/errors.h"

namespace stereobp::gpu_check {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::optional<Options> ParseArguments(std::vector<const char*> arguments) {
  arguments.insert(arguments.begin(), "stereobp-gpu-check");
  return ParseOptions(static_cast<int>(arguments.size()), arguments.data());
}

TEST(GpuCheckOptions, ParsesFlagsAndSizesInAnyOrder) {
  const Options options =
      ParseArguments({"45x19X24", "--device=2", "--preset", "fast", "8x4x2", "--repeats", "010"}).value();
  EXPECT_EQ(options.device, 2);
  EXPECT_EQ(options.repeat_count, 10);
  ASSERT_EQ(options.workloads.size(), 2);
  const auto& [name, check_case] = options.workloads[0];
  EXPECT_EQ(name, "fast 45x19X24");
  EXPECT_EQ(check_case.width, 45);
  EXPECT_EQ(check_case.height, 19);
  EXPECT_EQ(check_case.params.num_disparities, 24);
}

TEST(GpuCheckOptions, DefaultWorkloadsDependOnPreset) {
  EXPECT_EQ(ParseArguments({})->workloads.size(), 10);
  EXPECT_EQ(ParseArguments({"--preset", "night"})->workloads.size(), 2);
}

TEST(GpuCheckOptions, HelpReturnsNoOptions) { EXPECT_FALSE(ParseArguments({"-h"}).has_value()); }

TEST(GpuCheckOptions, ErrorsNameArgumentAndValue) {
  const auto expect_error = [](const std::vector<const char*>& arguments, const char* message) {
    EXPECT_THAT([&] { ParseArguments(arguments); }, ThrowsMessage<InvalidArgument>(HasSubstr(message)));
  };
  expect_error({"--repeats", "0"}, "--repeats is '0', but must be an integer from 1 to 10000");
  expect_error({"--device", "1x"}, "--device is '1x'");
  expect_error({"640x480"}, "SIZE is '640x480'");
  expect_error({"640x0x64"}, "HEIGHT is '0'");
  expect_error({"--preset", "crf"}, "--preset is crf");
  expect_error({"--unknown"}, "--unknown");
}

}  // namespace
}  // namespace stereobp::gpu_check
