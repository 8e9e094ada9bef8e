#include "client/cli/chessboard/corner_detection.h"

#include <algorithm>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>
#include <utility>

namespace stereobp::cli::chessboard {
namespace {

// Detects the corners in a downscaled copy of `view`, and refines them at full resolution.
std::optional<std::vector<cv::Point2f>> DetectInView(const ImageView& view, const Board& board, bool is_bayer) {
  constexpr double kMaxDetectionWidth = 1280;
  const cv::Mat samples(view.height, view.width, view.format == PixelFormat::kMono16 ? CV_16U : CV_8U,
                        const_cast<void*>(view.data), view.Stride());
  cv::Mat gray;
  cv::normalize(samples, gray, 0, 255, cv::NORM_MINMAX, CV_8U);
  if (is_bayer) cv::GaussianBlur(gray, gray, {3, 3}, 0);
  const double downscale = std::max(1.0, view.width / kMaxDetectionWidth);
  cv::Mat downscaled;
  cv::resize(gray, downscaled, {}, 1 / downscale, 1 / downscale, cv::INTER_AREA);
  std::vector<cv::Point2f> points;
  if (!cv::findChessboardCorners(downscaled, {board.column_count, board.row_count}, points)) return std::nullopt;
  for (cv::Point2f& point : points) point = (point + cv::Point2f(0.5, 0.5)) * downscale - cv::Point2f(0.5, 0.5);
  // A corner's subpixel refinement window must not contain an adjacent corner.
  double min_spacing = view.width;
  for (size_t i = 1; i < points.size(); ++i) {
    min_spacing = std::min(min_spacing, cv::norm(points[i] - points[i - 1]));
    if (std::cmp_greater_equal(i, board.column_count)) {
      min_spacing = std::min(min_spacing, cv::norm(points[i] - points[i - board.column_count]));
    }
  }
  const int radius = std::clamp(static_cast<int>(min_spacing / 3), 2, static_cast<int>(11 * downscale));
  cv::cornerSubPix(gray, points, {radius, radius}, {-1, -1},
                   {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 50, 0.001});
  return points;
}

// The corner grid is symmetric under a rotation by 180 degrees, or by 90 degrees if it is square, so the detector's
// first corner is ambiguous. This selects the order of `points` whose diagonal is best aligned with that of
// `reference`.
void AlignCornerOrder(const std::vector<cv::Point2f>& reference, const Board& board, std::vector<cv::Point2f>& points) {
  const auto compute_alignment = [&](const std::vector<cv::Point2f>& candidate) {
    return (candidate.back() - candidate[0]).dot(reference.back() - reference[0]);
  };
  std::vector<cv::Point2f> rotated = points;
  for (int rotation = 0; rotation < 3; ++rotation) {
    cv::Mat grid;
    cv::rotate(cv::Mat(rotated).reshape(2, board.row_count), grid,
               board.row_count == board.column_count ? cv::ROTATE_90_CLOCKWISE : cv::ROTATE_180);
    rotated = grid.reshape(2, 1);
    if (compute_alignment(rotated) > compute_alignment(points)) points = rotated;
  }
}

}  // namespace

std::optional<StereoCorners> DetectCorners(const ImageView& left, const ImageView& right, const Board& board,
                                           bool is_bayer) {
  constexpr int kMinImageSide = 32;
  if (std::min(left.width, left.height) < kMinImageSide) return std::nullopt;
  const auto left_points = DetectInView(left, board, is_bayer);
  auto right_points = left_points ? DetectInView(right, board, is_bayer) : std::nullopt;
  if (!right_points) return std::nullopt;
  AlignCornerOrder(*left_points, board, *right_points);
  StereoCorners corners;
  for (const cv::Point2f& point : *left_points) corners[0].push_back({point.x, point.y});
  for (const cv::Point2f& point : *right_points) corners[1].push_back({point.x, point.y});
  return corners;
}

}  // namespace stereobp::cli::chessboard
