#include "client/cli/input/image_source.h"

#include <format>

#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ImageSourceTest : public CommandTest {
 protected:
  // A frame that fails to load has "!" appended to its name.
  [[nodiscard]] std::vector<std::string> ListFrameNames(const std::string& left, const std::string& right) const {
    const auto source = OpenFrameSource({directory_ / left, directory_ / right}, {});
    std::vector<std::string> names;
    while (const auto frame = source->GetNextFrame()) {
      names.push_back(frame->name);
      try {
        frame->load();
      } catch (const std::exception&) {
        names.back() += "!";
      }
    }
    return names;
  }
};

TEST_F(ImageSourceTest, PairsPatternsByTheirVariablePart) {
  for (const char* name : {"f/left_9.png", "f/left_10.png", "f/left_11.png", "f/right_9.png", "f/right_11.png",
                           "f/right_12.png", "s/a/im0.png", "s/a/im1.png", "s/b/im0.png", "s/b/im1.png"}) {
    WriteFile(name, ReadFile("left.png"));
  }
  EXPECT_THAT(ListFrameNames("f/left_*.png", "f/right_%d.png"),
              ElementsAre("left_9", "left_10!", "left_11", "right_12!"));
  EXPECT_THAT(ListFrameNames("s/*/im0.png", "s/*/im1.png"), ElementsAre("a", "b"));
  EXPECT_THAT(RunCommand("stream f/left_* f/right_* -o out", 2), HasSubstr("in quotes"));
}

TEST_F(ImageSourceTest, PairsByNumberAndNamesTheUnpairedFiles) {
  for (const int i : {0, 1, 2, 3, 4}) WritePair(std::format("l/{}.png", i), std::format("r/{:05}.png", i), i);
  std::filesystem::remove(directory_ / "l/2.png");
  std::filesystem::remove(directory_ / "r/00004.png");
  EXPECT_THAT(RunCommand("stream l r -o out", 1),
              testing::AllOf(HasSubstr("3 frames matched, 2 failed"), HasSubstr("l/4.png has no corresponding image"),
                             HasSubstr("r/00002.png has no corresponding image")));
  RunCommand("match l/3.png r/00003.png -o 3.pfm");
  EXPECT_TRUE(HaveSameContents("out/3.pfm", "3.pfm"));
}

TEST_F(ImageSourceTest, PairsByOrderOrDistantTimestampsOnlyOnRequest) {
  WritePair("l/1.05.png", "r/1.07.png", 1);
  WritePair("l/1.1.png", "r/1.12.png", 2);
  RunCommand("match l/1.1.png r/1.12.png -o expected.pfm");
  EXPECT_THAT(RunCommand("stream l r -o out", 1), HasSubstr("--pair-by order"));
  EXPECT_FALSE(std::filesystem::exists(directory_ / "out"));
  RunCommand("stream l r -o order --pair-by order");
  EXPECT_TRUE(HaveSameContents("order/1.1.pfm", "expected.pfm"));
  EXPECT_THAT(RunCommand("stream l r -o time --pair-tolerance 0.025"), HasSubstr("the largest difference is 0.02"));
  EXPECT_TRUE(HaveSameContents("time/1.1.pfm", "expected.pfm"));
}

}  // namespace
}  // namespace stereobp::cli
