#include "client/cli/chessboard/stereo_calibration.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <opencv2/calib3d.hpp>
#include <utility>

#include "stereobp/errors.h"

namespace stereobp::cli::chessboard {
namespace {

constexpr size_t kMinDetectionCount = 5;
constexpr size_t kMaxDetectionCount = 40;  // The solver's run time is cubic in the detection count.
constexpr double kMaxRmsErrorPx = 1.5;     // For a width of up to 1280; proportionally more for wider images.
constexpr double kMinTiltDegrees = 10;

using Points = std::vector<cv::Point2f>;

Points ConvertToPoints(const Corners& corners) {
  Points points;
  for (const auto& [x, y] : corners) points.emplace_back(x, y);
  return points;
}

// Removes each detection whose corners are all within 1% of `image_width` of an earlier detection's, and subsamples the
// rest uniformly to at most kMaxDetectionCount.
std::vector<Detection> SelectDistinctPoses(std::vector<Detection> detections, int image_width) {
  std::vector<Detection> distinct;
  for (Detection& detection : detections) {
    const auto is_similar = [&](const Detection& other) {
      return cv::norm(ConvertToPoints(detection.corners[0]), ConvertToPoints(other.corners[0]), cv::NORM_INF) <
             0.01 * image_width;
    };
    if (std::ranges::none_of(distinct, is_similar)) distinct.push_back(std::move(detection));
  }
  std::vector<Detection> selected;
  const size_t count = std::min(distinct.size(), kMaxDetectionCount);
  selected.reserve(count);
  for (size_t i = 0; i < count; ++i) selected.push_back(std::move(distinct[i * distinct.size() / count]));
  return selected;
}

struct Solution {
  cv::Mat camera_matrix[2];
  cv::Mat distortion[2];
  cv::Mat rotation;
  cv::Mat translation;
  cv::Mat1d view_errors_px;  // One row per detection and one column per view.
  double rms_error_px = 0;
  double max_tilt_degrees = 0;  // The largest angle between the board's normals in any two detections.
};

double ComputeMaxTiltDegrees(const std::vector<cv::Mat>& rotation_vectors) {
  std::vector<cv::Vec3d> normals;
  double min_cosine = 1;
  for (const cv::Mat& rotation : rotation_vectors) {
    normals.push_back(cv::Affine3d(cv::Vec3d(rotation)).rotation() * cv::Vec3d(0, 0, 1));
    for (const cv::Vec3d& normal : normals) min_cosine = std::min(min_cosine, std::abs(normal.dot(normals.back())));
  }
  return std::acos(min_cosine) * 180 / CV_PI;
}

// Calibrates each camera separately, and then the pair.
Solution SolveCalibration(const std::vector<Detection>& detections, const Board& board, cv::Size size,
                          DistortionModel model) {
  std::vector<cv::Point3f> grid;
  for (int y = 0; y < board.row_count; ++y) {
    for (int x = 0; x < board.column_count; ++x) grid.emplace_back(x, y, 0);
  }
  const std::vector<std::vector<cv::Point3f>> object_points(detections.size(), grid);
  const bool is_fisheye = model == DistortionModel::kFisheye;
  const int model_flag = model == DistortionModel::kRational ? cv::CALIB_RATIONAL_MODEL : 0;
  Solution solution;
  std::vector<Points> image_points[2];
  cv::Mat stereo_distortion[2];
  for (const int side : {0, 1}) {
    for (const Detection& detection : detections) {
      image_points[side].push_back(ConvertToPoints(detection.corners[side]));
    }
    cv::Mat& matrix = solution.camera_matrix[side];
    cv::Mat& distortion = solution.distortion[side];
    std::vector<cv::Mat> board_rotations;
    std::vector<cv::Mat> board_translations;
    if (is_fisheye) {
      cv::fisheye::calibrate(object_points, image_points[side], size, matrix, distortion, board_rotations,
                             board_translations, cv::fisheye::CALIB_RECOMPUTE_EXTRINSIC | cv::fisheye::CALIB_FIX_SKEW);
      // The extrinsics are estimated from undistorted points, which is more robust than OpenCV's fisheye stereo solver.
      for (Points& points : image_points[side]) {
        cv::fisheye::undistortPoints(points, points, matrix, distortion, {}, matrix);
      }
    } else {
      cv::calibrateCamera(object_points, image_points[side], size, matrix, distortion, board_rotations,
                          board_translations, model_flag | cv::CALIB_USE_LU);
      stereo_distortion[side] = distortion;
    }
    const double tilt_degrees = ComputeMaxTiltDegrees(board_rotations);
    solution.max_tilt_degrees = side == 0 ? tilt_degrees : std::min(solution.max_tilt_degrees, tilt_degrees);
  }
  cv::Mat essential;
  cv::Mat fundamental;
  solution.rms_error_px =
      cv::stereoCalibrate(object_points, image_points[0], image_points[1], solution.camera_matrix[0],
                          stereo_distortion[0], solution.camera_matrix[1], stereo_distortion[1], size,
                          solution.rotation, solution.translation, essential, fundamental, solution.view_errors_px,
                          is_fisheye ? cv::CALIB_FIX_INTRINSIC : cv::CALIB_USE_INTRINSIC_GUESS | model_flag,
                          {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 50, 1e-7});
  if (!is_fisheye) std::ranges::copy(stereo_distortion, solution.distortion);
  solution.translation *= board.square_side_m;
  return solution;
}

// Removes the detections whose reprojection error exceeds 3 times the median, half the maximum, and 0.5 pixels, and
// appends their names to `outlier_names`. Returns whether any were removed.
bool RemoveOutliers(const cv::Mat1d& view_errors_px, std::vector<Detection>& detections,
                    std::vector<std::string>& outlier_names) {
  std::vector<double> errors(view_errors_px.rows);
  for (int i = 0; i < view_errors_px.rows; ++i) errors[i] = std::max(view_errors_px(i, 0), view_errors_px(i, 1));
  std::vector<double> sorted = errors;
  std::ranges::sort(sorted);
  const double threshold = std::max({3 * sorted[sorted.size() / 2], sorted.back() / 2, 0.5});
  std::vector<Detection> inliers;
  for (size_t i = 0; i < detections.size(); ++i) {
    if (errors[i] > threshold) {
      outlier_names.push_back(detections[i].frame_name);
    } else {
      inliers.push_back(std::move(detections[i]));
    }
  }
  detections = std::move(inliers);
  return detections.size() < errors.size();
}

// Throws InvalidArgument if the fit is poor or the input does not constrain it.
void ValidateSolution(const Solution& solution, const Board& board, int image_width) {
  const double max_error_px = kMaxRmsErrorPx * std::max(1.0, image_width / 1280.0);
  if (!(solution.rms_error_px <= max_error_px)) {
    throw InvalidArgument(
        std::format("the RMS reprojection error is {:.2f} px, but must be at most {:.2f} px; check that the cameras "
                    "are synchronized, that the board is flat, and that --lens suits the lenses",
                    solution.rms_error_px, max_error_px));
  }
  if (solution.max_tilt_degrees < kMinTiltDegrees) {
    throw InvalidArgument(
        std::format("the board's orientation varies by {:.1f} degrees, but must vary by at least {:g} to determine "
                    "the focal length; tilt it by 30 degrees in some frames",
                    solution.max_tilt_degrees, kMinTiltDegrees));
  }
  if (const double baseline_m = cv::norm(solution.translation); baseline_m < 0.01 * board.square_side_m) {
    throw InvalidArgument(std::format(
        "the estimated baseline is {:.2g} m, less than 1% of --square; check that LEFT and RIGHT are different cameras",
        baseline_m));
  }
}

std::string SerializeSolution(const Solution& solution, cv::Size size, DistortionModel model,
                              const std::string& extension) {
  constexpr const char* kModelNames[] = {"plumb_bob", "rational_polynomial", "equidistant"};
  cv::FileStorage storage(extension, cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
  storage << "image_width" << size.width << "image_height" << size.height;
  storage << "distortion_model" << kModelNames[static_cast<int>(model)];
  storage << "M1" << solution.camera_matrix[0] << "D1" << solution.distortion[0];
  storage << "M2" << solution.camera_matrix[1] << "D2" << solution.distortion[1];
  storage << "R" << solution.rotation << "T" << solution.translation << "baseline_unit" << "m";
  storage << "reprojection_error_px" << solution.rms_error_px;
  return storage.releaseAndGetString();
}

}  // namespace

CalibrationResult CalibrateStereoCamera(std::vector<Detection> detections, const Board& board, ImageSize image_size,
                                        DistortionModel model, const std::string& extension) {
  constexpr int kMaxIterationCount = 4;
  const cv::Size size(image_size.width, image_size.height);
  detections = SelectDistinctPoses(std::move(detections), size.width);
  CalibrationResult result;
  Solution solution;
  for (int iteration = 1;; ++iteration) {
    if (detections.size() < kMinDetectionCount) {
      throw InvalidArgument(std::format(
          "the number of frames that show the whole board in distinct poses is {}, but must be at least {}; --board is "
          "{}x{}, and must count inner corners, not squares",
          detections.size(), kMinDetectionCount, board.column_count, board.row_count));
    }
    try {
      solution = SolveCalibration(detections, board, size, model);
    } catch (const cv::Exception& error) {
      throw InvalidArgument(
          std::format("calibration from {} frames failed ({}); vary the board's tilt, and cover the whole image",
                      detections.size(), error.err));
    }
    if (iteration == kMaxIterationCount) break;
    if (!RemoveOutliers(solution.view_errors_px, detections, result.outlier_frame_names)) break;
  }
  ValidateSolution(solution, board, size.width);
  result.file_contents = SerializeSolution(solution, size, model, extension);
  result.used_frame_count = detections.size();
  result.rms_error_px = solution.rms_error_px;
  result.focal_px = solution.camera_matrix[0].at<double>(0, 0);
  result.baseline_m = std::copysign(cv::norm(solution.translation), -solution.translation.at<double>(0));
  return result;
}

}  // namespace stereobp::cli::chessboard
