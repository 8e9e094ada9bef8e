#include "engine/planes/normals.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "engine/core/depth.h"
#include "engine/core/row_io.h"

namespace stereobp::planes {
namespace {

using Normal = std::array<float, 3>;

// Returns the unit normal that faces the camera. The dot product of a 3D point with (slope_x * focal_x,
// slope_y * focal_y, disparity at the principal point) is constant over the plane, so that vector is normal to it.
Normal ComputeNormal(const Plane& plane, const RectifiedCamera& camera) {
  const double x = plane.slope_x * camera.focal_px;
  const double y = plane.slope_y * camera.focal_y_px;
  const double z = plane.GetDisparity(camera.cx_px, camera.cy_px) + camera.disparity_offset_px;
  const double scale = -1 / std::sqrt(x * x + y * y + z * z);
  return {static_cast<float>(scale * x), static_cast<float>(scale * y), static_cast<float>(scale * z)};
}

}  // namespace

void WriteNormals(const Superpixels& superpixels, const MatchOutputs& outputs) {
  constexpr float kMaxResidualPx = 2;
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  constexpr Normal kUnknownNormal = {kNan, kNan, kNan};
  const MutableImageView& map = outputs.disparity;
  const uint16_t* label = superpixels.labels.data();
  Normal normal = kUnknownNormal;
  for (int y = 0; y < map.height; ++y) {
    const void* const disparity_row = map.Row(y);
    uint8_t* const normal_row = GetRow(*outputs.normals, y);
    for (int x = 0; x < map.width; ++x, ++label) {
      const Plane& plane = superpixels.items[*label].plane;
      if (x == 0 || label[-1] != *label) normal = ComputeNormal(plane, outputs.camera);
      const float disparity = map.format == PixelFormat::kFixed16
                                  ? ConvertFixedDisparity(LoadPixel<int16_t>(disparity_row, x))
                                  : LoadPixel<float>(disparity_row, x);
      const float plane_disparity = plane.GetDisparity(x, y);
      const bool is_on_plane = std::abs(disparity - plane_disparity) <= kMaxResidualPx &&
                               plane_disparity + outputs.camera.disparity_offset_px > 0;
      std::memcpy(normal_row + x * sizeof(Normal), is_on_plane ? &normal : &kUnknownNormal, sizeof(Normal));
    }
  }
}

}  // namespace stereobp::planes
