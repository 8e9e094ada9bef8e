// The pipeline on real pairs and calibration files. The repository does not contain them, so these tests are skipped
// where they are absent.
#include <filesystem>
#include <print>

#include "client/cli/eval/dataset.h"
#include "engine/io/color.h"
#include "engine/io/file.h"
#include "engine/io/image_files.h"
#include "stereobp/calibration_files.h"
#include "tests/support/fault_injection.h"

namespace stereobp::test {
namespace {

namespace fs = std::filesystem;

class RealData : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(data_directory_ / "raw")) GTEST_SKIP() << "there are no real pairs in " << data_directory_;
  }

  static cv::Mat ReadGrayscale(const fs::path& path) { return ToMat(io::ConvertToGrayscale(io::ReadImage(path))); }

  // Reads left.png and right.png, and selects the automatic range.
  static TestFrame ReadFrame(const fs::path& directory) {
    return MakeFrame(ReadGrayscale(directory / "left.png"), ReadGrayscale(directory / "right.png"), 0);
  }

  // Also reads the calibration, and selects depth_m.
  static TestFrame ReadCalibratedFrame(const fs::path& directory, const std::vector<std::string>& file_names,
                                       const CalibrationFileOptions& options = {}) {
    TestFrame frame = ReadFrame(directory);
    std::vector<fs::path> paths(file_names.size(), directory);
    for (size_t i = 0; i < paths.size(); ++i) paths[i] /= file_names[i];
    frame.calibration = ReadCalibrationFiles(paths, options).calibration;
    frame.outputs.depth_m = true;
    return frame;
  }

  const fs::path data_directory_ = STEREOBP_SOURCE_DIR "/../shared/data";
};

TEST_F(RealData, EachFaultIsDetectedInEveryRectifiedPairAndNoneInTheOriginal) {
  constexpr std::array kRowOffsets = {2, -3, 5, -14};
  int pair_count = 0;
  const auto check_pair = [&](const fs::path& left_path, const fs::path& right_path) {
    SCOPED_TRACE(left_path);
    const cv::Mat left = ReadGrayscale(left_path);
    const int row_offset = kRowOffsets[pair_count++ % kRowOffsets.size()];
    ExpectEachFaultIsDetected(left, ReadGrayscale(right_path), left.cols > 1000 ? 128 : 0, row_offset);
  };
  std::vector<fs::path> paths{fs::recursive_directory_iterator(data_directory_), {}};
  std::ranges::sort(paths);
  for (const fs::path& path : paths) {
    const fs::path directory = path.parent_path();
    if (path.filename() == "left.png" && !fs::relative(path, data_directory_).string().starts_with("raw")) {
      check_pair(path, directory / "right.png");
    }
    if (directory.filename() == "left") check_pair(path, directory.parent_path() / "right" / path.filename());
  }
  EXPECT_GT(pair_count, 0);
}

TEST_F(RealData, MiddleburyDepthEqualsItsFormula) {
  const fs::path directory = data_directory_ / "middlebury2014q/motorcycle";
  const std::string text = io::ReadTextFile(directory / "calib.txt");
  const auto get_value = [&](const std::string& key) { return std::stod(text.substr(text.find(key) + key.size())); };
  const PipelineResult result = RunPipeline(ReadCalibratedFrame(directory, {"calib.txt"}));
  const cv::Mat expected =
      get_value("cam0=[") * get_value("baseline=") / 1000 / (ToMat(result.disparity) + get_value("doffs="));
  const double known_fraction = GetNonzeroFraction(MakeKnownMask(expected));
  EXPECT_GT(known_fraction, 0.7);
  EXPECT_EQ(GetNonzeroFraction(cv::abs(ToMat(result.depth_m) / expected - 1) < 1e-4), known_fraction);
}

TEST_F(RealData, EurocCalibrationFormatsGiveTheSameDepth) {
  std::vector<float> median_depths_m;
  for (const std::vector<std::string>& files : {std::vector<std::string>{"cam0_sensor.yaml", "cam1_sensor.yaml"},
                                                {"kalibr_camchain.yaml"},
                                                {"kalibr_imucam_chain.yaml"},
                                                {"ros_left.yaml", "ros_right.yaml"}}) {
    SCOPED_TRACE(files[0]);
    TestFrame frame = ReadCalibratedFrame(data_directory_ / "raw/euroc", files, {.unit_m = 1});
    const PipelineResult result = RunPipeline(frame);
    EXPECT_THAT(GetDiagnosticCodes(result), testing::IsEmpty());
    median_depths_m.push_back(ComputeMedian(ToMat(result.depth_m)));
    std::println("{}: median depth {:.3f} m", files[0], median_depths_m.back());
    EXPECT_NEAR(median_depths_m.back() / median_depths_m[0], 1, 0.04);
    std::swap(frame.left, frame.right);
    ExpectFault(frame, DiagnosticCode::kSwappedViews);
  }
}

TEST_F(RealData, RawPairsPassTheDiagnosticsOnlyWithTheirCalibration) {
  const PipelineResult calibrated = RunPipeline(ReadCalibratedFrame(
      data_directory_ / "raw/prime_opencv", {"intrinsics.yml", "extrinsics.yml"}, {.unit_m = 0.01}));
  EXPECT_THAT(GetDiagnosticCodes(calibrated), testing::IsEmpty());
  EXPECT_GT(GetNonzeroFraction(MakeKnownMask(ToMat(calibrated.depth_m))), 0.3);
  EXPECT_THAT(GetDiagnosticCodes(RunPipeline(ReadFrame(data_directory_ / "raw/euroc"))),
              testing::Contains(testing::AnyOf(DiagnosticCode::kRowsMisaligned, DiagnosticCode::kRecalibrationNeeded)));
}

TEST_F(RealData, AutoRectifyAlignsUncalibratedRawPairs) {
  const fs::path directory = data_directory_ / "raw12bit/borealhdr_8ms";
  TestFrame bayer;
  bayer.left = bayer.StoreImage(ToMat(io::ReadImage(directory / "left.png")), InputFormat::kBayerBggr16);
  bayer.right = bayer.StoreImage(ToMat(io::ReadImage(directory / "right.png")), InputFormat::kBayerBggr16);
  for (TestFrame frame : {bayer, ReadFrame(data_directory_ / "raw/euroc")}) {
    frame.auto_rectify = true;
    const PipelineResult result = RunPipeline(frame);
    EXPECT_THAT(GetDiagnosticCodes(result), testing::IsEmpty());
    EXPECT_LT(result.drift.value().residual_px, 0.3);
    EXPECT_GT(GetNonzeroFraction(MakeKnownMask(ToMat(result.disparity))), 0.65);
  }
}

TEST_F(RealData, ErrorRateDecreasesWithConfidence) {
  constexpr int kBinCount = 4;
  constexpr int kBinEdges[kBinCount + 1] = {1, 32, 64, 128, 256};
  for (const char* dataset : {"kitti2015", "middlebury2014q"}) {
    double bad_counts[kBinCount] = {};
    double evaluated_counts[kBinCount] = {};
    for (const cli::SceneFiles& files : cli::FindScenes(data_directory_ / dataset).scenes) {
      const cli::Scene scene = cli::LoadScene(files);
      TestFrame frame = MakeFrame(ReadGrayscale(files.left), ReadGrayscale(files.right), scene.num_disparities);
      frame.outputs.confidence = true;
      const PipelineResult result = RunPipeline(frame);
      const cv::Mat confidence = ToMat(result.confidence);
      const cv::Mat error = cv::abs(ToMat(result.disparity) - ToMat(scene.ground_truth));
      for (int i = 0; i < kBinCount; ++i) {
        const cv::Mat in_bin = (confidence >= kBinEdges[i]) & (confidence < kBinEdges[i + 1]);
        bad_counts[i] += cv::countNonZero(in_bin & (error > 2));
        evaluated_counts[i] += cv::countNonZero(in_bin & MakeKnownMask(error));
      }
    }
    double previous_error_rate = 1;
    for (int i = 0; i < kBinCount; ++i) {
      const double error_rate = bad_counts[i] / evaluated_counts[i];
      std::println("{}, confidence from {}: {:.2f}% of {:.0f} pixels have an error above 2 px", dataset, kBinEdges[i],
                   100 * error_rate, evaluated_counts[i]);
      EXPECT_LT(error_rate, previous_error_rate);
      previous_error_rate = error_rate;
    }
  }
}

}  // namespace
}  // namespace stereobp::test
