// Parses and validates the values that several formats share: matrices, lens models and image sizes. Each function
// reports an invalid value through Entry::ThrowError; a `source` parameter is the entry that the error refers to.
#pragma once

#include <optional>
#include <string>

#include "engine/camera/calibration/rig_builder.h"

namespace stereobp::camera {

// Returns `intrinsics` if its focal lengths are positive.
Intrinsics ValidateIntrinsics(const Entry& source, const Intrinsics& intrinsics);
// Parses [fx 0 cx; 0 fy cy; 0 0 1].
Intrinsics ParseCameraMatrix(const Entry& entry);

// Both expect [fx 0 cx Tx; 0 fy cy Ty; 0 0 1 Tz]. `elements` points to 12 numbers.
cv::Matx34d MakeProjectionMatrix(const Entry& source, const double* elements);
cv::Matx34d ParseProjectionMatrix(const Entry& entry);

// Parses a 3x3 matrix or a Rodrigues vector.
cv::Matx33d ParseRotation(const Entry& entry);
cv::Vec3d ParseTranslation(const Entry& entry);
// Parses a 4x4 matrix or its first three rows.
cv::Affine3d ParseRigidTransform(const Entry& entry);

// Accepts the model names of OpenCV, ROS, Kalibr and EuRoC. Returns `default_model` if `entry` is null or empty.
std::optional<LensModel> ParseLensModel(const Entry* entry, std::optional<LensModel> default_model);

// `distortion` may be null. Without a `lens_model`, four coefficients are ambiguous and are rejected unless all are 0.
RawCamera MakeRawCamera(const Intrinsics& intrinsics, const Entry* distortion, std::optional<LensModel> lens_model);

// Sets the builder's image size if `document` has keys for it after `prefix`, such as image_width and image_height, or
// resolution.
void ReadImageSize(const Document& document, const std::string& prefix, RigBuilder& builder);

}  // namespace stereobp::camera
