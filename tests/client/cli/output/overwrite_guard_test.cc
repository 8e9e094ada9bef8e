#include <filesystem>

#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

class OverwriteGuardTest : public CommandTest {
 protected:
  void CreateLink(const std::string& link, const std::string& target) const {
    std::filesystem::create_directories(std::filesystem::path(directory_ / link).parent_path());
    std::filesystem::create_symlink(target, directory_ / link);
  }

  void ExpectInputIsKept(const std::string& arguments, const std::string& input) const {
    const std::string contents = ReadFile(input);
    EXPECT_THAT(RunCommand(arguments, 1), testing::HasSubstr("would overwrite an input"));
    EXPECT_TRUE(ReadFile(input) == contents) << arguments;
  }
};

TEST_F(OverwriteGuardTest, MatchKeepsEveryInput) {
  CreateLink("alias", ".");
  CreateLink("link.png", "left.png");
  std::filesystem::create_hard_link(directory_ / "left.png", directory_ / "hard.png");
  for (const std::string output :
       {"new/../left.png", "new/../alias/left.png", "alias/left.png", "link.png", "hard.png"}) {
    ExpectInputIsKept("match left.png right.png -o " + output, "left.png");
  }
  ExpectInputIsKept("match link.png right.png --picture left.png", "left.png");
  ExpectInputIsKept("demo left.png right.png --picture new/../right.png", "right.png");
  WriteFile("params.json", "{}");
  ExpectInputIsKept("match left.png right.png --params params.json --drift params.json", "params.json");
  EXPECT_FALSE(std::filesystem::exists(directory_ / "new"));
}

TEST_F(OverwriteGuardTest, StreamKeepsEveryInput) {
  WritePair("l/1.png", "r/1.png", 0);
  WriteFile("data/1.png", ReadFile("left.png"));
  CreateLink("links/1.png", "../data/1.png");
  ExpectInputIsKept("stream links r --pictures data", "data/1.png");
  ExpectInputIsKept("stream l r --pictures new/../l", "l/1.png");
  ExpectInputIsKept("stream l r --mask data/1.png --confidence data", "data/1.png");
  WriteFile("data/1.json", "{}");
  ExpectInputIsKept("stream l r --params data/1.json --drift data", "data/1.json");

  RunCommand("stream l r --video v.avi");
  ExpectInputIsKept("stream v.avi v.avi --video new/../v.avi", "v.avi");
  WriteFile("data/000000.png", ReadFile("left.png"));
  ExpectInputIsKept("stream v.avi v.avi --mask data/000000.png --pictures data", "data/000000.png");
  CreateLink("rig.yml", "v.avi");
  ExpectInputIsKept("calibrate v.avi v.avi --board 9x6 --square 25mm -o rig.yml", "v.avi");
}

TEST_F(OverwriteGuardTest, EvalAndTuneKeepEveryInput) {
  for (const std::string scene : {"set/bike/", "set/desk/"}) {
    WriteFile(scene + "gt.pfm", io::EncodePfm(WritePair(scene + "left.png", scene + "right.png", 0).view()));
  }
  WriteFile("params.json", "{}");
  ExpectInputIsKept("tune set --max-trials 1 --params params.json -o params.json", "params.json");
  ExpectInputIsKept("tune set --max-trials 1 -o set/desk/gt.pfm", "set/desk/gt.pfm");
  std::filesystem::rename(directory_ / "set/desk/left.png", directory_ / "bike-stereobp.png");
  CreateLink("set/desk/left.png", "../../bike-stereobp.png");
  ExpectInputIsKept("eval set --pictures .", "bike-stereobp.png");
}

TEST_F(OverwriteGuardTest, RejectsTwoOutputsThatAreTheSameFile) {
  WritePair("l/1.png", "r/1.png", 0);
  CreateLink("dangling", "out");
  CreateLink("dangling.png", "d.png");
  for (const char* arguments :
       {"match left.png right.png -o out/d.png --picture dangling/d.png",
        "match left.png right.png -o d.png --picture dangling.png", "stream l r --confidence out --pictures dangling",
        "stream l r --focal-length 200 --baseline 1m --drift out --corrected-calibration out/1.json"}) {
    EXPECT_THAT(RunCommand(arguments, 1), testing::HasSubstr("would both write"));
  }
  CreateLink("loop", "loop");
  EXPECT_THAT(RunCommand("match left.png right.png -o loop/d.png", 1), testing::HasSubstr("cannot write loop/d.png"));
}

}  // namespace
}  // namespace stereobp::cli
