// Converts between the messages of calibration.proto and the structs of stereobp/camera.h.
#pragma once

#include "stereobp/camera.h"
#include "stereobp/v1/calibration.pb.h"

namespace stereobp::convert {

// Throws InvalidArgument for an undefined lens_model. The pipeline validates all other fields.
Calibration FromMessage(const v1::Calibration& message);

v1::Calibration ToMessage(const Calibration& calibration);
v1::Geometry ToMessage(const Geometry& geometry);

}  // namespace stereobp::convert
