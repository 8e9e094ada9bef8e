// The change to a rig's cameras that realigns its rows after it has drifted from its calibration.
#pragma once

#include <array>

#include "engine/camera/rig.h"

namespace stereobp::camera {

// Angles are in radians, and shifts in units of the focal length. All zero is the identity.
struct DriftCorrection {
  // Of the right camera. A positive pitch moves the scene down in the uncorrected view, and a positive roll rotates it
  // clockwise.
  double pitch = 0;
  double roll = 0;
  // Corrects only the keystone distortion. The shift of all disparities cannot be measured, so the center of the view
  // stays in its column.
  double yaw = 0;
  double scale_change = 0;  // The right camera's magnification, minus 1.
  double row_shift = 0;     // Of the right camera's principal point.

  // The rest are for an unrectified pair without a calibration. The first three resample the left view too.
  double baseline_roll = 0;  // Rotations of both cameras that make the baseline parallel to the rows.
  double baseline_yaw = 0;
  double distortion = 0;       // Of both lenses: radius r projects to r / (1 + distortion * r^2).
  double disparity_shift = 0;  // Added to every disparity.

  bool operator==(const DriftCorrection&) const = default;
};

// A position in a view, relative to its principal point and in units of the focal length.
struct NormalizedPoint {
  double x = 0;
  double y = 0;
};

// Maps points between the uncorrected and the corrected rectified views. View 0 is the left view.
class DriftTransform {
 public:
  explicit DriftTransform(const DriftCorrection& correction);

  [[nodiscard]] NormalizedPoint CorrectPoint(int view_index, NormalizedPoint uncorrected) const;
  [[nodiscard]] NormalizedPoint RestorePoint(int view_index, NormalizedPoint corrected) const;

  // Returns `rig` with lenses through which the corrected views are sampled. A rig of rectified input gets ideal
  // lenses. For a lens with distortion, the scale change and row shift only approximate those of CorrectPoint.
  [[nodiscard]] Rig CorrectRig(Rig rig) const;

 private:
  struct View {
    std::array<double, 9> rotation = {};
    double scale = 1;
    NormalizedPoint principal_point;
    double disparity_shift = 0;
  };

  std::array<View, 2> views_;
  double distortion_;
};

// Returns `calibration` with the cameras of `corrected_rig`, which is CorrectRig's result for that calibration.
Calibration MakeCorrectedCalibration(Calibration calibration, const Rig& corrected_rig, ImageSize view_size);

}  // namespace stereobp::camera
