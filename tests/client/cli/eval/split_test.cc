#include "client/cli/eval/split.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/io/file.h"
#include "stereobp/errors.h"
#include "tests/support/temporary_directory.h"

namespace stereobp::cli {
namespace {

// Returns one character per scene: v for validation and t for test.
std::string FormatSplit(const std::vector<std::string>& names, const std::vector<LocationRule>& rules = {}) {
  std::string text;
  for (const SplitPart part : SplitScenes(names, rules).parts) text += part == SplitPart::kTest ? 't' : 'v';
  return text;
}

TEST(SplitScenes, KeepsTheScenesOfALocationTogether) {
  EXPECT_EQ(FormatSplit({"electro_1l", "electro_1s", "electro_2l", "facade_1s", "forest_1s", "forest_2s"}), "vvvttt");
  EXPECT_EQ(FormatSplit({"Piano", "PianoL", "Pipes", "Playroom"}), "vvtt");
  EXPECT_EQ(FormatSplit({"Piano-perfect", "Piano-imperfect", "Pipes-perfect"}), "vvt");
  EXPECT_EQ(FormatSplit({"cones", "cones_half", "teddy"}), "vvt");
  EXPECT_EQ(FormatSplit({"drive1_0001", "drive1_0002", "drive10_0001", "drive10_0002"}), "vvtt");
}

TEST(SplitScenes, DoesNotDependOnTheOrder) {
  EXPECT_EQ(FormatSplit({"art", "books", "dolls"}), "vtv");
  EXPECT_EQ(FormatSplit({"books", "dolls", "art"}), "tvv");
}

TEST(SplitScenes, HalvesASequenceWithoutLocations) {
  EXPECT_EQ(FormatSplit({"000000_10", "000001_10", "000002_10"}), "vvt");
  EXPECT_EQ(FormatSplit({"frame10", "frame11", "frame8", "frame9"}), "ttvv");
  EXPECT_TRUE(SplitScenes(std::vector<std::string>{"1", "2"}, {}).is_split_by_order);
  EXPECT_FALSE(SplitScenes(std::vector<std::string>{"hall", "yard"}, {}).is_split_by_order);
}

TEST(SplitFile, SetsLocationsAndParts) {
  const test::TemporaryDirectory root;
  io::WriteFile(root / "split.txt", "# Comment\r\n\r\ntest Hall*  # Comment\r\nauto 1 4\nauto 2 3 5\n");
  EXPECT_EQ(FormatSplit({"1", "2", "3", "4", "5", "hall"}, ReadSplitFile(root / "split.txt")), "tvvtvt");
  for (const std::string line : {"train hall", "test"}) {
    io::WriteFile(root / "split.txt", "test yard\n" + line);
    EXPECT_THAT([&] { ReadSplitFile(root / "split.txt"); },
                testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("line 2 of")));
  }
}

TEST(SplitFile, PublishedSplitCoversBothKittiNamings) {
  const std::vector<LocationRule> rules = ReadSplitFile(STEREOBP_SOURCE_DIR "/docs/split.txt");
  EXPECT_EQ(FormatSplit({"000006", "000007", "000012_10", "000013_10", "000017", "000018", "000020_10"}, rules),
            "vttvvtt");
}

}  // namespace
}  // namespace stereobp::cli
