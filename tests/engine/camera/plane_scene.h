// Renders a textured plane through raw cameras with known lenses, so that depth can be checked against exact geometry.
#pragma once

#include <array>
#include <cstring>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "tests/support/pipeline_frames.h"

namespace stereobp::test {

inline const cv::Size kViewSize(320, 240);
// The plane's points p satisfy kPlane . p = 1, in the left camera's coordinates. It is about 1.2 m away.
inline const cv::Vec3d kPlane(0.1, 0.2, 0.8);

// The arguments are a rotation vector in radians.
inline cv::Matx33d MakeRotation(double x, double y, double z) {
  cv::Matx33d rotation;
  cv::Rodrigues(cv::Vec3d(x, y, z), rotation);
  return rotation;
}

struct TestCamera {
  cv::Matx33d matrix;
  std::vector<double> distortion;
  LensModel lens_model = LensModel::kPinhole;
  cv::Matx33d camera_from_left = cv::Matx33d::eye();
  cv::Vec3d position_m = {};  // In the left camera's coordinates.

  [[nodiscard]] cv::Mat RenderPlane() const {
    cv::Mat1b texture(700, 700);
    cv::RNG(1).fill(texture, cv::RNG::UNIFORM, 0, 256);
    cv::GaussianBlur(texture, texture, {}, 1);
    // Each element goes from pixel coordinates to a ray, and then to texture coordinates.
    cv::Mat2f map(kViewSize);
    map.forEach([](cv::Vec2f& pixel, const int* index) { pixel = cv::Vec2f(index[1], index[0]); });
    cv::Mat points = map.reshape(2, 1);
    if (lens_model == LensModel::kFisheye) {
      cv::fisheye::undistortPoints(points.clone(), points, matrix, distortion);
    } else {
      cv::undistortPoints(points.clone(), points, matrix, distortion, {}, {},
                          cv::TermCriteria(cv::TermCriteria::COUNT, 30, 0));
    }
    for (cv::Vec2f& element : map) {
      const cv::Vec3d direction = camera_from_left.t() * cv::Vec3d(element[0], element[1], 1);
      const cv::Vec3d point = position_m + direction * (1 - kPlane.dot(position_m)) / kPlane.dot(direction);
      element = cv::Vec2f(350 + 150 * point[0], 350 + 150 * point[1]);
    }
    cv::Mat view;
    cv::remap(texture, view, map, {}, cv::INTER_LINEAR);
    return view;
  }

  [[nodiscard]] RawCamera ToRawCamera() const {
    return {{matrix(0, 0), matrix(1, 1), matrix(0, 2), matrix(1, 2)}, lens_model, distortion};
  }
};

inline std::array<TestCamera, 2> MakeTestRig(const std::vector<double>& distortion = {-0.25, 0.07, 0.002, -0.001},
                                             LensModel lens_model = LensModel::kPinhole) {
  return {TestCamera{{300, 0, 155, 0, 302, 123, 0, 0, 1}, distortion, lens_model},
          TestCamera{{305, 0, 166, 0, 304, 116, 0, 0, 1},
                     distortion,
                     lens_model,
                     MakeRotation(0.02, -0.03, 0.025),
                     {0.12, 0.004, -0.003}}};
}

template <int kRows, int kColumns>
std::vector<double> ToVector(const cv::Matx<double, kRows, kColumns>& matrix) {
  return {std::begin(matrix.val), std::end(matrix.val)};
}

// Selects depth_m and the point cloud.
inline TestFrame MakePlaneFrame(const TestCamera& first, const TestCamera& second) {
  TestFrame frame = MakeFrame(first.RenderPlane(), second.RenderPlane(), 48);
  frame.calibration = {
      .width_px = static_cast<uint32_t>(kViewSize.width),
      .height_px = static_cast<uint32_t>(kViewSize.height),
      .left = first.ToRawCamera(),
      .right = second.ToRawCamera(),
      .right_from_left = Pose{ToVector(second.camera_from_left * first.camera_from_left.t()),
                              ToVector(second.camera_from_left * (first.position_m - second.position_m))}};
  frame.outputs = {.depth_m = true, .point_cloud = true};
  return frame;
}

inline const TestFrame& GetPinholeFrame() {
  static const TestFrame frame = MakePlaneFrame(MakeTestRig()[0], MakeTestRig()[1]);
  return frame;
}

// Returns the median distance of the points from the plane, relative to the camera's distance from it.
inline double ComputePlaneError(const PipelineResult& result) {
  const cv::Matx33d rectified_from_left(result.geometry.value().rectified_from_camera.data());
  const PointCloud& cloud = result.point_cloud.value();
  cv::Mat1f errors;
  for (size_t i = 0; i < cloud.point_count(); ++i) {
    cv::Vec3f point;
    std::memcpy(point.val, &cloud.data[i * PointCloud::kBytesPerPoint], sizeof(point.val));
    errors.push_back(static_cast<float>(std::abs(kPlane.dot(rectified_from_left.t() * cv::Vec3d(point)) - 1)));
  }
  return ComputeMedian(errors);
}

inline void ExpectPlaneIsReconstructed(const PipelineResult& result, double min_known_fraction = 0.75) {
  EXPECT_THAT(GetDiagnosticCodes(result), testing::IsEmpty());
  const cv::Mat known = MakeKnownMask(ToMat(result.depth_m));
  EXPECT_GT(GetNonzeroFraction(known), min_known_fraction);
  EXPECT_EQ(result.point_cloud.value().point_count(), cv::countNonZero(known));
  EXPECT_LT(ComputePlaneError(result), 0.01);
}

}  // namespace stereobp::test
