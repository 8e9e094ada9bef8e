#include "client/cli/input/object_mask_sequence.h"

#include "tests/client/cli/command_fixture.h"

namespace stereobp::cli {
namespace {

using ObjectMaskSequenceTest = CommandTest;

TEST_F(ObjectMaskSequenceTest, VideoFramesUseMasksNumberedFromZeroUnlessPairedByOrder) {
  const SourceInfo video;
  for (const char* name : {"m/mask_1.png", "m/mask_3.png"}) WriteFile(name, "");
  EXPECT_THAT([&] { return ObjectMaskSequence(directory_ / "m", video, {}); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("--pair-by order")));
  EXPECT_EQ(ObjectMaskSequence(directory_ / "m", video, {.rule = PairingRule::kOrder}).GetPath(1).filename(),
            "mask_3.png");
  WriteFile("m/mask_0.png", "");
  const ObjectMaskSequence masks(directory_ / "m", video, {});
  EXPECT_EQ(masks.GetPath(3).filename(), "mask_3.png");
  EXPECT_THROW(std::ignore = masks.GetPath(2), InvalidArgument);
}

}  // namespace
}  // namespace stereobp::cli
