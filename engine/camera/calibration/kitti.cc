// Reads KITTI's calibration files. The rig has four cameras: 0 and 1 are a grayscale pair, and 2 and 3 are a color
// pair. Lengths are in meters.
//
// The raw recordings and the 2015 benchmark have calib_cam_to_cam.txt, which describes each camera both raw (S, K, D,
// and R and T from camera 0) and rectified (S_rect, P_rect). The other benchmarks have only the projection matrices P0
// to P3, sometimes without keys.
#include <format>

#include "engine/camera/calibration/readers.h"
#include "engine/camera/calibration/values.h"

namespace stereobp::camera {
namespace {

// OpenCV's YAML uses the same keys, but there a type tag follows them.
bool HasKittiProjection(const Document& document, const std::string& key) {
  const Entry* entry = document.Find(key);
  return entry != nullptr && entry->StartsWithNumber();
}

// Returns the document's only table of numbers, if its size is plausible for two or four projection matrices and an
// optional lidar pose. Otherwise returns null.
const Entry* FindUnlabeledProjections(const Document& document) {
  const Entry* table = nullptr;
  for (const Entry* entry : document.ListEntries()) {
    if (entry->tokens.size() < 3 || !entry->StartsWithNumber()) continue;
    if (table != nullptr) return nullptr;
    table = entry;
  }
  return table != nullptr && table->tokens.size() >= 20 && table->tokens.size() <= 100 ? table : nullptr;
}

void ReadKittiRawCamera(const Document& document, int camera_index, int side, RigBuilder& builder) {
  const auto get_entry = [&](const char* name) -> const Entry& {
    return document.Get(std::format("{}_0{}", name, camera_index));
  };
  const std::vector<double> size = get_entry("S").ParseNumbers({2});
  builder.SetImageSize(get_entry("S"), size[0], size[1]);
  builder.AddCamera(
      side, {.file_name = document.file_name(),
             .raw_camera = MakeRawCamera(ParseCameraMatrix(get_entry("K")), &get_entry("D"), LensModel::kPinhole),
             .body_from_camera = cv::Affine3d(ParseRotation(get_entry("R")), ParseTranslation(get_entry("T"))).inv()});
}

// Reads the raw camera if the views have its size, and otherwise the rectified camera.
void ReadCamToCamCamera(const Document& document, int camera_index, int side, RigBuilder& builder) {
  const CalibrationFileOptions& options = builder.options();
  const Entry* raw_size = document.Find(std::format("S_0{}", camera_index));
  if (raw_size != nullptr && !options.already_rectified &&
      raw_size->ParseNumbers({2}) == std::vector<double>{1.0 * options.width, 1.0 * options.height}) {
    return ReadKittiRawCamera(document, camera_index, side, builder);
  }
  builder.AddCamera(side, {.file_name = document.file_name(),
                           .projection = ParseProjectionMatrix(document.Get(std::format("P_rect_0{}", camera_index)))});
  if (const Entry* rectified_size = document.Find(std::format("S_rect_0{}", camera_index))) {
    const std::vector<double> size = rectified_size->ParseNumbers({2});
    builder.SetImageSize(*rectified_size, size[0], size[1]);
  }
}

}  // namespace

bool TryReadKitti(const Document& document, RigBuilder& builder) {
  const bool is_cam_to_cam = document.FindFirst({"P_rect_00", "P_rect_02"}) != nullptr;
  const std::string prefix = is_cam_to_cam ? "P_rect_0" : "P";
  const bool is_labeled = HasKittiProjection(document, prefix + "0") || HasKittiProjection(document, prefix + "3");
  const Entry* table = is_labeled ? nullptr : FindUnlabeledProjections(document);
  if (!is_labeled && table == nullptr) return false;

  const std::vector<double> table_numbers = is_labeled ? std::vector<double>() : table->ParseNumbers({24, 48, 60});
  const auto has_camera = [&](int camera_index) {
    if (is_labeled) return HasKittiProjection(document, prefix + std::to_string(camera_index));
    return camera_index >= 0 && camera_index < (table_numbers.size() == 24 ? 2 : 4);
  };
  const int default_left = !has_camera(0) || (builder.options().prefer_color_cameras && has_camera(3)) ? 2 : 0;
  const std::array<int, 2> indices = builder.options().cameras.value_or(std::array{default_left, default_left + 1});
  builder.AddFile(document, std::format("KITTI cameras {} and {}", indices[0], indices[1]), LengthUnit{.meters = 1});
  for (const int side : {kLeftSide, kRightSide}) {
    const int camera_index = indices[side];
    const std::string key = prefix + std::to_string(camera_index);
    if (!has_camera(camera_index)) document.ThrowError(std::format("is missing the projection matrix {}", key));
    if (is_cam_to_cam && is_labeled) {
      ReadCamToCamCamera(document, camera_index, side, builder);
    } else {
      builder.AddCamera(side,
                        {.file_name = document.file_name(),
                         .projection = is_labeled ? ParseProjectionMatrix(document.Get(key))
                                                  : MakeProjectionMatrix(*table, &table_numbers[12 * camera_index])});
    }
  }
  if (!is_cam_to_cam) ReadImageSize(document, "", builder);
  return true;
}

}  // namespace stereobp::camera
