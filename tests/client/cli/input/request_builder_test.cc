#include <algorithm>
#include <cmath>

#include "tests/client/cli/command_fixture.h"
#include "tests/client/cli/float_rows.h"

namespace stereobp::cli {
namespace {

using testing::HasSubstr;

using RequestBuilderTest = CommandTest;

// Returns one image with both views: side by side, or the left above the right.
Image ConcatenateViews(const io::ImagePair& pair, bool side_by_side) {
  const std::string& left = pair.left.bytes();
  const size_t chunk_bytes = side_by_side ? pair.left.view().RowBytes() : left.size();
  std::string pixels;
  for (size_t offset = 0; offset < left.size(); offset += chunk_bytes) {
    pixels += left.substr(offset, chunk_bytes) + pair.right.bytes().substr(offset, chunk_bytes);
  }
  return Image({pair.left.width() * (side_by_side ? 2 : 1), pair.left.height() * (side_by_side ? 1 : 2)},
               pair.left.format(), std::move(pixels));
}

TEST_F(RequestBuilderTest, DepthRequiresALengthUnit) {
  WriteFile("q.yml", "Q: [1, 0, 0, -80, 0, 1, 0, -48, 0, 0, 0, 200, 0, 0, 0.25, 0]");
  const std::string match = "match left.png right.png --depth ";
  EXPECT_THAT(RunCommand(match + "z.pfm", 1), HasSubstr("--calibration"));
  EXPECT_THAT(RunCommand(match + "z.pfm --calibration q.yml", 1), HasSubstr("--baseline-unit"));
  EXPECT_THAT(RunCommand(match + "z.pfm --focal-length 200 --baseline 100", 2), HasSubstr("with a unit"));
  RunCommand(match + "from_file.png --calibration q.yml --baseline-unit 25mm");
  RunCommand(match + "from_flags.png --focal-length 200 --baseline 10 --baseline-unit cm");
  EXPECT_TRUE(HaveSameContents("from_file.png", "from_flags.png"));
  EXPECT_THAT(RunCommand("calibration q.yml"), HasSubstr("\"length_unit_unknown\": true"));
}

TEST_F(RequestBuilderTest, AppliesRegionMaskAndDownscaleInEveryLayout) {
  const io::ImagePair pair = io::ReadImagePair(directory_ / "left.png", directory_ / "right.png");
  WriteFile("side_by_side.png", io::EncodePng(ConcatenateViews(pair, true).view()));
  WriteFile("stacked.png", io::EncodePng(ConcatenateViews(pair, false).view()));
  const Image top_half_mask({160, 96}, PixelFormat::kMono8, std::string(160 * 48, '\1') + std::string(160 * 48, '\0'));
  WriteFile("mask.png", io::EncodePng(top_half_mask.view()));
  WriteFile("calib.txt", kMiddleburyCalibration);
  const std::string flags = " --calibration calib.txt --mask mask.png --region 40,8,100,80 --downscale 2 --depth ";
  RunCommand("match left.png right.png" + flags + "separate.pfm");
  RunCommand("match side_by_side.png --side-by-side" + flags + "side_by_side.pfm");
  RunCommand("match stacked.png --top-and-bottom" + flags + "stacked.pfm");
  EXPECT_TRUE(HaveSameContents("separate.pfm", "side_by_side.pfm"));
  EXPECT_TRUE(HaveSameContents("separate.pfm", "stacked.pfm"));
  const std::vector<float> depth = CopyFloats(ReadGroundTruth(directory_ / "separate.pfm"));
  ASSERT_EQ(depth.size(), 50 * 40);
  const auto is_known = [](float value) { return !std::isnan(value); };
  EXPECT_EQ(std::count_if(depth.begin(), depth.begin() + 50 * 20, is_known), 0);
  EXPECT_GT(std::ranges::count_if(depth, is_known), 200);
  EXPECT_THAT(RunCommand("match side_by_side.png -o d.pfm", 2), HasSubstr("--side-by-side"));
}

}  // namespace
}  // namespace stereobp::cli
