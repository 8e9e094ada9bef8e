#include <regex>

#include "proto/convert/params_file.h"
#include "tests/client/cli/command_fixture.h"
#include "tests/support/server_process.h"

namespace stereobp::cli {
namespace {

using testing::HasSubstr;

class TuneCommandTest : public CommandTest {
 protected:
  TuneCommandTest() {
    for (uint32_t seed = 0; seed < 3; ++seed) {
      const std::string scene = "set/" + std::to_string(seed);
      WriteDisparity(directory_ / (scene + "/gt.pfm"),
                     WritePair(scene + "/left.png", scene + "/right.png", seed).view());
    }
  }
};

TEST_F(TuneCommandTest, ReducesTheErrorAndWritesAServerPreset) {
  const std::string output = RunCommand(
      "tune set -o presets/custom.json --preset classic --smoothness-weight 0.01 --max-trials 40 --keep data-cost");
  std::smatch errors;
  ASSERT_TRUE(
      std::regex_search(output, errors, std::regex("Test part.*\n.*bad pixels ([0-9.]+)% before, ([0-9.]+)% after")))
      << output;
  EXPECT_LT(std::stod(errors[2]), std::stod(errors[1]) / 2);
  EXPECT_EQ(convert::ReadParamsFile(directory_ / "presets/custom.json").data_cost(), v1::DATA_COST_ABSOLUTE_DIFFERENCE);

  const test::ServerProcess server({"--presets", directory_ / "presets"});
  const std::string server_flag = " --server " + server.address();
  RunCommand("match left.png right.png -o local.pfm --params presets/custom.json");
  RunCommand("match left.png right.png -o remote.pfm --preset custom" + server_flag);
  EXPECT_TRUE(HaveSameContents("local.pfm", "remote.pfm"));
  EXPECT_THAT(RunCommand("info --timeout 60" + server_flag), HasSubstr("\"custom\""));
  EXPECT_THAT(RunCommand("match left.png right.png -o remote.pfm --preset unknown" + server_flag, 1),
              HasSubstr(" custom"));
}

TEST_F(TuneCommandTest, TestPartDoesNotAffectTheResult) {
  std::filesystem::copy(directory_ / "set", directory_ / "other", std::filesystem::copy_options::recursive);
  const std::string flags = " set other --preset classic --smoothness-weight 0.01 --max-trials 8";
  const std::string output = RunCommand("tune -o first.json" + flags);
  EXPECT_THAT(output, testing::ContainsRegex("Validation part: relative loss 0.[0-9]+\n  other, 2 scenes[^\n]*\n  set, "
                                             "2 scenes[^\n]*\nTest part[^\n]*\n  other, 1 scene:"));
  WriteFile("set/2/gt.pfm", ReadFile("set/0/gt.pfm"));
  const std::string changed_output = RunCommand("tune -o second.json" + flags);
  EXPECT_TRUE(HaveSameContents("first.json", "second.json"));
  EXPECT_NE(changed_output.substr(changed_output.find("  set, 1 scene:"), 50),
            output.substr(output.find("  set, 1 scene:"), 50));
}

TEST_F(TuneCommandTest, KeepsTheBestParametersOnSigterm) {
  const std::string output = RunCommand(
      "tune set -o best.json --preset classic & until [ -e best.json ]; do sleep 0.02; done; kill $!; wait $!");
  EXPECT_THAT(output, HasSubstr("Wrote best.json"));
  EXPECT_NO_THROW(convert::ResolveParams(convert::ReadParamsFile(directory_ / "best.json")));
}

TEST_F(TuneCommandTest, ReportsInvalidArguments) {
  EXPECT_THAT(RunCommand("tune set/0 -o p.json", 1), HasSubstr("at least 2"));
  EXPECT_THAT(RunCommand("tune set -o p.json --keep color", 1), HasSubstr("--keep is \"color\""));
}

TEST_F(TuneCommandTest, NamesAnInvalidatedScene) {
  WriteFile("set/0/right.png", ReadFile("set/0/left.png"));
  EXPECT_THAT(RunCommand("tune set -o p.json --max-trials 2"), HasSubstr("0 is invalidated"));
}

}  // namespace
}  // namespace stereobp::cli
