// Reads the calib.txt of Middlebury and of ETH3D's two-view scenes. The views are rectified, and the baseline is in
// millimeters.
#include "engine/camera/calibration/readers.h"
#include "engine/camera/calibration/values.h"

namespace stereobp::camera {

bool TryReadMiddlebury(const Document& document, RigBuilder& builder) {
  const Entry* left_matrix = document.Find("cam0");
  if (left_matrix == nullptr || !left_matrix->StartsWithNumber()) return false;
  builder.AddFile(document, "Middlebury", LengthUnit{.meters = 0.001});
  ReadImageSize(document, "", builder);
  const Intrinsics left = ParseCameraMatrix(*left_matrix);
  Intrinsics right = ParseCameraMatrix(document.Get("cam1"));
  // The dataset's depth formula uses doffs, the difference of the principal points before they were rounded.
  if (const Entry* offset = document.Find("doffs")) right.cx_px = left.cx_px + offset->ParseNumber();
  const auto make_projection = [](const Intrinsics& k, double camera_x) {
    return cv::Matx34d(k.fx_px, 0, k.cx_px, -k.fx_px * camera_x, 0, k.fy_px, k.cy_px, 0, 0, 0, 1, 0);
  };
  builder.AddCamera(kLeftSide, {.file_name = document.file_name(), .projection = make_projection(left, 0)});
  builder.AddCamera(kRightSide, {.file_name = document.file_name(),
                                 .projection = make_projection(right, document.Get("baseline").ParseNumber())});
  return true;
}

}  // namespace stereobp::camera
