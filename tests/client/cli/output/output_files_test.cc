#include <cmath>
#include <cstring>
#include <format>

#include "client/cli/eval/metrics.h"
#include "tests/client/cli/command_fixture.h"
#include "tests/client/cli/float_rows.h"

namespace stereobp::cli {
namespace {

using testing::HasSubstr;

using OutputFilesTest = CommandTest;

TEST_F(OutputFilesTest, WritesDisparityVisualizationAndConfidence) {
  const Image ground_truth = WritePair("left.png", "right.png", 0);
  RunCommand("match -o d.pfm left.png right.png -o sub/d.png --picture p.png --confidence c.png --num-disparities 16");
  const Image disparity = ReadGroundTruth(directory_ / "d.pfm");
  EXPECT_LT(ComputeSparseBadPercent(disparity, ground_truth, {.pixels = 2}), 25);
  EXPECT_EQ(ComputeMeanError(disparity, ReadGroundTruth(directory_ / "sub/d.png")), 0);
  EXPECT_EQ(io::ReadImage(directory_ / "p.png").format(), PixelFormat::kRgb8);
  EXPECT_EQ(io::ReadImage(directory_ / "c.png").width(), 160);
}

TEST_F(OutputFilesTest, DepthAndPointCloudSatisfyTheTriangulationFormula) {
  constexpr size_t kPlyVertexBytes = 15;
  WriteFile("calib.txt", kMiddleburyCalibration);
  EXPECT_THAT(RunCommand("match --calibration calib.txt left.png right.png -o d.pfm --depth z.pfm --depth z.png "
                         "--cloud c.ply --rectified-left r.png --geometry g.json --num-disparities 16"),
              HasSubstr("Middlebury; rectified frames; baseline 0.1 m"));
  const std::vector<float> disparity = CopyFloats(io::ReadImage(directory_ / "d.pfm"));
  const std::vector<float> depth_m = CopyFloats(ReadGroundTruth(directory_ / "z.pfm"));
  const std::vector<float> png_depth_m = CopyFloats(ReadGroundTruth(directory_ / "z.png", 1000));
  const std::string ply = ReadFile("c.ply");
  size_t offset = ply.find("end_header\n") + std::strlen("end_header\n");
  size_t known_count = 0;
  for (size_t i = 0; i < depth_m.size(); ++i) {
    if (std::isnan(depth_m[i])) continue;
    ASSERT_NEAR(depth_m[i], 20 / (disparity[i] + 3), 1e-4);
    ASSERT_NEAR(png_depth_m[i], depth_m[i], 0.00051);
    ASSERT_LE(offset + kPlyVertexBytes, ply.size());
    float point[3];
    std::memcpy(point, &ply[offset], sizeof point);
    ASSERT_EQ(point[2], depth_m[i]);
    ASSERT_NEAR(point[0], (static_cast<double>(i % 160) - 80) * point[2] / 200, 1e-4);
    offset += kPlyVertexBytes;
    ++known_count;
  }
  EXPECT_GT(known_count, depth_m.size() / 2);
  EXPECT_EQ(offset, ply.size());
  EXPECT_THAT(ply.substr(0, 200), HasSubstr(std::format("element vertex {}\n", known_count)));
  EXPECT_THAT(ReadFile("g.json"), HasSubstr("\"disparity_offset_px\": 3"));
  EXPECT_EQ(io::ReadImage(directory_ / "r.png").width(), 160);
}

}  // namespace
}  // namespace stereobp::cli
