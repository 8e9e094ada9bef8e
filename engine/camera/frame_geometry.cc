#include "engine/camera/frame_geometry.h"

#include <algorithm>
#include <cstdint>
#include <format>
#include <string>
#include <string_view>
#include <utility>

#include "engine/core/text.h"

namespace stereobp::camera {
namespace {

constexpr int kMaxDownscale = 16;
// Extra rows that are matched above and below a region, so that its first and last rows have neighbors.
constexpr int kContextRowCount = 16;

int ValidateDownscale(uint32_t downscale, ImageSize view_size) {
  const int max_downscale = std::min({kMaxDownscale, view_size.width, view_size.height});
  if (std::cmp_greater(downscale, max_downscale)) {
    ThrowInvalidValue("downscale", std::to_string(downscale), std::format("from 1 to {}", max_downscale));
  }
  return std::max(static_cast<int>(downscale), 1);
}

// Validates one axis of a region: `count` full-resolution pixels from `first`, in a view of `side` pixels. Returns the
// first index and the count of the downscaled pixels that cover them.
std::pair<int, int> DownscaleInterval(std::string_view first_field, uint64_t first, std::string_view count_field,
                                      uint64_t count, uint64_t side, uint64_t factor) {
  const uint64_t usable_side = side / factor * factor;  // Downscaling drops the remainder.
  if (first >= usable_side) ThrowInvalidValue(first_field, std::to_string(first), std::format("below {}", usable_side));
  if (count < 1 || first + count > side) {
    ThrowInvalidValue(count_field, std::to_string(count),
                      std::format("from 1 to {}, so that the region is inside the view", side - first));
  }
  return {first / factor, (std::min(first + count, usable_side) + factor - 1) / factor - first / factor};
}

void ApplyRegion(const PixelRegion& region, ImageSize view_size, FrameGeometry& geometry) {
  const auto [x, width] = DownscaleInterval("region.x_px", region.x_px, "region.width_px", region.width_px,
                                            view_size.width, geometry.downscale);
  const auto [y, height] = DownscaleInterval("region.y_px", region.y_px, "region.height_px", region.height_px,
                                             view_size.height, geometry.downscale);
  geometry.first_matched_row = std::max(y - kContextRowCount, 0);
  geometry.matched_size.height =
      std::min(y + height + kContextRowCount, geometry.downscaled_size.height) - geometry.first_matched_row;
  geometry.region = {x, y - geometry.first_matched_row, width, height};
}

// In downscaled pixels.
double ComputeDisparityOffset(const Rig& rig, int downscale) {
  return (rig.rectified[1].cx_px - rig.rectified[0].cx_px) / downscale;
}

}  // namespace

Intrinsics FrameGeometry::GetRectifiedIntrinsics(int view_index) const {
  if (rig) return rig->rectified[view_index];
  const double focal_px = view_size.width;
  return {focal_px, focal_px, (view_size.width - 1) / 2.0, (view_size.height - 1) / 2.0};
}

Rig FrameGeometry::GetCorrectedRig() const {
  if (!correction) return *rig;
  Rig uncorrected = rig.value_or(Rig{});
  uncorrected.rectified = {GetRectifiedIntrinsics(0), GetRectifiedIntrinsics(1)};
  return DriftTransform(*correction).CorrectRig(std::move(uncorrected));
}

RectifiedCamera FrameGeometry::GetMatchedCamera() const {
  const auto [fx, fy, cx, cy] = DownscaleIntrinsics(rig->rectified[0], downscale, 0, first_matched_row);
  return {fx, fy, cx, cy, rig->baseline, ComputeDisparityOffset(*rig, downscale)};
}

DepthScale FrameGeometry::GetDepthScale() const {
  const RectifiedCamera matched = GetMatchedCamera();
  return {static_cast<float>(matched.focal_px * matched.baseline_m), static_cast<float>(matched.disparity_offset_px)};
}

Intrinsics FrameGeometry::GetRegionIntrinsics() const {
  return DownscaleIntrinsics(rig->rectified[0], downscale, region.x, first_matched_row + region.y);
}

Geometry FrameGeometry::DescribeRegion() const {
  Geometry geometry{.region_x_px = region.x * downscale,
                    .region_y_px = (first_matched_row + region.y) * downscale,
                    .downscale = downscale};
  if (!rig) return geometry;
  geometry.intrinsics = GetRegionIntrinsics();
  geometry.baseline_m = rig->is_metric ? rig->baseline : 0;
  geometry.disparity_offset_px = ComputeDisparityOffset(*rig, downscale);
  geometry.views_exchanged = rig->views_exchanged;
  if (rig->lenses) geometry.rectified_from_camera.assign_range((*rig->lenses)[0].rectified_from_camera);
  return geometry;
}

FrameGeometry ComputeFrameGeometry(const FrameRequest& request, ImageSize view_size) {
  FrameGeometry geometry;
  geometry.rig = ResolveRig(request.calibration, view_size);
  if (request.auto_rectify && geometry.rig) ThrowInvalidValue("auto_rectify", "true", "false when calibration is set");
  geometry.auto_rectify = request.auto_rectify;
  geometry.view_size = view_size;
  geometry.downscale = ValidateDownscale(request.downscale, view_size);
  geometry.downscaled_size = {view_size.width / geometry.downscale, view_size.height / geometry.downscale};
  geometry.matched_size = geometry.downscaled_size;
  geometry.region = {0, 0, geometry.matched_size.width, geometry.matched_size.height};
  if (request.region) ApplyRegion(*request.region, view_size, geometry);
  return geometry;
}

}  // namespace stereobp::camera
