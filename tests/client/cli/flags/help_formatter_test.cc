#include <ranges>

#include "client/cli/parameters/param_fields.h"
#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using HelpFormatterTest = CommandTest;

TEST_F(HelpFormatterTest, ListsInputsAndOutputsFirstAndParametersByGroup) {
  for (const std::string command : {"match", "stream"}) {
    const std::string help = RunCommand(command + " --help");
    EXPECT_THAT(help, ContainsRegex("\nInput:\n.*\nOutputs:\n.*\nCalibration:\n.*\nServer:\n.*\nParameters:\n"));
    for (const ParamField& field : ListParamFields()) {
      const size_t section_start = help.find(std::format("\n{}:\n", GetGroupTitle(field.attributes.group)));
      ASSERT_NE(section_start, std::string::npos) << field.flag_name;
      const std::string section = help.substr(section_start, help.find("\n\n", section_start) + 1 - section_start);
      EXPECT_THAT(section, ContainsRegex(" --(\\[no-\\])?" + field.flag_name + "[ \n]"));
    }
  }
}

TEST_F(HelpFormatterTest, DescribesAdvancedParametersOnlyInHelpAll) {
  EXPECT_THAT(RunCommand("match --help"), Not(HasSubstr("--step-penalty INT")));
  EXPECT_THAT(RunCommand("match --help-all"), ContainsRegex("--step-penalty INT +[A-Z]"));
}

TEST_F(HelpFormatterTest, EverySubcommandHasHelpWithinTheLineWidth) {
  for (const std::string command : {"", "match", "stream", "calibrate", "calibration", "eval", "tune", "bench", "demo",
                                    "info", "health", "presets", "parameters"}) {
    const std::string help = RunCommand(command + " --help");
    EXPECT_THAT(help, HasSubstr("Usage: stereobp " + command));
    for (const auto line : help | std::views::split('\n')) EXPECT_LE(line.size(), 100) << std::string_view(line);
  }
}

}  // namespace
}  // namespace stereobp::cli
