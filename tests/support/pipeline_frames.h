// Builds FrameRequests from OpenCV images, runs the pipeline on them, and evaluates the result with OpenCV.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <opencv2/core.hpp>
#include <string>
#include <utility>
#include <vector>

#include "engine/pipeline/image_outputs.h"
#include "stereobp/pipeline.h"
#include "stereobp/synthetic.h"

namespace stereobp::test {

// A request with its parameters. It owns its pixels, and a copy shares them.
struct TestFrame : FrameRequest {
  // Returns a view of `bytes` that is valid for the lifetime of this frame and its copies.
  std::string_view StoreBytes(std::string bytes) {
    return *buffers.emplace_back(std::make_shared<const std::string>(std::move(bytes)));
  }

  // Copies `mat`, with `padding_bytes` after every row but the last.
  InputImage StoreImage(const cv::Mat& mat, InputFormat format = InputFormat::kMono8, int padding_bytes = 0) {
    const size_t row_bytes = mat.cols * mat.elemSize();
    std::string bytes;
    for (int y = 0; y < mat.rows; ++y) bytes.append(y > 0 ? padding_bytes : 0, 'x').append(mat.ptr<char>(y), row_bytes);
    return {.data = StoreBytes(std::move(bytes)),
            .width = static_cast<uint32_t>(mat.cols),
            .height = static_cast<uint32_t>(format == InputFormat::kNv12 ? mat.rows * 2 / 3 : mat.rows),
            .stride_bytes = row_bytes + padding_bytes,
            .format = format};
  }

  Params params;
  std::vector<std::shared_ptr<const std::string>> buffers;
};

// A `num_disparities` of 0 selects the automatic range.
inline TestFrame MakeFrame(const cv::Mat& left, const cv::Mat& right, int num_disparities) {
  TestFrame frame;
  frame.left = frame.StoreImage(left);
  frame.right = frame.StoreImage(right);
  if (num_disparities > 0) frame.params.num_disparities = num_disparities;
  return frame;
}

// Calls ProcessFrame on the CPU, and checks the size of the result against EstimateFrameCost.
inline PipelineResult RunPipeline(const TestFrame& frame, DriftTracker* drift_tracker = nullptr) {
  static std::unique_ptr<Matcher> matcher = MakeCpuMatcher(1);
  static MapCache map_cache(16 << 20);
  PipelineResult result =
      ProcessFrame(frame, frame.params, *matcher, {.map_cache = &map_cache, .drift_tracker = drift_tracker});
  size_t output_bytes = result.point_cloud ? result.point_cloud->data.size() : 0;
  for (const pipeline::ImageOutput& output : pipeline::kImageOutputs) {
    if (const std::optional<Image>& image = result.*output.image) output_bytes += image->bytes().size();
  }
  EXPECT_LE(output_bytes, EstimateFrameCost(frame, frame.params, *matcher).output_bytes);
  return result;
}

inline std::vector<DiagnosticCode> GetDiagnosticCodes(const PipelineResult& result) {
  std::vector<DiagnosticCode> codes;
  codes.reserve(result.diagnostics.size());
  for (const Diagnostic& diagnostic : result.diagnostics) codes.push_back(diagnostic.code);
  return codes;
}

// Copies the pixels. Throws if `image` is unset.
inline cv::Mat ToMat(const std::optional<Image>& image) {
  const ImageView view = image.value().view();
  const int type = view.format == PixelFormat::kFloat32  ? CV_32F
                   : view.format == PixelFormat::kMono16 ? CV_16U
                                                         : CV_8UC(BytesPerPixel(view.format));
  return cv::Mat(view.height, view.width, type, const_cast<void*>(view.data), view.Stride()).clone();
}

// Returns 255 where a float image is not NaN, and 0 elsewhere.
inline cv::Mat MakeKnownMask(const cv::Mat& image) { return cv::abs(image) >= 0; }

inline double GetNonzeroFraction(const cv::Mat& mask) {
  return cv::countNonZero(mask) / static_cast<double>(mask.total());
}

// Ignores NaN values. Returns NaN if there are no others.
inline float ComputeMedian(const cv::Mat1f& image) {
  std::vector<float> values;
  std::copy_if(image.begin(), image.end(), std::back_inserter(values), [](float value) { return !std::isnan(value); });
  if (values.empty()) return std::nanf("");
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

// Translates the image right by `dx` and down by `dy`, and replicates the border.
inline cv::Mat ShiftImage(const cv::Mat& image, int dx, int dy) {
  cv::Mat padded;
  cv::copyMakeBorder(image, padded, std::abs(dy), std::abs(dy), std::abs(dx), std::abs(dx), cv::BORDER_REPLICATE);
  return padded(cv::Rect(std::abs(dx) - dx, std::abs(dy) - dy, image.cols, image.rows));
}

// A synthetic scene as OpenCV images.
struct MatScene {
  explicit MatScene(const SyntheticOptions& options = {
                        .width = 320, .height = 200, .range = {0, 48}, .noise_stddev = 1}) {
    const SyntheticScene scene = RenderSyntheticScene(options);
    left = cv::Mat(scene.left, true).reshape(1, scene.height);
    right = cv::Mat(scene.right, true).reshape(1, scene.height);
    ground_truth = cv::Mat(scene.disparity, true).reshape(1, scene.height);
  }

  cv::Mat left;
  cv::Mat right;
  cv::Mat ground_truth;
};

}  // namespace stereobp::test
