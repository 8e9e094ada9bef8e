#include "engine/camera/rectification_maps.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <numbers>
#include <opencv2/calib3d.hpp>
#include <vector>

#include "stereobp/errors.h"

namespace stereobp::camera {
namespace {

using Knot = RectificationMaps::Knot;

cv::Matx33d MakeCameraMatrix(const Intrinsics& intrinsics) {
  return {intrinsics.fx_px, 0, intrinsics.cx_px, 0, intrinsics.fy_px, intrinsics.cy_px, 0, 0, 1};
}

// A distortion polynomial is fitted only within the field of view. Outside it the polynomial may stop being monotonic,
// which would fill the corners of the rectified view with a mirror image. Returns the tangent of the largest angle from
// the optical axis up to which it is monotonic.
double ComputeMaxMonotonicRadius(const Lens& lens) {
  constexpr int kSampleCount = 360;  // Over 90 degrees.
  std::vector<cv::Point3d> rays;
  rays.reserve(kSampleCount);
  for (int i = 0; i < kSampleCount; ++i) rays.emplace_back(std::tan(i * std::numbers::pi / 2 / kSampleCount), 0, 1);
  std::vector<cv::Point2d> projected;
  if (lens.is_fisheye) {
    cv::fisheye::projectPoints(rays, projected, cv::Vec3d(), cv::Vec3d(), cv::Matx33d::eye(), lens.distortion);
  } else {
    cv::projectPoints(rays, cv::Vec3d(), cv::Vec3d(), cv::Matx33d::eye(), lens.distortion, projected);
  }
  int last = 0;
  while (last + 1 < kSampleCount && projected[last + 1].x > projected[last].x) ++last;
  return rays[last].x;
}

// Returns the position in the raw view of every kRunPixels-th column of the matched rows.
std::vector<Knot> ComputeKnots(const FrameGeometry& geometry, const Rig& rig, int view_index) {
  const Lens& lens = (*rig.lenses)[view_index];
  const cv::Matx33d raw_matrix = MakeCameraMatrix(DownscaleIntrinsics(lens.intrinsics, geometry.downscale));
  const cv::Matx33d rotation(lens.rectified_from_camera.data());
  // A rectified camera with one column per knot.
  Intrinsics knot_intrinsics =
      DownscaleIntrinsics(rig.rectified[view_index], geometry.downscale, 0, geometry.first_matched_row);
  knot_intrinsics.fx_px /= kRunPixels;
  knot_intrinsics.cx_px /= kRunPixels;
  const cv::Matx33d knot_matrix = MakeCameraMatrix(knot_intrinsics);
  const cv::Size size(RectificationMaps::KnotsPerRow(geometry.matched_size.width), geometry.matched_size.height);
  cv::Mat1f raw_x;
  cv::Mat1f raw_y;
  if (lens.is_fisheye) {
    cv::fisheye::initUndistortRectifyMap(raw_matrix, lens.distortion, rotation, knot_matrix, size, CV_32FC1, raw_x,
                                         raw_y);
  } else {
    cv::initUndistortRectifyMap(raw_matrix, lens.distortion, rotation, knot_matrix, size, CV_32FC1, raw_x, raw_y);
  }

  const cv::Matx33d ray_from_knot = (knot_matrix * rotation).inv();
  const double max_radius = ComputeMaxMonotonicRadius(lens);
  std::vector<Knot> knots;
  knots.reserve(size.area());
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const cv::Vec3d ray = ray_from_knot * cv::Vec3d(x, y, 1);
      const bool is_visible = std::sqrt(ray[0] * ray[0] + ray[1] * ray[1]) < max_radius * ray[2];
      knots.push_back({is_visible ? raw_x(y, x) : std::numeric_limits<float>::quiet_NaN(), raw_y(y, x)});
    }
  }
  return knots;
}

// Moves the knots that are just above or below the view onto its border, so that a small correction invalidates no row.
// The matching window of such a pixel still covers rows that were observed.
void ClampToBorderRows(int height, std::span<Knot> knots) {
  constexpr float kMaxDistancePx = 2.5F;
  for (Knot& knot : knots) {
    const float clamped = std::clamp(knot.y, 0.0F, static_cast<float>(height - 1));
    if (std::abs(knot.y - clamped) <= kMaxDistancePx) knot.y = clamped;
  }
}

std::shared_ptr<const RectificationMaps> BuildMaps(const FrameGeometry& geometry, const Rig& rig) {
  std::array knots{ComputeKnots(geometry, rig, 0), ComputeKnots(geometry, rig, 1)};
  if (!geometry.HasRawInput()) ClampToBorderRows(geometry.downscaled_size.height, knots[1]);
  auto maps = std::make_shared<const RectificationMaps>(geometry.downscaled_size, geometry.matched_size,
                                                        std::array<std::span<const Knot>, 2>{knots[0], knots[1]});
  for (int view_index = 0; view_index < 2; ++view_index) {
    int64_t visible_count = int64_t{geometry.matched_size.width} * geometry.matched_size.height;
    for (const RectificationMaps::Gap& gap : maps->Gaps(view_index)) visible_count -= gap.end - gap.begin;
    if (visible_count == 0 && !geometry.correction) {
      throw InvalidArgument(
          std::format("calibration.{} maps every rectified pixel to outside the raw image: check its distortion, "
                      "rotation and principal point",
                      (view_index == 1) == geometry.ExchangesViews() ? "left" : "right"));
    }
  }
  return maps;
}

MapCache::Key MakeCacheKey(const FrameGeometry& geometry, const Rig& rig) {
  MapCache::Key key;
  for (const int value : {geometry.downscaled_size.width, geometry.downscaled_size.height, geometry.downscale,
                          geometry.first_matched_row, geometry.matched_size.height, geometry.HasRawInput() ? 1 : 0}) {
    key.push_back(value);
  }
  for (int view_index = 0; view_index < 2; ++view_index) {
    const Lens& lens = (*rig.lenses)[view_index];
    for (const auto& [fx, fy, cx, cy] : {lens.intrinsics, rig.rectified[view_index]}) {
      key.insert(key.end(), {fx, fy, cx, cy});
    }
    key.append_range(lens.rectified_from_camera);
    key.push_back(lens.is_fisheye ? -1.0 : static_cast<double>(lens.distortion.size()));
    key.append_range(lens.distortion);
  }
  return key;
}

}  // namespace

std::shared_ptr<const RectificationMaps> GetRectificationMaps(const FrameGeometry& geometry, MapCache* cache) {
  const Rig rig = geometry.GetCorrectedRig();
  if (cache == nullptr) return BuildMaps(geometry, rig);
  const MapCache::Key key = MakeCacheKey(geometry, rig);
  std::shared_ptr<const RectificationMaps> maps = cache->Find(key);
  if (!maps) {
    maps = BuildMaps(geometry, rig);
    cache->Insert(key, maps);
  }
  return maps;
}

size_t EstimateMapBytes(ImageSize matched_size) {
  // The knots of both views, and OpenCV's maps for one.
  const size_t knot_bytes = 3 * sizeof(Knot) * RectificationMaps::KnotsPerRow(matched_size.width) * matched_size.height;
  return RectificationMaps::Bytes(matched_size) + knot_bytes;
}

}  // namespace stereobp::camera
