// Reads the SN*.conf file of a Stereolabs ZED camera, which has intrinsics for each video mode. In OpenCV's terms, T is
// (-Baseline, TY, TZ) in millimeters, and R has the Rodrigues vector (RX, CV, RZ).
#include <absl/strings/str_join.h>

#include <format>

#include "engine/camera/calibration/readers.h"
#include "engine/camera/calibration/values.h"

namespace stereobp::camera {
namespace {

struct ZedMode {
  const char* name;
  int width;
  int height;
};

constexpr ZedMode kZedModes[] = {{"VGA", 672, 376},       {"SVGA", 960, 600},      {"HD", 1280, 720},
                                 {"FHD", 1920, 1080},     {"FHD1200", 1920, 1200}, {"2K", 2208, 1242},
                                 {"QHDPLUS", 3200, 1800}, {"4K", 3840, 2160}};

double ParseNumberOrZero(const Entry* entry) { return entry == nullptr ? 0 : entry->ParseNumber(); }

// `side_name` is "LEFT" or "RIGHT". Newer files have more accurate distortion coefficients, common to all modes, in
// [LEFT_DISTO] and [RIGHT_DISTO]. A fisheye lens has k4 and no tangential coefficients.
RawCamera ReadZedCamera(const Document& document, const std::string& side_name, const ZedMode& mode) {
  const std::string mode_section = std::format("{}_CAM_{}.", side_name, mode.name);
  const auto read_number = [&](const char* name) { return document.Get(mode_section + name).ParseNumber(); };
  RawCamera camera;
  camera.intrinsics = ValidateIntrinsics(
      document.Get(mode_section + "fx"),
      {.fx_px = read_number("fx"), .fy_px = read_number("fy"), .cx_px = read_number("cx"), .cy_px = read_number("cy")});
  const std::string section =
      ParseNumberOrZero(document.Find(side_name + "_DISTO.k1")) != 0 ? side_name + "_DISTO." : mode_section;
  const bool has_k4 = document.Find(section + "k4") != nullptr;
  const bool is_fisheye =
      has_k4 && document.Find(section + "p1") == nullptr && document.Find(section + "k5") == nullptr;
  std::vector<const char*> names = {"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"};
  if (!has_k4) names.resize(5);
  if (is_fisheye) names = {"k1", "k2", "k3", "k4"};
  camera.lens_model = is_fisheye ? LensModel::kFisheye : LensModel::kPinhole;
  // Only k1 and k2 are required.
  for (size_t i = 0; i < names.size(); ++i) {
    camera.distortion.push_back(i < 2 ? document.Get(section + names[i]).ParseNumber()
                                      : ParseNumberOrZero(document.Find(section + names[i])));
  }
  return camera;
}

}  // namespace

bool TryReadZed(const Document& document, RigBuilder& builder) {
  const CalibrationFileOptions& options = builder.options();
  const ZedMode* mode = nullptr;
  std::vector<std::string> available_sizes;
  for (const ZedMode& candidate : kZedModes) {
    if (document.Find(std::format("LEFT_CAM_{}.fx", candidate.name)) == nullptr) continue;
    available_sizes.push_back(std::format("{}x{}", candidate.width, candidate.height));
    if (candidate.width == options.width && candidate.height == options.height) mode = &candidate;
  }
  if (available_sizes.empty()) return false;
  if (mode == nullptr) {
    document.ThrowError(std::format("is for views of {}, {}", absl::StrJoin(available_sizes, " or "),
                                    options.width == 0
                                        ? "so the view size must be specified"
                                        : std::format("but these are {}x{}", options.width, options.height)));
  }
  builder.AddFile(document, std::format("ZED {}", mode->name), LengthUnit{.meters = 0.001});
  builder.AddCamera(kLeftSide,
                    {.file_name = document.file_name(), .raw_camera = ReadZedCamera(document, "LEFT", *mode)});
  builder.AddCamera(kRightSide,
                    {.file_name = document.file_name(), .raw_camera = ReadZedCamera(document, "RIGHT", *mode)});

  const std::string mode_suffix = std::string("_") + mode->name;
  const auto read_angle = [&](const std::string& name) {
    return document.Get("STEREO." + name + mode_suffix).ParseNumber();
  };
  const auto read_offset = [&](const std::string& name) {
    return ParseNumberOrZero(document.FindFirst({"STEREO." + name + mode_suffix, "STEREO." + name}));
  };
  const Entry& baseline = document.Get("STEREO.Baseline");
  const double baseline_mm = baseline.ParseNumber();
  if (baseline_mm < 1) {
    baseline.ThrowError(std::format("is {:g}, but must be in millimeters and at least 1", baseline_mm));
  }
  builder.SetImageSize(baseline, mode->width, mode->height);
  builder.SetExtrinsics(baseline, cv::Affine3d(cv::Vec3d(read_angle("RX"), read_angle("CV"), read_angle("RZ")),
                                               cv::Vec3d(-baseline_mm, read_offset("TY"), read_offset("TZ"))));
  return true;
}

}  // namespace stereobp::camera
