// Reads ROS calibrations. Each camera has a camera matrix K, distortion coefficients D, a rectifying rotation R and a
// projection matrix P, whose Tx is -fx * baseline. ROS uses meters, but its calibration tool writes lengths in whatever
// unit the chessboard's square size was specified in.
#include <utility>

#include "engine/camera/calibration/readers.h"
#include "engine/camera/calibration/values.h"

namespace stereobp::camera {
namespace {

constexpr LengthUnit kRosUnit = {.meters = 1, .is_overridable = true};

}  // namespace

// A calibration YAML file has long keys, such as camera_matrix. A printed CameraInfo message has short keys, such as K.
bool TryReadRos(const Document& document, RigBuilder& builder) {
  const Entry* distortion_model = document.Find("distortion_model");
  const bool has_long_keys = document.Find("projection_matrix") != nullptr;
  if (!has_long_keys && (distortion_model == nullptr || document.Find("P") == nullptr)) return false;
  // A matrix with a `dt` (data type) member is OpenCV's.
  if (document.FindFirst({"projection_matrix.dt", "P.dt"}) != nullptr) return false;
  const auto get_entry = [&](const char* long_key, const char* short_key) -> const Entry& {
    return document.Get(has_long_keys ? long_key : short_key);
  };
  builder.AddFile(document, "ROS", kRosUnit);
  ReadImageSize(document, "", builder);
  const Entry* name = document.FindFirst({"camera_name", "header.frame_id"});
  builder.AddCameraOfUnknownSide(
      {.file_name = document.file_name(),
       .name = name == nullptr ? "" : name->GetText(),
       .raw_camera =
           MakeRawCamera(ParseCameraMatrix(get_entry("camera_matrix", "K")), &get_entry("distortion_coefficients", "D"),
                         ParseLensModel(distortion_model, builder.options().lens_model)),
       .rectified_from_camera = ParseRotation(get_entry("rectification_matrix", "R")),
       .projection = ParseProjectionMatrix(get_entry("projection_matrix", "P"))});
  return true;
}

// The calibration tool's ost.txt has one section for each of its one or two cameras.
bool TryReadRosOst(const Document& document, RigBuilder& builder) {
  bool has_camera = false;
  for (const Entry* entry : document.ListEntries()) {
    const size_t dot_index = entry->key.rfind('.');
    if (dot_index == std::string::npos || NormalizeName(entry->key.substr(dot_index)) != "cameramatrix") continue;
    const std::string section = entry->key.substr(0, dot_index + 1);
    if (document.Find(section + "projection") == nullptr) continue;
    if (!std::exchange(has_camera, true)) builder.AddFile(document, "ROS ost.txt", kRosUnit);
    builder.AddCameraOfUnknownSide(
        {.file_name = document.file_name(),
         .name = section,
         .raw_camera = MakeRawCamera(ParseCameraMatrix(document.Get(entry->key)), &document.Get(section + "distortion"),
                                     builder.options().lens_model),
         .rectified_from_camera = ParseRotation(document.Get(section + "rectification")),
         .projection = ParseProjectionMatrix(document.Get(section + "projection"))});
  }
  if (has_camera) ReadImageSize(document, "", builder);
  return has_camera;
}

}  // namespace stereobp::camera
