#include "client/cli/parameters/reference.h"

#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using testing::HasSubstr;

using ParameterReferenceTest = CommandTest;

TEST_F(ParameterReferenceTest, CommittedPageIsUpToDate) {
  EXPECT_TRUE(io::ReadTextFile(STEREOBP_SOURCE_DIR "/docs/parameters.md") == RunCommand("parameters"))
      << "docs/parameters.md is stale; run `stereobp parameters > docs/parameters.md`";
}

TEST_F(ParameterReferenceTest, ListsRangesPresetOverridesAndEnumValues) {
  const std::string page = FormatParameterReference();
  EXPECT_THAT(page, HasSubstr("| `num_disparities`<br>`--num-disparities` | 1 to 1024 | unset | "));
  EXPECT_THAT(page,
              HasSubstr(std::format("| 0 to 100 | 0<br>`accurate`: {}", PresetParams("accurate").plane_iterations)));
  EXPECT_THAT(page, testing::ContainsRegex(R"(\| `min-sum` \| `INFERENCE_MIN_SUM` \| [A-Z])"));
}

}  // namespace
}  // namespace stereobp::cli
