// The default range, range advice and points beyond infinity, through the pipeline.
#include <opencv2/imgproc.hpp>

#include "tests/support/fault_injection.h"

namespace stereobp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

cv::Mat MakeNoiseTexture(cv::Size size, int seed) {
  cv::Mat1b texture(size);
  cv::RNG(seed).fill(texture, cv::RNG::UNIFORM, 0, 256);
  cv::GaussianBlur(texture, texture, {}, 1);
  return texture;
}

// A textured rectangle in front of, or behind, a textured background.
TestFrame MakeTwoPlaneFrame(int background_px, int object_px, cv::Rect object = {150, 60, 120, 120}) {
  cv::Mat left = MakeNoiseTexture({400, 240}, 1);
  cv::Mat right = ShiftImage(left, -background_px, 0).clone();
  const cv::Mat texture = MakeNoiseTexture(object.size(), 2);
  texture.copyTo(left(object));
  texture.copyTo(right(object - cv::Point(object_px, 0)));
  return MakeFrame(left, right, 0);
}

double GetFractionAt(const PipelineResult& result, int disparity) {
  return GetNonzeroFraction(cv::abs(ToMat(result.disparity) - disparity) < 1);
}

TestFrame FollowAdvice(TestFrame frame, const PipelineResult& result) {
  const DisparityRange range = result.diagnostics.at(0).suggested_range.value();
  frame.params.min_disparity = range.min;
  frame.params.num_disparities = range.count;
  return frame;
}

TEST(RangeAdvice, DefaultRangeStartsAtANegativeDisparityOfInfinity) {
  TestFrame frame = MakeTwoPlaneFrame(-14, -4);
  frame.calibration = {.width_px = 400, .height_px = 240};
  frame.calibration.rectified = {.focal_px = 400, .baseline_m = 0.1, .left_cx_px = 180, .right_cx_px = 220};
  const PipelineResult result = RunPipeline(frame);
  EXPECT_THAT(GetDiagnosticCodes(result), IsEmpty());
  EXPECT_EQ(result.summary.range.min, -40);
  EXPECT_GT(GetFractionAt(result, -14), 0.7);

  frame.downscale = 2;
  EXPECT_EQ(RunPipeline(frame).summary.range.min, -20);

  // An explicit range is kept, and the scene in front of infinity is out of range instead of swapped.
  frame.downscale = 1;
  frame.params.num_disparities = 32;
  const PipelineResult explicit_range = RunPipeline(frame);
  ASSERT_THAT(GetDiagnosticCodes(explicit_range), ElementsAre(DiagnosticCode::kOutOfRange));
  EXPECT_EQ(explicit_range.diagnostics[0].suggested_range.value().min, -40);
}

TEST(RangeAdvice, ContainsThePresentRangeAndANearObjectThatNoPatchSamples) {
  TestFrame frame = MakeTwoPlaneFrame(30, 130, {250, 100, 28, 28});
  frame.params.min_disparity = 4;
  frame.params.num_disparities = 16;
  const PipelineResult result = RunPipeline(frame);
  ASSERT_THAT(GetDiagnosticCodes(result), ElementsAre(DiagnosticCode::kOutOfRange));
  const TestFrame advised = FollowAdvice(frame, result);
  EXPECT_LE(advised.params.min_disparity, 4);
  EXPECT_GT(advised.params.min_disparity + advised.params.num_disparities.value(), 130);
  EXPECT_THAT(GetDiagnosticCodes(RunPipeline(advised)), IsEmpty());
}

// The first 200 columns of the left view reappear 1000 columns to the right.
TEST(RangeAdvice, IgnoresARepetitionFarBehindTheScene) {
  const cv::Mat left = MakeNoiseTexture({2400, 48}, 3);
  cv::Mat right = ShiftImage(left, -200, 0).clone();
  left.colRange(0, 200).copyTo(right.colRange(1000, 1200));
  TestFrame frame = MakeFrame(left, right, 0);
  const PipelineResult automatic = RunPipeline(frame);
  EXPECT_THAT(GetDiagnosticCodes(automatic), IsEmpty());
  EXPECT_GT(GetFractionAt(automatic, 200), 0.75);
  frame.params.num_disparities = 128;
  const PipelineResult narrow = RunPipeline(frame);
  EXPECT_TRUE(narrow.diagnostics.at(0).result_withheld);
  EXPECT_GT(GetFractionAt(RunPipeline(FollowAdvice(frame, narrow)), 200), 0.75);
}

TEST(RangeAdvice, KeepsItsMarginIfThePresentRangeDoesNotFit) {
  TestFrame frame = MakeTwoPlaneFrame(6, 15);
  frame.params.min_disparity = -kMaxDisparities;
  frame.params.num_disparities = kMaxDisparities;
  const DisparityRange range = RunPipeline(frame).diagnostics.at(0).suggested_range.value();
  EXPECT_GT(range.min + range.count, 20);
}

// Swapping the views of converging cameras leaves the background positive, and makes the near object negative.
TEST(RangeAdvice, NoNegativeRangeIsSuggestedForAPairThatMayBeSwapped) {
  TestFrame frame = MakeTwoPlaneFrame(-4, 6);
  std::swap(frame.left, frame.right);
  const PipelineResult result = RunPipeline(frame);
  ASSERT_THAT(GetDiagnosticCodes(result), ElementsAre(DiagnosticCode::kBeyondInfinity));
  EXPECT_THAT(result.diagnostics[0].message, HasSubstr("swapped"));
  EXPECT_FALSE(result.diagnostics[0].suggested_range);
}

TEST(RangeAdvice, PointsBeyondInfinityReportYawAndKeepTheRest) {
  TestFrame frame = MakeTwoPlaneFrame(-5, 20, {40, 10, 340, 180});
  frame.calibration.rectified = {.focal_px = 573, .baseline_m = 0.1};
  const PipelineResult result = RunPipeline(frame);
  ASSERT_THAT(GetDiagnosticCodes(result), ElementsAre(DiagnosticCode::kBeyondInfinity));
  EXPECT_THAT(result.diagnostics[0].message, HasSubstr("yaw has drifted by at least 0.5"));
  EXPECT_FALSE(result.diagnostics[0].result_withheld);
  EXPECT_GT(GetFractionAt(result, 20), 0.55);
}

}  // namespace
}  // namespace stereobp::test
