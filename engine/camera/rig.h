// Validates a Calibration, in any of its forms, and reduces it to one form: two rectified pinhole cameras, and the raw
// lenses from which their views are resampled.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "stereobp/camera.h"

namespace stereobp::camera {

struct Lens {
  Intrinsics intrinsics;
  bool is_fisheye = false;
  std::vector<double> distortion;                    // At least 4 coefficients; see LensModel.
  std::array<double, 9> rectified_from_camera = {};  // A rotation.
};

// Index 0 is the camera that is physically on the left.
struct Rig {
  std::array<Intrinsics, 2> rectified;
  std::optional<std::array<Lens, 2>> lenses;  // Unset if the input is already rectified.
  double baseline = 0;                        // Positive; in meters if `is_metric`.
  bool is_metric = true;
  bool views_exchanged = false;  // The calibration lists the right camera first.
};

// Returns nullopt for an empty calibration. Throws InvalidArgument for one that is incomplete, not finite or singular,
// and DiagnosticError if it is not for views of `view_size`.
std::optional<Rig> ResolveRig(const Calibration& calibration, ImageSize view_size);

// Returns the intrinsics of the image after it is downscaled by `factor` and then cropped to start at pixel
// (first_x, first_y).
constexpr Intrinsics DownscaleIntrinsics(const Intrinsics& intrinsics, int factor, int first_x = 0, int first_y = 0) {
  const auto [fx, fy, cx, cy] = intrinsics;
  return {fx / factor, fy / factor, (cx + 0.5) / factor - 0.5 - first_x, (cy + 0.5) / factor - 0.5 - first_y};
}

}  // namespace stereobp::camera
