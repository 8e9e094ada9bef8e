// Reads OpenCV FileStorage files, which have neither fixed keys nor a length unit. This reader accepts the keys of
// OpenCV's samples (M1, D1, R, T, R1, P1, Q) and other common ones. A key consists of the name of a matrix and an
// affix, before or after it, that identifies the camera, as in K1 or left_K. In a single-camera file the affix is
// empty.
#include <format>

#include "engine/camera/calibration/length.h"
#include "engine/camera/calibration/readers.h"
#include "engine/camera/calibration/values.h"

namespace stereobp::camera {
namespace {

using StringList = std::vector<std::string>;

const Entry* FindWithAffix(const Document& document, const StringList& names, const StringList& affixes) {
  for (const std::string& name : names) {
    for (const std::string& affix : affixes) {
      if (const Entry* entry = document.FindFirst({name + affix, affix + name})) return entry;
    }
  }
  return nullptr;
}

const Entry* FindCameraMatrix(const Document& document, const StringList& affixes) {
  return FindWithAffix(
      document,
      {"camera_matrix", "cam_matrix", "cam_mat", "intrinsic_matrix", "intrinsics", "intrinsic", "mtx", "CM", "M", "K"},
      affixes);
}

// Cameras are numbered from 1, unless the document has a camera 0.
StringList ListCameraAffixes(const Document& document, int side) {
  const bool is_zero_based = FindCameraMatrix(document, {"0", "cam0", "camera0"}) != nullptr;
  const std::string number = std::to_string(side + (is_zero_based ? 0 : 1));
  const std::string name = side == kLeftSide ? "left" : "right";
  return {number, name, name.substr(0, 1), "cam" + number, "camera" + number, name + "_camera", name + "_cam"};
}

std::optional<LensModel> ReadOpenCvLensModel(const Document& document, const StringList& affixes,
                                             std::optional<LensModel> default_model) {
  if (const Entry* is_fisheye = document.Find("fisheye_model")) {
    return is_fisheye->ParseNumber() != 0 ? LensModel::kFisheye : LensModel::kPinhole;
  }
  const Entry* camera_model = FindWithAffix(document, {"distortion_model"}, affixes);
  return ParseLensModel(camera_model != nullptr ? camera_model : document.Find("distortion_model"), default_model);
}

std::optional<RawCamera> ReadOpenCvRawCamera(const Document& document, const StringList& affixes,
                                             std::optional<LensModel> default_model) {
  const Entry* camera_matrix = FindCameraMatrix(document, affixes);
  if (camera_matrix == nullptr) return std::nullopt;
  const Intrinsics intrinsics = ParseCameraMatrix(*camera_matrix);
  for (const std::string& affix : affixes) {
    // Stereolabs' calibration tool appends _FE to the key of fisheye coefficients.
    if (const Entry* distortion = document.Find("D_" + affix + "_FE")) {
      return MakeRawCamera(intrinsics, distortion, LensModel::kFisheye);
    }
  }
  const Entry* distortion = FindWithAffix(document,
                                          {"distortion_coefficients", "distortion_coeffs", "distortion", "dist_coeffs",
                                           "dist_coeff", "dist_coefs", "dist", "kc", "D"},
                                          affixes);
  if (distortion == nullptr) {
    camera_matrix->ThrowError(
        "has no corresponding distortion coefficients; name them D1 and D2, or D in a single-camera file");
  }
  return MakeRawCamera(intrinsics, distortion, ReadOpenCvLensModel(document, affixes, default_model));
}

PartialCamera ReadOpenCvCamera(const Document& document, const StringList& affixes,
                               const CalibrationFileOptions& options) {
  PartialCamera camera = {.file_name = document.file_name(),
                          .raw_camera = ReadOpenCvRawCamera(document, affixes, options.lens_model)};
  const Entry* projection = FindWithAffix(document, {"projection_matrix", "projection", "proj_matrix", "P"}, affixes);
  // Keys are case-insensitive, so a scalar P1 is the tangential distortion coefficient p1.
  if (projection == nullptr || projection->tokens.size() == 1) return camera;
  camera.projection = ParseProjectionMatrix(*projection);
  if (const Entry* rotation =
          FindWithAffix(document, {"rectification_matrix", "rectification", "rect", "R"}, affixes)) {
    camera.rectified_from_camera = ParseRotation(*rotation);
  }
  return camera;
}

// Derives both projection matrices from the reprojection matrix
// Q = [1 0 0 -cx; 0 1 0 -cy; 0 0 0 f; 0 0 -1/Tx (cx - right_cx)/Tx].
void ReadReprojectionMatrix(const Entry& entry, RigBuilder& builder) {
  const std::vector<double> q = entry.ParseNumbers({16});
  if (q[0] != 1 || q[5] != 1 || q[11] <= 0 || q[14] == 0) {
    entry.ThrowError(std::format("is {}, but must be a reprojection matrix from cv::stereoRectify", q));
  }
  const double focal = q[11];
  const double tx = -1 / q[14];
  builder.AddCamera(kLeftSide, {.file_name = entry.file_name,
                                .projection = cv::Matx34d(focal, 0, -q[3], 0, 0, focal, -q[7], 0, 0, 0, 1, 0)});
  builder.AddCamera(kRightSide, {.file_name = entry.file_name,
                                 .projection = cv::Matx34d(focal, 0, -q[3] - q[15] * tx, focal * tx, 0, focal, -q[7], 0,
                                                           0, 0, 1, 0)});
}

std::optional<LengthUnit> ReadLengthUnit(const Document& document) {
  const Entry* entry = document.FindFirst({"baseline_unit", "length_unit", "translation_unit", "units", "unit"});
  if (entry == nullptr) return std::nullopt;
  const std::optional<double> unit_m = ParseLengthUnit(entry->GetText());
  if (!unit_m) entry->ThrowError(std::format("is {}, but must be {}", entry->GetQuotedText(), kLengthUnitSyntax));
  return LengthUnit{.meters = *unit_m};
}

}  // namespace

bool TryReadOpenCv(const Document& document, RigBuilder& builder) {
  const CalibrationFileOptions& options = builder.options();
  const Entry* translation =
      document.FindFirst({"T", "translation", "translation_vector", "trans", "trns", "T_stereo", "stereo_T"});
  bool has_camera_with_affix = false;
  bool has_projection = false;
  for (const int side : {kLeftSide, kRightSide}) {
    const PartialCamera camera = ReadOpenCvCamera(document, ListCameraAffixes(document, side), options);
    if (!camera.raw_camera && !camera.projection) continue;
    has_camera_with_affix = true;
    has_projection = has_projection || camera.projection;
    builder.AddCamera(side, camera);
    ReadImageSize(document, side == kLeftSide ? "left." : "right.", builder);
  }
  const bool is_single_camera = !has_camera_with_affix && FindCameraMatrix(document, {""}) != nullptr;
  if (is_single_camera) builder.AddCameraOfUnknownSide(ReadOpenCvCamera(document, {""}, options));
  const Entry* reprojection = has_projection ? nullptr : document.Find("Q");
  if (!has_camera_with_affix && !is_single_camera && translation == nullptr && reprojection == nullptr) return false;

  builder.AddFile(document, "OpenCV", ReadLengthUnit(document));
  ReadImageSize(document, "", builder);
  if (reprojection != nullptr && (translation == nullptr || options.already_rectified)) {
    ReadReprojectionMatrix(*reprojection, builder);
  }
  if (translation != nullptr) {
    const Entry* rotation =
        document.FindFirst({"R", "rotation", "rotation_matrix", "rot", "om", "R_stereo", "stereo_R"});
    if (rotation == nullptr) translation->ThrowError("has no corresponding rotation; name it R");
    builder.SetExtrinsics(*translation, cv::Affine3d(ParseRotation(*rotation), ParseTranslation(*translation)));
  }
  return true;
}

}  // namespace stereobp::camera
