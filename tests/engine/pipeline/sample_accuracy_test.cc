// Accuracy on a real pair with ground truth: docs/sample, whose README.md has the credit.
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <utility>

#include "engine/io/image_files.h"
#include "stereobp/calibration_files.h"
#include "stereobp/pipeline.h"

namespace stereobp {
namespace {

// The limits are about 5% above the measured values. Occluded pixels are included, and holes are filled.
TEST(SampleAccuracy, EachPresetStaysBelowItsBadPixelLimit) {
  const std::filesystem::path directory = STEREOBP_SOURCE_DIR "/docs/sample";
  const io::ImagePair views = io::ReadImagePair(directory / "left.png", directory / "right.png");
  const Image ground_truth = io::ReadImage(directory / "gt.png");
  const FrameRequest request{.left = MakeInputImage(views.left.view()),
                             .right = MakeInputImage(views.right.view()),
                             .calibration = ReadCalibrationFiles({directory / "calib.txt"}).calibration};
  const std::unique_ptr<Matcher> matcher = MakeCpuMatcher();
  for (const auto& [preset, max_bad_percent] : {std::pair{"fast", 9.7}, {"balanced", 8.9}, {"accurate", 8.1}}) {
    Params params = PresetParams(preset);
    params.fill_holes = true;
    const PipelineResult result = ProcessFrame(request, params, *matcher);
    EXPECT_TRUE(result.diagnostics.empty()) << preset;
    int scored_count = 0;
    int bad_count = 0;
    for (size_t index = 0; index < ground_truth.size().pixel_count(); ++index) {
      const float expected = ground_truth.Row<uint16_t>(0)[index] / 256.0F;
      if (expected == 0) continue;
      ++scored_count;
      bad_count += std::abs(result.disparity->Row<float>(0)[index] - expected) <= 1 ? 0 : 1;
    }
    EXPECT_LT(100.0 * bad_count / scored_count, max_bad_percent) << preset;
  }
}

}  // namespace
}  // namespace stereobp
