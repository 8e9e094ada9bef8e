#include "proto/convert/calibration.h"

#include <gtest/gtest.h>

namespace stereobp::convert {
namespace {

TEST(ConvertCalibration, EachFormRoundTrips) {
  const RawCamera pinhole{{1, 2, 3, 4}, LensModel::kPinhole, {5, 6}, {7, 8}};
  const RawCamera fisheye{{9, 10, 11, 12}, LensModel::kFisheye, {13}};
  for (const Calibration& calibration :
       {Calibration{}, Calibration{.rectified = RectifiedRig{.focal_px = 1, .baseline_m = -2}},
        Calibration{
            .width_px = 1, .height_px = 2, .left = pinhole, .right = fisheye, .right_from_left = Pose{{1}, {2}}},
        Calibration{.left = fisheye,
                    .right = pinhole,
                    .rectified = RectifiedRig{1, 2, 3, 4, 5, 6},
                    .length_unit_unknown = true}}) {
    EXPECT_TRUE(FromMessage(ToMessage(calibration)) == calibration) << ToMessage(calibration).DebugString();
  }
}

}  // namespace
}  // namespace stereobp::convert
