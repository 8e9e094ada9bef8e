// The diagnostics on synthetic scenes. tests/engine/pipeline/real_data_test.cc runs them on real pairs.
#include <opencv2/imgproc.hpp>
#include <utility>

#include "tests/engine/camera/plane_scene.h"
#include "tests/support/fault_injection.h"

namespace stereobp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Diagnose, DetectsEachFaultAndNoneInACorrectPair) {
  for (const int row_offset : {-17, -2, 3, 8}) {
    const MatScene scene({.width = 320, .height = 200, .range = {0, 48}, .seed = 20U + row_offset, .noise_stddev = 2});
    ExpectEachFaultIsDetected(scene.left, scene.right, 48, row_offset);
  }
}

TEST(Diagnose, DetectsIdenticalViewsWithDifferentNoise) {
  const MatScene noisy({.width = 320, .height = 200, .range = {0, 48}, .noise_stddev = 3});
  ExpectFault(MakeFrame(MatScene().left, noisy.left, 48), DiagnosticCode::kIdenticalViews);
}

TEST(Diagnose, ReportsTwoBlackViewsAsBlank) {
  const cv::Mat1b black(cv::Size(320, 200), 0);
  EXPECT_THAT(ExpectFault(MakeFrame(black, black, 48), DiagnosticCode::kBlankView).message,
              testing::StartsWith("both"));
}

TEST(Diagnose, DetectsUnrelatedViews) {
  const MatScene scene;
  cv::Mat flipped;
  cv::flip(scene.right, flipped, -1);
  ExpectFault(MakeFrame(scene.left, flipped, 48), DiagnosticCode::kUnrelatedViews);
}

TEST(Diagnose, RollAndScaleBeyondTheCorrectionLimitsAreFaults) {
  const MatScene scene;
  const cv::Mat roll = cv::getRotationMatrix2D({160, 100}, 3, 1);
  const cv::Mat vertical_scale(cv::Matx23d(1, 0, 0, 0, 1.05, -0.025 * scene.right.rows));
  for (const cv::Mat& transform : {roll, vertical_scale}) {
    cv::Mat warped;
    cv::warpAffine(scene.right, warped, transform, scene.right.size());
    EXPECT_THAT(ExpectFault(MakeFrame(scene.left, warped, 48), DiagnosticCode::kRowsMisaligned).message,
                HasSubstr("rotated or scaled"));
  }
}

// A misaligned raw frame is matched again with a preset that has no plane stage, which an object mask requires.
TEST(Diagnose, DetectsFaultsInARawFrameWithAnObjectMask) {
  TestFrame frame = GetPinholeFrame();
  frame.outputs = {};
  frame.params.plane_iterations = 1;
  frame.objects = ObjectLabels{.image = frame.StoreImage(cv::Mat1b(kViewSize, 0))};

  TestFrame swapped = frame;
  std::swap(swapped.left, swapped.right);
  ExpectFault(swapped, DiagnosticCode::kSwappedViews);

  frame.calibration.right->intrinsics.cy_px += 4;
  frame.correct_drift = false;
  ExpectFault(frame, DiagnosticCode::kRowsMisaligned);
}

TEST(Diagnose, UnderexposedPairIsNotBlank) {
  const MatScene scene;
  EXPECT_THAT(GetDiagnosticCodes(RunPipeline(MakeFrame(scene.left / 24, scene.right / 24, 48))), IsEmpty());
}

TEST(Diagnose, HeavyNoiseCausesNoFalsePositiveOrFalseNegative) {
  const MatScene scene({.width = 480, .height = 300, .range = {0, 48}, .noise_stddev = 25});
  EXPECT_THAT(GetDiagnosticCodes(RunPipeline(MakeFrame(scene.left, scene.right, 48))), IsEmpty());
  ExpectFault(MakeFrame(scene.right, scene.left, 48), DiagnosticCode::kSwappedViews);
}

TEST(Diagnose, RequestedNegativeDisparitiesAreNotAFault) {
  const MatScene scene({.width = 320, .height = 200, .range = {-50, 48}});
  TestFrame frame = MakeFrame(scene.left, scene.right, 48);
  frame.params.min_disparity = -50;
  EXPECT_THAT(GetDiagnosticCodes(RunPipeline(frame)), IsEmpty());
}

TEST(Diagnose, OutOfRangeKeepsPixelsInRangeAndSuggestsASufficientRange) {
  const MatScene scene;
  TestFrame frame = MakeFrame(scene.left, scene.right, 20);
  frame.params.fill_holes = true;
  const PipelineResult result = RunPipeline(frame);
  ASSERT_THAT(GetDiagnosticCodes(result), ElementsAre(DiagnosticCode::kOutOfRange));
  const cv::Mat known = MakeKnownMask(ToMat(result.disparity));
  const cv::Mat out_of_range = scene.ground_truth > 23;
  const cv::Mat in_range = scene.ground_truth < 19;
  EXPECT_LT(GetNonzeroFraction(known & out_of_range), 0.05 * GetNonzeroFraction(out_of_range));
  EXPECT_GT(GetNonzeroFraction(known & in_range), 0.7 * GetNonzeroFraction(in_range));
  frame.params.num_disparities = result.diagnostics[0].suggested_range.value().count;
  EXPECT_GT(GetNonzeroFraction(cv::abs(ToMat(RunPipeline(frame).disparity) - scene.ground_truth) < 1), 0.8);
}

TEST(Diagnose, ReportAndOffModesLeaveTheResultUnchanged) {
  const MatScene scene;
  TestFrame frame = MakeFrame(scene.left, ShiftImage(scene.right, 0, 4), 48);
  frame.downscale = 2;
  frame.correct_drift = false;
  frame.checks = DiagnosticMode::kReport;
  const PipelineResult reported = RunPipeline(frame);
  ASSERT_THAT(GetDiagnosticCodes(reported), ElementsAre(DiagnosticCode::kRowsMisaligned));
  EXPECT_NEAR(reported.diagnostics[0].row_offset_px, 4, 0.5);
  EXPECT_FALSE(reported.diagnostics[0].result_withheld);
  frame.checks = DiagnosticMode::kOff;
  const PipelineResult unchecked = RunPipeline(frame);
  EXPECT_THAT(GetDiagnosticCodes(unchecked), IsEmpty());
  EXPECT_TRUE(reported.disparity->bytes() == unchecked.disparity->bytes());
}

}  // namespace
}  // namespace stereobp::test
