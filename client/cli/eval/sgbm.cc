#include "client/cli/eval/sgbm.h"

#include <algorithm>
#include <cmath>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

namespace stereobp::cli {
namespace {

// Returns a grayscale copy of `view` with `left_padding` replicated columns on the left.
cv::Mat MakePaddedGrayscale(const ImageView& view, int left_padding) {
  const bool is_color = BytesPerPixel(view.format) == 3;
  const int type = view.format == PixelFormat::kMono16 ? CV_16UC1 : CV_8UC(BytesPerPixel(view.format));
  const cv::Mat pixels(view.height, view.width, type, const_cast<void*>(view.data), view.Stride());
  cv::Mat gray;
  if (is_color) cv::cvtColor(pixels, gray, view.format == PixelFormat::kRgb8 ? cv::COLOR_RGB2GRAY : cv::COLOR_BGR2GRAY);
  cv::Mat padded;
  cv::copyMakeBorder(is_color ? gray : pixels, padded, 0, 0, left_padding, 0, cv::BORDER_REPLICATE);
  return padded;
}

}  // namespace

struct Sgbm::State {
  cv::Ptr<cv::StereoSGBM> matcher;
  int left_padding = 0;
  cv::Mat left;
  cv::Mat right;
  cv::Mat1s fixed_point_disparity;
};

SgbmSettings GetTunedSgbmSettings(SceneKind kind) {
  if (kind == SceneKind::kKitti) return {.block_size = 7, .large_step_penalty = 96, .pad_left = true};
  if (kind == SceneKind::kEth3d) {
    return {.mode = SgbmSettings::Mode::kEightPaths,
            .block_size = 7,
            .small_step_penalty = 16,
            .large_step_penalty = 128,
            .pad_left = true};
  }
  return {.mode = SgbmSettings::Mode::kEightPaths, .block_size = 3, .small_step_penalty = 4, .pad_left = true};
}

Sgbm::Sgbm(const StereoPair& pair, int num_disparities, const SgbmSettings& settings)
    : state_(std::make_unique<State>()) {
  const int disparity_count = (num_disparities + 15) / 16 * 16;
  const int block_area = settings.block_size * settings.block_size;
  state_->matcher = cv::StereoSGBM::create(
      /*minDisparity=*/0, disparity_count, settings.block_size, settings.small_step_penalty * block_area,
      settings.large_step_penalty * block_area, /*disp12MaxDiff=*/1, /*preFilterCap=*/63, /*uniquenessRatio=*/10,
      /*speckleWindowSize=*/100, /*speckleRange=*/2,
      settings.mode == SgbmSettings::Mode::kThreeWay ? cv::StereoSGBM::MODE_SGBM_3WAY : cv::StereoSGBM::MODE_HH);
  // OpenCV requires the width to exceed the disparity count.
  state_->left_padding = settings.pad_left || pair.left.width <= disparity_count ? disparity_count : 0;
  state_->left = MakePaddedGrayscale(pair.left, state_->left_padding);
  state_->right = MakePaddedGrayscale(pair.right, state_->left_padding);
  if (pair.left.format == PixelFormat::kMono16) {
    const double max_intensity =
        std::max({cv::norm(state_->left, cv::NORM_INF), cv::norm(state_->right, cv::NORM_INF), 255.0});
    for (cv::Mat* view : {&state_->left, &state_->right}) view->convertTo(*view, CV_8U, 255 / max_intensity);
  }
}

Sgbm::~Sgbm() = default;

void Sgbm::ComputeDisparity() { state_->matcher->compute(state_->left, state_->right, state_->fixed_point_disparity); }

Image Sgbm::GetDisparity() const {
  const cv::Mat1s& padded = state_->fixed_point_disparity;
  const cv::Mat1s unpadded = padded.colRange(state_->left_padding, padded.cols);
  Image disparity({unpadded.cols, unpadded.rows}, PixelFormat::kFloat32);
  std::transform(unpadded.begin(), unpadded.end(), disparity.Row<float>(0), [](int16_t value) {
    return value < 0 ? kUnknownDisparity : static_cast<float>(value) / int{cv::StereoMatcher::DISP_SCALE};
  });
  return disparity;
}

Image FillHoles(Image disparity) {
  cv::Mat1f values(disparity.height(), disparity.width(), disparity.Row<float>(0));
  const auto is_unknown = [](float value) { return std::isnan(value); };
  for (int y = 0; y < values.rows; ++y) {
    float* const begin = values[y];
    float* const end = begin + values.cols;
    for (float* hole = std::find_if(begin, end, is_unknown); hole != end; hole = std::find_if(hole, end, is_unknown)) {
      float* const hole_end = std::find_if_not(hole, end, is_unknown);
      const float background =
          std::fmin(hole == begin ? kUnknownDisparity : hole[-1], hole_end == end ? kUnknownDisparity : *hole_end);
      std::fill(hole, hole_end, is_unknown(background) ? 0 : background);
    }
  }
  cv::medianBlur(values.clone(), values, 5);
  return disparity;
}

}  // namespace stereobp::cli
