// Injects each diagnosable fault into a correct rectified pair, and checks the pipeline's response.
#pragma once

#include "tests/support/pipeline_frames.h"

namespace stereobp::test {

// Expects `code` as the only diagnostic, and a result that is (almost) entirely unknown. Returns the diagnostic.
inline Diagnostic ExpectFault(const TestFrame& frame, DiagnosticCode code) {
  const PipelineResult result = RunPipeline(frame);
  EXPECT_THAT(GetDiagnosticCodes(result), testing::ElementsAre(code));
  if (result.diagnostics.empty()) return {code};
  const Diagnostic& diagnostic = result.diagnostics[0];
  EXPECT_TRUE(diagnostic.result_withheld || code == DiagnosticCode::kOutOfRange);
  EXPECT_LE(GetNonzeroFraction(MakeKnownMask(ToMat(result.disparity))), diagnostic.result_withheld ? 0 : 0.05);
  return diagnostic;
}

// A `num_disparities` of 0 selects a range that just covers the correct pair.
inline void ExpectEachFaultIsDetected(const cv::Mat& left, const cv::Mat& right, int num_disparities, int row_offset) {
  const PipelineResult correct = RunPipeline(MakeFrame(left, right, num_disparities));
  EXPECT_THAT(GetDiagnosticCodes(correct), testing::IsEmpty());
  const cv::Mat disparity = ToMat(correct.disparity);
  int count = std::max(num_disparities, 16);
  while (num_disparities == 0 && GetNonzeroFraction(disparity > count) > 0.01) count += 8;
  ExpectFault(MakeFrame(right, left, count), DiagnosticCode::kSwappedViews);  // NOLINT(*-suspicious-call-argument)
  EXPECT_FALSE(correct.drift.value_or(Drift{}).corrected);
  TestFrame misaligned = MakeFrame(left, ShiftImage(right, 0, row_offset), count);
  const PipelineResult realigned = RunPipeline(misaligned);
  EXPECT_THAT(GetDiagnosticCodes(realigned), testing::IsSubsetOf({DiagnosticCode::kRecalibrationNeeded}));
  EXPECT_TRUE(realigned.drift.value_or(Drift{}).corrected);
  EXPECT_NEAR(realigned.drift.value_or(Drift{}).row_offset_px, row_offset, 0.6);
  misaligned.correct_drift = false;
  EXPECT_NEAR(ExpectFault(misaligned, DiagnosticCode::kRowsMisaligned).row_offset_px, row_offset, 0.6);
  ExpectFault(MakeFrame(left, ShiftImage(right, -count - 4, 0), count), DiagnosticCode::kOutOfRange);
  ExpectFault(MakeFrame(left, left, count), DiagnosticCode::kIdenticalViews);
  cv::Mat1b dark_noise(left.size());
  cv::RNG(1).fill(dark_noise, cv::RNG::NORMAL, 12, 3);
  EXPECT_THAT(ExpectFault(MakeFrame(left, dark_noise, count), DiagnosticCode::kBlankView).message,
              testing::StartsWith("the right view is blank"));
}

}  // namespace stereobp::test
