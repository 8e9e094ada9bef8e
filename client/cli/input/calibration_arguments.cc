#include "client/cli/input/calibration_arguments.h"

#include <format>

namespace stereobp::cli {

LoadedCalibration CalibrationArguments::LoadCalibration(ImageSize view_size, bool is_color) const {
  if (!focal_px) {
    CalibrationOptions view_options = options;
    view_options.width = view_size.width;
    view_options.height = view_size.height;
    view_options.colour = is_color;
    return ReadCalibration(files, view_options);
  }
  LoadedCalibration loaded;
  v1::RectifiedRig& rig = *loaded.message.mutable_rectified();
  rig.set_focal_px(*focal_px);
  rig.set_baseline_m(options.baseline_m.value());
  if (!principal_point_px.empty()) {
    // The point was specified for these views. Stating their size keeps an off-center point from being diagnosed as a
    // calibration for another size.
    loaded.message.set_width_px(view_size.width);
    loaded.message.set_height_px(view_size.height);
    rig.set_left_cx_px(principal_point_px.at(0));
    rig.set_cy_px(principal_point_px.at(1));
  }
  loaded.summary =
      std::format("focal length {:g} px; rectified frames; baseline {:.5g} m", *focal_px, rig.baseline_m());
  return loaded;
}

}  // namespace stereobp::cli
