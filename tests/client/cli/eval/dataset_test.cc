#include "client/cli/eval/dataset.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "client/cli/files/disparity_files.h"
#include "engine/io/file.h"
#include "stereobp/errors.h"
#include "tests/client/cli/float_rows.h"
#include "tests/support/temporary_directory.h"

namespace stereobp::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::ThrowsMessage;

constexpr char kFourPixelPgm[] = "P2 4 1 255 1 2 3 4";

TEST(Dataset, ReadsKittiLayout) {
  const test::TemporaryDirectory root;
  for (const char* name : {"image_2/0_10.png", "image_3/0_10.png", "image_2/0_11.png"}) {
    io::WriteFile(root / "training/" + name, kFourPixelPgm);
  }
  const Image non_occluded = MakeFloatRow({kUnknownDisparity, 2, 3, 4});
  WriteDisparity(root / "training/disp_noc_0/0_10.png", non_occluded.view());
  WriteDisparity(root / "training/disp_noc_0/1_10.png", non_occluded.view());
  WriteDisparity(root / "training/disp_occ_0/0_10.png", MakeFloatRow({1, 2, 3, 4}).view());
  const Dataset dataset = FindScenes(root / "");
  ASSERT_EQ(dataset.scenes.size(), 1);
  EXPECT_THAT(dataset.incomplete_scene_names, ElementsAre("1_10"));
  const Scene scene = LoadScene(dataset.scenes[0]);
  EXPECT_EQ(scene.kind, SceneKind::kKitti);
  EXPECT_EQ(scene.num_disparities, 128);
  EXPECT_THAT(CopyFloats(scene.ground_truth), ElementsAre(IsNan(), 2, 3, 4));
  EXPECT_THAT(CopyFloats(LoadScene(dataset.scenes[0], {.include_occluded = true}).ground_truth),
              ElementsAre(1, 2, 3, 4));
}

TEST(Dataset, ReadsMiddleburyLayout) {
  const test::TemporaryDirectory root;
  for (const char* name : {"Piano/im0.png", "Piano/im1.png"}) io::WriteFile(root / name, kFourPixelPgm);
  WriteDisparity(root / "Piano/disp0GT.pfm", MakeFloatRow({INFINITY, 2, 3, 4}).view());
  io::WriteFile(root / "Piano/mask0nocc.png", "P2 4 1 255 0 128 255 255");
  io::WriteFile(root / "Piano/calib.txt", "\xEF\xBB\xBFwidth=4\r\n ndisp = 73 \r\n");
  for (const std::string& directory : {root / "", root / "Piano/"}) {
    const Scene scene = LoadScene(FindScenes(directory).scenes.at(0));
    EXPECT_EQ(scene.name, "Piano");
    EXPECT_EQ(scene.num_disparities, 80);
    EXPECT_THAT(CopyFloats(scene.ground_truth), ElementsAre(IsNan(), IsNan(), 3, 4));
  }
}

TEST(Dataset, ScalesEightBitGroundTruthAndDerivesOcclusionFromTheRightView) {
  const test::TemporaryDirectory root;
  for (const char* name : {"a/left.pgm", "a/right.pgm"}) io::WriteFile(root / name, kFourPixelPgm);
  io::WriteFile(root / "a/gt.pgm", "P2 4 1 255 4 4 4 12");
  io::WriteFile(root / "a/gt_right.pgm", "P2 4 1 255 12 4 4 4");
  const SceneFiles files = FindScenes(root / "").scenes.at(0);
  EXPECT_THAT([&] { LoadScene(files); }, ThrowsMessage<InvalidArgument>(HasSubstr("--truth-scale")));
  EXPECT_THAT(CopyFloats(LoadScene(files, {.ground_truth_scale = 4}).ground_truth),
              ElementsAre(IsNan(), IsNan(), 1, 3));
  io::WriteFile(root / "a/gt.pgm", "P2 1 1 255 4");
  EXPECT_THAT([&] { LoadScene(files, {.ground_truth_scale = 4}); }, ThrowsMessage<InvalidArgument>(HasSubstr("1x1")));
}

}  // namespace
}  // namespace stereobp::cli
