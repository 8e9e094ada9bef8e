#include "client/cli/chessboard/corner_detection.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

namespace stereobp::cli::chessboard {
namespace {

// Renders a board of 6x6 squares of 30 pixels, rotated about the image center.
Image RenderBoard(double angle_rad) {
  constexpr int kImageSide = 320;
  const auto square_wave = [](double position) { return std::tanh(12 * std::sin(std::numbers::pi * position)); };
  Image image({kImageSide, kImageSide}, PixelFormat::kMono8);
  uint8_t* pixel = image.Row(0);
  for (int y = -kImageSide / 2; y < kImageSide / 2; ++y) {
    for (int x = -kImageSide / 2; x < kImageSide / 2; ++x) {
      const double u = (x * std::cos(angle_rad) + y * std::sin(angle_rad)) / 30;
      const double v = (y * std::cos(angle_rad) - x * std::sin(angle_rad)) / 30;
      const double pattern = std::max(std::abs(u), std::abs(v)) < 3 ? square_wave(u) * square_wave(v) : 1;
      *pixel++ = static_cast<uint8_t>(128 + 100 * pattern);
    }
  }
  return image;
}

// OpenCV's detector changes its first corner near these angles.
TEST(CornerDetection, ReturnsCornersInTheSameOrderInBothViews) {
  for (const double angle : {0.0, std::numbers::pi / 4, std::numbers::pi / 2}) {
    const auto corners = DetectCorners(RenderBoard(angle - 0.05).view(), RenderBoard(angle + 0.05).view(), {5, 5, 1},
                                       /*is_bayer=*/false);
    ASSERT_TRUE(corners) << angle;
    const auto& [left, right] = *corners;
    for (size_t i = 0; i < left.size(); ++i) {
      EXPECT_LT(std::hypot(left[i][0] - right[i][0], left[i][1] - right[i][1]), 10);
    }
  }
}

}  // namespace
}  // namespace stereobp::cli::chessboard
