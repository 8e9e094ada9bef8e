// Helpers for the sample files in files/, which all describe the same rig. In its raw form, the right camera is rotated
// about y by asin(0.28), and T is (-0.1, 0.002, 0.003) m. Rectified, it has f = 450 px and a baseline of 0.1 m.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "engine/io/file.h"
#include "stereobp/calibration_files.h"
#include "stereobp/errors.h"

namespace stereobp::test {

using FileList = std::vector<CalibrationFile>;

inline CalibrationFile LoadSample(const std::string& name) {
  return {name, io::ReadTextFile(STEREOBP_SOURCE_DIR "/tests/engine/camera/calibration/files/" + name)};
}

// Returns each set of sample files that forms a complete calibration, with the options that it requires.
inline std::vector<std::pair<FileList, CalibrationFileOptions>> LoadAllSampleSets() {
  std::vector<std::pair<FileList, CalibrationFileOptions>> sets = {
      {{LoadSample("intrinsics.yml"), LoadSample("extrinsics.yml")}, {}},
      {{LoadSample("sensor_a.yaml"), LoadSample("sensor_b.yaml")}, {}},
      {{LoadSample("ros_a.yaml"), LoadSample("ros_b.yaml")}, {}},
      {{LoadSample("zed.conf")}, {.width = 672, .height = 376}}};
  for (const char* name : {"opencv.xml", "camchain.yaml", "ost.txt", "middlebury.txt", "kitti_odometry.txt",
                           "kitti_unlabeled.txt", "kitti_cam_to_cam.txt"}) {
    sets.push_back({{LoadSample(name)}, {}});
  }
  return sets;
}

inline CalibrationFile ReplaceAll(CalibrationFile file, const std::string& pattern, const std::string& replacement) {
  for (size_t index = 0; (index = file.text.find(pattern, index)) != std::string::npos; index += replacement.size()) {
    file.text.replace(index, pattern.size(), replacement);
  }
  return file;
}

inline Calibration ParseFiles(const FileList& files, const CalibrationFileOptions& options = {}) {
  return ParseCalibrationFiles(files, options).calibration;
}

inline std::string GetParseError(const FileList& files, const CalibrationFileOptions& options = {}) {
  try {
    return "no error: " + ParseCalibrationFiles(files, options).summary;
  } catch (const InvalidArgument& error) {
    return error.what();
  }
}

inline void ExpectNear(const std::vector<double>& actual, const std::vector<double>& expected) {
  EXPECT_THAT(actual, testing::Pointwise(testing::DoubleNear(1e-8), expected));
}

// Checks the intrinsics and the distortion of both cameras.
inline void ExpectSampleCameras(const Calibration& calibration) {
  const auto list_values = [](const RawCamera& camera) {
    const Intrinsics& k = camera.intrinsics;
    std::vector<double> values = {k.fx_px, k.fy_px, k.cx_px, k.cy_px};
    values.append_range(camera.distortion);
    values.resize(9);
    return values;
  };
  ExpectNear(list_values(calibration.left.value()), {500, 501, 320, 240, -0.2, 0.05, 0.001, 0.002, 0});
  ExpectNear(list_values(calibration.right.value()), {510, 511, 330, 250, -0.3, 0.06, 0.003, 0.004, 0});
}

inline void ExpectRawRig(const FileList& files, const CalibrationFileOptions& options = {}) {
  SCOPED_TRACE(files[0].name);
  const Calibration calibration = ParseFiles(files, options);
  ExpectSampleCameras(calibration);
  ExpectNear(calibration.right_from_left.value().rotation, {0.96, 0, 0.28, 0, 1, 0, -0.28, 0, 0.96});
  ExpectNear(calibration.right_from_left.value().translation_m, {-0.1, 0.002, 0.003});
  EXPECT_FALSE(calibration.length_unit_unknown);
}

inline void ExpectRectifiedRig(const Calibration& calibration, double right_cx_px, double baseline_m = 0.1) {
  const RectifiedRig& rig = calibration.rectified.value();
  ExpectNear({rig.focal_px, rig.left_cx_px.value(), rig.right_cx_px.value(), rig.cy_px.value(), rig.baseline_m},
             {450, 310, right_cx_px, 245, baseline_m});
}

}  // namespace stereobp::test
