#include "engine/camera/calibration/values.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace stereobp::camera {
namespace {

void ValidateRotationMatrix(const Entry& source, const cv::Matx33d& rotation) {
  constexpr double kTolerance = 0.005;  // Accepts elements that are rounded to three decimal places.
  const double error = cv::norm(rotation.t() * rotation - cv::Matx33d::eye());
  const double determinant = cv::determinant(rotation);
  if (error < kTolerance && determinant > 0) return;
  source.ThrowError(
      std::format("is not a rotation: the norm of transpose(R) * R - I is {:.3g} and the determinant is {:.3g}, but "
                  "the norm must be below {} and the determinant positive",
                  error, determinant, kTolerance));
}

}  // namespace

Intrinsics ValidateIntrinsics(const Entry& source, const Intrinsics& intrinsics) {
  if (intrinsics.fx_px <= 0 || intrinsics.fy_px <= 0) {
    source.ThrowError(std::format("has fx = {:g} and fy = {:g}, but both must be positive; calibrate the camera",
                                  intrinsics.fx_px, intrinsics.fy_px));
  }
  return intrinsics;
}

Intrinsics ParseCameraMatrix(const Entry& entry) {
  const std::vector<double> k = entry.ParseNumbers({9});
  const Intrinsics intrinsics = ValidateIntrinsics(entry, {.fx_px = k[0], .fy_px = k[4], .cx_px = k[2], .cy_px = k[5]});
  if (k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1) {
    entry.ThrowError(
        std::format("is {}, but must be [fx 0 cx; 0 fy cy; 0 0 1]; if it is from MATLAB, transpose it", k));
  }
  // Skew shifts the top row of the image horizontally by this distance.
  if (const double shift_px = std::abs(k[1] * k[5] / k[4]); shift_px > 0.5) {
    entry.ThrowError(std::format("has a skew of {:g}, which is not supported; calibrate without skew", k[1]));
  }
  return intrinsics;
}

cv::Matx34d MakeProjectionMatrix(const Entry& source, const double* elements) {
  const cv::Matx34d p(elements);
  if (p(0, 0) <= 0 || p(1, 1) <= 0 || p(0, 1) != 0 || p(1, 0) != 0 || p(2, 0) != 0 || p(2, 1) != 0 || p(2, 2) != 1) {
    source.ThrowError(std::format(
        "has the matrix {}, but must be the projection of a rectified view, [fx 0 cx Tx; 0 fy cy Ty; 0 0 1 0]", p.val));
  }
  return p;
}

cv::Matx34d ParseProjectionMatrix(const Entry& entry) {
  return MakeProjectionMatrix(entry, entry.ParseNumbers({12}).data());
}

cv::Matx33d ParseRotation(const Entry& entry) {
  const std::vector<double> numbers = entry.ParseNumbers({9, 3});
  const cv::Matx33d rotation =
      numbers.size() == 9 ? cv::Matx33d(numbers.data()) : cv::Affine3d(cv::Vec3d(numbers.data())).rotation();
  ValidateRotationMatrix(entry, rotation);
  return rotation;
}

cv::Vec3d ParseTranslation(const Entry& entry) { return cv::Vec3d(entry.ParseNumbers({3}).data()); }

cv::Affine3d ParseRigidTransform(const Entry& entry) {
  const std::vector<double> expected_last_row = {0, 0, 0, 1};
  std::vector<double> numbers = entry.ParseNumbers({16, 12});
  if (numbers.size() == 12) numbers.append_range(expected_last_row);
  if (const std::vector<double> last_row(numbers.begin() + 12, numbers.end()); last_row != expected_last_row) {
    entry.ThrowError(std::format("has the last row {}, but it must be {}", last_row, expected_last_row));
  }
  const cv::Affine3d transform(numbers.data());
  ValidateRotationMatrix(entry, transform.rotation());
  return transform;
}

std::optional<LensModel> ParseLensModel(const Entry* entry, std::optional<LensModel> default_model) {
  if (entry == nullptr || entry->tokens.empty()) return default_model;
  const std::string name = NormalizeName(entry->GetText());
  for (const char* pinhole_name : {"plumbbob", "rationalpolynomial", "rational", "radtan", "radtan8",
                                   "radialtangential", "brownconrady", "pinhole", "none"}) {
    if (name == pinhole_name) return LensModel::kPinhole;
  }
  for (const char* fisheye_name : {"equidistant", "equi", "fisheye", "kannalabrandt", "kannalabrandt4", "kb4"}) {
    if (name == fisheye_name) return LensModel::kFisheye;
  }
  entry->ThrowError(
      std::format("is {}, which is not supported; calibrate with a radial-tangential, rational or equidistant model",
                  entry->GetQuotedText()));
}

RawCamera MakeRawCamera(const Intrinsics& intrinsics, const Entry* distortion, std::optional<LensModel> lens_model) {
  std::vector<double> coefficients;
  if (distortion != nullptr) coefficients = distortion->ParseNumbers({0, 4, 5, 8, 12, 14});
  const auto is_zero_from_index = [&](size_t index) {
    return std::all_of(coefficients.begin() + std::min(index, coefficients.size()), coefficients.end(),
                       [](double coefficient) { return coefficient == 0; });
  };
  if (lens_model == LensModel::kFisheye) {
    if (!is_zero_from_index(4)) {
      distortion->ThrowError(std::format("has {} coefficients, but a fisheye lens has 4", coefficients.size()));
    }
    coefficients.resize(4);
  } else if (!lens_model && coefficients.size() == 4 && !is_zero_from_index(0)) {
    distortion->ThrowError(
        "has 4 coefficients, which may be k1 k2 p1 p2 or a fisheye's k1 to k4; add --lens pinhole or --lens fisheye");
  }
  if (coefficients.size() > 8 && is_zero_from_index(8)) coefficients.resize(8);
  return {.intrinsics = intrinsics,
          .lens_model = lens_model.value_or(LensModel::kPinhole),
          .distortion = std::move(coefficients)};
}

void ReadImageSize(const Document& document, const std::string& prefix, RigBuilder& builder) {
  for (const char* qualifier : {"", "image_", "img_", "size.", "image_size.", "resolution."}) {
    if (const Entry* width = document.Find(prefix + qualifier + "width")) {
      return builder.SetImageSize(*width, width->ParseNumber(),
                                  document.Get(prefix + qualifier + "height").ParseNumber());
    }
  }
  const Entry* entry =
      document.FindFirst({prefix + "resolution", prefix + "image_size", prefix + "img_size", prefix + "size"});
  if (entry == nullptr || entry->tokens.size() != 2) return;
  const std::vector<double> size = entry->ParseNumbers({2});
  builder.SetImageSize(*entry, size[0], size[1]);
}

}  // namespace stereobp::camera
