// Drift correction through the pipeline, on synthetic scenes.
#include <numbers>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "tests/engine/camera/plane_scene.h"
#include "tests/support/fault_injection.h"

namespace stereobp::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr double kRadiansPerDegree = std::numbers::pi / 180;
constexpr double kSceneFocalPx = 500;

const MatScene& GetDriftScene() {
  static const MatScene scene({.width = 480, .height = 300, .range = {0, 48}, .seed = 7, .noise_stddev = 1});
  return scene;
}

// The signs are those of Drift.
cv::Mat RotateView(const cv::Mat& view, double pitch_deg, double roll_deg, double scale = 1, double yaw_deg = 0) {
  const cv::Matx33d camera(kSceneFocalPx, 0, (view.cols - 1) / 2.0, 0, kSceneFocalPx, (view.rows - 1) / 2.0, 0, 0, 1);
  const cv::Matx33d rotation =
      MakeRotation(-pitch_deg * kRadiansPerDegree, yaw_deg * kRadiansPerDegree, roll_deg * kRadiansPerDegree);
  cv::Mat rotated;
  cv::warpPerspective(view, rotated, camera * cv::Matx33d::diag({scale, scale, 1}) * rotation * camera.inv(),
                      view.size(), cv::INTER_CUBIC, cv::BORDER_REPLICATE);
  return rotated;
}

TestFrame MakeDriftedFrame(double pitch_deg, double roll_deg, double scale = 1) {
  TestFrame frame = MakeFrame(GetDriftScene().left, RotateView(GetDriftScene().right, pitch_deg, roll_deg, scale), 48);
  frame.calibration.rectified = {.focal_px = kSceneFocalPx, .baseline_m = 0.1};
  return frame;
}

// Ignores the rows that a correction leaves without a corresponding pixel.
double GetCorrectFraction(const PipelineResult& result) {
  const cv::Mat is_correct = cv::abs(ToMat(result.disparity) - GetDriftScene().ground_truth) < 1;
  return GetNonzeroFraction(is_correct.rowRange(24, is_correct.rows - 24));
}

TEST(Realign, AlignedPairIsEstimatedButNotResampled) {
  TestFrame frame = MakeDriftedFrame(0, 0);
  const PipelineResult result = RunPipeline(frame);
  EXPECT_FALSE(result.drift.value().corrected);
  EXPECT_LT(result.drift.value().max_row_offset_px, 0.3);
  EXPECT_FALSE(result.corrected_calibration);
  frame.checks = DiagnosticMode::kOff;
  const PipelineResult unchecked = RunPipeline(frame);
  EXPECT_FALSE(unchecked.drift);
  EXPECT_TRUE(result.disparity->bytes() == unchecked.disparity->bytes());
}

TEST(Realign, CorrectsAScaleThatShiftsDisparitiesButHardlyRows) {
  const MatScene scene({.width = 1200, .height = 200, .range = {0, 48}, .seed = 7, .noise_stddev = 1});
  for (const double scale : {0.995, 1.005}) {
    const Drift drift = RunPipeline(MakeFrame(scene.left, RotateView(scene.right, 0, 0, scale), 48)).drift.value();
    EXPECT_TRUE(drift.corrected) << scale;
    EXPECT_NEAR(drift.scale, scale, 0.001);
  }
}

TEST(Realign, EstimatesAndRemovesPitchRollAndScale) {
  const double aligned_fraction = GetCorrectFraction(RunPipeline(MakeDriftedFrame(0, 0)));
  for (const auto& [pitch_deg, roll_deg, scale] :
       {std::array{0.12, 0.0, 1.0}, {-1.9, 0, 1}, {0, 1, 1}, {0, 0, 1.01}, {1, -1, 0.99}}) {
    SCOPED_TRACE(testing::Message() << pitch_deg << ", " << roll_deg << ", " << scale);
    TestFrame frame = MakeDriftedFrame(pitch_deg, roll_deg, scale);
    frame.outputs.rectified_left = true;
    const PipelineResult result = RunPipeline(frame);
    const Drift drift = result.drift.value();
    EXPECT_TRUE(drift.corrected);
    EXPECT_NEAR(drift.pitch_deg, pitch_deg, 0.03);
    EXPECT_NEAR(drift.roll_deg, roll_deg, 0.03);
    EXPECT_NEAR(drift.scale, scale, 0.001);
    EXPECT_LT(drift.residual_px, 0.2);
    EXPECT_GT(GetCorrectFraction(result), aligned_fraction - 0.03);
    EXPECT_EQ(cv::norm(ToMat(result.rectified_left), GetDriftScene().left, cv::NORM_INF), 0);
  }
}

TEST(Realign, OnlyALargeCorrectionIsReported) {
  EXPECT_THAT(GetDiagnosticCodes(RunPipeline(MakeDriftedFrame(0.17, 0))), IsEmpty());
  const PipelineResult result = RunPipeline(MakeDriftedFrame(0.7, 0));
  ASSERT_THAT(GetDiagnosticCodes(result), ElementsAre(DiagnosticCode::kRecalibrationNeeded));
  EXPECT_FALSE(result.diagnostics[0].result_withheld);
  EXPECT_NEAR(result.diagnostics[0].row_offset_px, 6.1, 0.3);
}

TEST(Realign, RowsOutsideTheRightViewAreUnknown) {
  TestFrame frame = MakeDriftedFrame(1.5, 0);
  frame.params.fill_holes = true;
  const cv::Mat known = MakeKnownMask(ToMat(RunPipeline(frame).disparity));
  EXPECT_EQ(GetNonzeroFraction(known(cv::Rect(64, known.rows - 10, known.cols - 128, 10))), 0);
}

TEST(Realign, WorksWithEveryPresetAndWithARegionOrDownscale) {
  const auto expect_correction = [](const TestFrame& frame) {
    const PipelineResult result = RunPipeline(frame);
    EXPECT_THAT(GetDiagnosticCodes(result), ElementsAre(DiagnosticCode::kRecalibrationNeeded));
    EXPECT_NEAR(result.drift.value().row_offset_px, 8.7, 0.5);
  };
  TestFrame frame = MakeDriftedFrame(1, 0.3);
  frame.calibration = {};
  frame.region = {.x_px = 50, .y_px = 100, .width_px = 200, .height_px = 80};
  expect_correction(frame);
  frame.region.reset();
  frame.downscale = 2;
  for (const char* preset : {"fast", "balanced", "accurate", "classic", "night"}) {
    SCOPED_TRACE(preset);
    frame.params = PresetParams(preset);
    frame.params.num_disparities = 32;
    expect_correction(frame);
  }
}

TEST(Realign, CorrectedCalibrationOfRectifiedInputNeedsNoCorrection) {
  TestFrame frame = MakeDriftedFrame(-1, 0.5, 1.005);
  const PipelineResult corrected = RunPipeline(frame);
  frame.calibration = corrected.corrected_calibration.value();
  const PipelineResult recalibrated = RunPipeline(frame);
  EXPECT_THAT(GetDiagnosticCodes(recalibrated), IsEmpty());
  EXPECT_FALSE(recalibrated.drift.value().corrected);
  EXPECT_NEAR(GetCorrectFraction(recalibrated), GetCorrectFraction(corrected), 0.01);
}

TEST(Realign, RestoresTheDepthOfARawRigInEitherCameraOrder) {
  const auto [left, right] = MakeTestRig();
  TestCamera drifted = right;
  // The pitch is about the baseline. About any other axis it would include a yaw, which cannot be corrected.
  const cv::Vec3d angles = (cv::normalize(right.position_m) - cv::Vec3d(0, 0, 1)) * kRadiansPerDegree;
  drifted.camera_from_left = right.camera_from_left * MakeRotation(angles[0], angles[1], angles[2]);
  for (const bool is_exchanged : {false, true}) {
    TestFrame frame = is_exchanged ? MakePlaneFrame(right, left) : MakePlaneFrame(left, right);
    (is_exchanged ? frame.left : frame.right) = frame.StoreImage(drifted.RenderPlane());
    const PipelineResult result = RunPipeline(frame);
    EXPECT_THAT(GetDiagnosticCodes(result), ElementsAre(DiagnosticCode::kRecalibrationNeeded));
    frame.calibration = result.corrected_calibration.value();
    EXPECT_TRUE(frame.calibration.right_from_left);
    const PipelineResult recalibrated = RunPipeline(frame);
    EXPECT_FALSE(recalibrated.drift.value().corrected);
    ExpectPlaneIsReconstructed(recalibrated, 0.7);
    EXPECT_LT(ComputePlaneError(result), 0.01);
  }
}

// Records the maps of each call of Match.
class RecordingMatcher : public Matcher {
 public:
  MatchSummary Match(const StereoPair& pair, const Params& params, const MatchOutputs& outputs,
                     const MatchOptions& options) override {
    map_ids.push_back(pair.rectification ? pair.rectification->maps->id() : 0);
    return matcher_->Match(pair, params, outputs, options);
  }
  void ComputeDepth(const MatchOutputs& outputs, const MatchOptions& options) override {
    matcher_->ComputeDepth(outputs, options);
  }
  [[nodiscard]] MemoryUse MemoryNeeded(const StereoPair& pair, const Params& params) const override {
    return matcher_->MemoryNeeded(pair, params);
  }
  [[nodiscard]] MemoryUse MemoryHeld() const override { return matcher_->MemoryHeld(); }
  void ReleaseMemory() override { matcher_->ReleaseMemory(); }
  [[nodiscard]] std::string Description() const override { return matcher_->Description(); }

  std::vector<uint64_t> map_ids;

 private:
  std::unique_ptr<Matcher> matcher_ = MakeCpuMatcher(1);
};

TEST(Realign, TrackedFramesAreMatchedOnceThroughTheSameMaps) {
  MapCache shared_cache(16 << 20);
  for (MapCache* cache : {&shared_cache, static_cast<MapCache*>(nullptr)}) {
    RecordingMatcher matcher;
    DriftTracker tracker;
    for (int index = 0; index < 4; ++index) {
      const MatScene scene({.width = 480, .height = 300, .range = {0, 48}, .frame = 5 * index, .noise_stddev = 2});
      const TestFrame frame = MakeFrame(scene.left, RotateView(scene.right, 0.6, -0.4), 48);
      const PipelineResult result =
          ProcessFrame(frame, frame.params, matcher, {.map_cache = cache, .drift_tracker = &tracker});
      EXPECT_NEAR(result.drift.value().roll_deg, -0.4, 0.05);
    }
    const uint64_t id = matcher.map_ids.back();
    EXPECT_THAT(matcher.map_ids, ElementsAre(0, id, id, id, id));
  }
}

TEST(Realign, TrackerFollowsChangesAndSurvivesABlankFrame) {
  DriftTracker tracker;
  for (const double pitch_deg : {2.4, -2.4, -2.2, 0.0}) {
    SCOPED_TRACE(pitch_deg);
    TestFrame frame = MakeDriftedFrame(pitch_deg, 0);
    const Drift drift = RunPipeline(frame, &tracker).drift.value();
    EXPECT_NEAR(drift.pitch_deg, pitch_deg, 0.03);
    EXPECT_LT(drift.residual_px, 0.2);
    EXPECT_EQ(drift.corrected, pitch_deg != 0);
    frame.right = frame.StoreImage(cv::Mat1b(GetDriftScene().left.size(), 9));
    EXPECT_THAT(GetDiagnosticCodes(RunPipeline(frame, &tracker)), ElementsAre(DiagnosticCode::kBlankView));
  }
}

// Plain shapes on a plain background, optionally with a rotated chessboard.
cv::Mat RenderShapes(int view_index, int row_offset, bool has_chessboard) {
  constexpr int kSupersampling = 4;
  cv::Mat1b canvas(300 * kSupersampling, 400 * kSupersampling, 130);
  const auto draw_square = [&](cv::Point2f center, float side, float angle_deg, int disparity, int gray) {
    center += cv::Point2f(static_cast<float>(-view_index * disparity), static_cast<float>(view_index * row_offset));
    std::array<cv::Point2f, 4> corners;
    cv::RotatedRect(center * kSupersampling, cv::Size2f(side, side) * float{kSupersampling}, angle_deg)
        .points(corners.data());
    cv::fillConvexPoly(canvas, std::vector<cv::Point>(corners.begin(), corners.end()), gray);
  };
  draw_square({90, 70}, 70, 4, 25, 50);
  draw_square({110, 220}, 44, 31, 29, 35);
  draw_square({330, 240}, 50, 58, 21, 105);
  draw_square({235, 135}, has_chessboard ? 180 : 60, -20, 38, 205);
  const cv::Point2f step(20 * std::cos(0.349F), -20 * std::sin(0.349F));
  for (int i = 0; has_chessboard && i < 49; i += 2) {
    const cv::Point2f offset = step * (i % 7 - 3) + cv::Point2f(-step.y, step.x) * (i / 7 - 3);
    draw_square(cv::Point2f(235, 135) + offset, 20, -20, 38, 35);
  }
  cv::Mat view;
  cv::resize(canvas, view, {400, 300}, 0, 0, cv::INTER_AREA);
  cv::GaussianBlur(view, view, {}, 0.7);
  cv::Mat noise(view.size(), CV_8S);
  cv::RNG(view_index + 1).fill(noise, cv::RNG::NORMAL, 0, 1.5);
  cv::add(view, noise, view, {}, CV_8U);
  return view;
}

TEST(Realign, StraightEdgesAreNotMistakenForADrift) {
  for (const bool has_chessboard : {false, true}) {
    const PipelineResult result =
        RunPipeline(MakeFrame(RenderShapes(0, 0, has_chessboard), RenderShapes(1, 0, has_chessboard), 0));
    EXPECT_THAT(GetDiagnosticCodes(result), IsEmpty());
    EXPECT_FALSE(result.drift.value_or(Drift{}).corrected);
  }
}

// At 12 and 14 px, the chessboard matches another of its squares on the same row.
TEST(Realign, PeriodicTextureDoesNotHideARowOffset) {
  const cv::Mat left = RenderShapes(0, 0, true);
  for (const int row_offset : {-14, -12, -6, 12, 14}) {
    const PipelineResult result = RunPipeline(MakeFrame(left, RenderShapes(1, row_offset, true), 0));
    EXPECT_NEAR(result.drift.value_or(Drift{}).row_offset_px, row_offset, 0.5);
  }
}

TEST(AutoRectify, AlignsAnUncalibratedPairAndKeepsDisparitiesPositive) {
  const MatScene& scene = GetDriftScene();
  TestFrame frame = MakeFrame(scene.left, RotateView(scene.right, 3, -4, 1.04, 2), 0);
  frame.auto_rectify = true;
  for (const DiagnosticMode checks : {DiagnosticMode::kEnforce, DiagnosticMode::kOff}) {
    frame.checks = checks;
    const PipelineResult result = RunPipeline(frame);
    EXPECT_THAT(GetDiagnosticCodes(result), IsEmpty());
    EXPECT_LT(result.drift.value().residual_px, 0.25);
    const cv::Mat error = ToMat(result.disparity) - scene.ground_truth;
    EXPECT_GT(GetNonzeroFraction(cv::abs(error - ComputeMedian(error)) < 2), 0.65);
  }
}

TEST(AutoRectify, IsRejectedWithACalibration) {
  TestFrame frame = MakeDriftedFrame(0, 0);
  frame.auto_rectify = true;
  EXPECT_THAT([&] { RunPipeline(frame); },
              testing::ThrowsMessage<InvalidArgument>(testing::StartsWith("auto_rectify is true")));
}

}  // namespace
}  // namespace stereobp::test
