// Tests the format readers and RigBuilder through ParseCalibrationFiles.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/engine/camera/calibration/sample_files.h"

namespace stereobp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(CalibrationReaders, AllRawFormatsYieldTheSameRig) {
  ExpectRawRig({LoadSample("intrinsics.yml"), LoadSample("extrinsics.yml")}, {.unit_m = 0.001});
  for (const char* name : {"opencv.xml", "camchain.yaml", "imu_from_cam.yaml", "cam_from_imu.yaml"}) {
    ExpectRawRig({LoadSample(name)});
  }
  ExpectRawRig({LoadSample("sensor_a.yaml"), LoadSample("sensor_b.yaml")});
  ExpectRawRig({LoadSample("zed.conf")}, {.width = 672, .height = 376});
  ExpectRawRig({LoadSample("kitti_cam_to_cam.txt")}, {.width = 640, .height = 480});
  ExpectRawRig({LoadSample("kitti_cam_to_cam.txt")}, {.width = 640, .height = 480, .prefer_color_cameras = true});
}

TEST(CalibrationReaders, PreserveTheRectificationOfRosFiles) {
  for (const FileList& files :
       {FileList{LoadSample("ros_a.yaml"), LoadSample("ros_b.yaml")}, FileList{LoadSample("ost.txt")}}) {
    const Calibration calibration = ParseFiles(files);
    ExpectSampleCameras(calibration);
    ExpectRectifiedRig(calibration, 315);
    ExpectNear(calibration.left->rectified_from_camera, {0.96, 0, 0.28, 0, 1, 0, -0.28, 0, 0.96});
    EXPECT_EQ(calibration.width_px, 640);
    EXPECT_FALSE(ParseFiles(files, {.already_rectified = true}).left);
  }
  const auto make_camera_info = [](const std::string& tx) {
    return CalibrationFile{"echo",
                           "height: 480\nwidth: 640\ndistortion_model: plumb_bob\nd: [0, 0, 0, 0, 0]\n"
                           "k: [450, 0, 310, 0, 450, 245, 0, 0, 1]\nr: [1, 0, 0, 0, 1, 0, 0, 0, 1]\n"
                           "p: [450, 0, 310, " +
                               tx + ", 0, 450, 245, 0, 0, 0, 1, 0]\nroi:\n  width: 0\n---\n"};
  };
  ExpectRectifiedRig(ParseFiles({make_camera_info("-45"), make_camera_info("0")}), 310);
  ExpectRectifiedRig(ParseFiles({make_camera_info("0"), make_camera_info("45")}), 310, -0.1);
  EXPECT_THAT(GetParseError({make_camera_info("0"), make_camera_info("0")}), HasSubstr("as a pair"));
}

TEST(CalibrationReaders, ReadRectifiedFormats) {
  ExpectRectifiedRig(ParseFiles({LoadSample("middlebury.txt")}), 315);
  ExpectRectifiedRig(ParseFiles({LoadSample("kitti_unlabeled.txt")}, {.prefer_color_cameras = true}), 310);
  for (const char* name : {"kitti_odometry.txt", "kitti_cam_to_cam.txt"}) {
    ExpectRectifiedRig(ParseFiles({LoadSample(name)}), 310);
    ExpectRectifiedRig(ParseFiles({LoadSample(name)}, {.prefer_color_cameras = true}), 310, 0.2);
    ExpectRectifiedRig(ParseFiles({LoadSample(name)}, {.cameras = {{3, 0}}}), 310, -0.18);
  }
  ExpectRectifiedRig(ParseFiles({LoadSample("extrinsics.yml")}, {.already_rectified = true, .unit_m = 0.001}), 315);
  ExpectRectifiedRig(ParseFiles({{"q", "Q: [1, 0, 0, -310, 0, 1, 0, -245, 0, 0, 0, 450, 0, 0, 10, 50]"}}), 315);
  ExpectRectifiedRig(ParseFiles({{"json", R"({"rectified": {"focalPx": 450, "baseline_m": 0.1, "left_cx_px": 310,
                                              "right_cx_px": 312, "cy_px": 245}})"}}),
                     312);
}

TEST(CalibrationReaders, AcceptAlternativeOpenCvKeys) {
  const CalibrationFile extrinsics = LoadSample("extrinsics.yml");
  const CalibrationFile pose_only = {"pose", extrinsics.text.substr(0, extrinsics.text.find("R1:"))};
  for (const auto& keys : std::vector<std::array<std::string, 4>>{{"K0", "D0", "K1", "D1"},
                                                                  {"LEFT.K", "LEFT.D", "RIGHT.K", "RIGHT.D"},
                                                                  {"mtx_l", "dist_l", "mtx_r", "dist_r"}}) {
    CalibrationFile intrinsics = ReplaceAll(ReplaceAll(LoadSample("intrinsics.yml"), "M1", keys[0]), "D1", keys[1]);
    intrinsics = ReplaceAll(ReplaceAll(intrinsics, "M2", keys[2]), "D2", keys[3]);
    ExpectRawRig({intrinsics, pose_only}, {.unit_m = 0.001});
  }
  ExpectRawRig(
      {{"right.yml", "camera_matrix: [510, 0, 330, 0, 511, 250, 0, 0, 1]\ndist: [-0.3, 0.06, 0.003, 0.004, 0]"},
       extrinsics,
       {"left.yml", "K:[[500, 0, 320], [0, 501, 240], [0, 0, 1]]\nD:[-0.2, 0.05, 0.001, 0.002, 0]"}},
      {.unit_m = 0.001});
}

TEST(CalibrationReaders, DetermineTheLensModel) {
  const CalibrationFile chain = LoadSample("camchain.yaml");
  EXPECT_EQ(ParseFiles({ReplaceAll(chain, "radtan", "equidistant")}).right->lens_model, LensModel::kFisheye);
  EXPECT_THAT(GetParseError({ReplaceAll(chain, "radtan", "fov")}),
              HasSubstr("camchain.yaml:4: cam0.distortion_model is \"fov\""));
  EXPECT_THAT(GetParseError({ReplaceAll(chain, "pinhole", "omni")}), HasSubstr("pinhole-radtan"));
  const FileList four_coefficients = {ReplaceAll(LoadSample("intrinsics.yml"), ", 0 ]", "]"),
                                      LoadSample("extrinsics.yml")};
  EXPECT_THAT(GetParseError(four_coefficients), HasSubstr("--lens"));
  EXPECT_EQ(ParseFiles(four_coefficients, {.lens_model = LensModel::kFisheye}).left->lens_model, LensModel::kFisheye);

  CalibrationFile zed = LoadSample("zed.conf");
  zed.text += "[LEFT_DISTO]\nk1=1\nk2=2\nk3=3\nk4=4\nk5=5\nk6=6\np1=7\np2=8\n[RIGHT_DISTO]\nk1=1\nk2=2\nk3=3\nk4=4\n";
  const Calibration calibration = ParseFiles({zed}, {.width = 1280, .height = 720});
  EXPECT_EQ(calibration.left->intrinsics.fx_px, 1000);
  EXPECT_NEAR(calibration.right_from_left->rotation[7], 0.01, 1e-6);
  EXPECT_THAT(calibration.left->distortion, ElementsAre(1, 2, 7, 8, 3, 4, 5, 6));
  EXPECT_EQ(calibration.right->lens_model, LensModel::kFisheye);
}

TEST(CalibrationReaders, ComposeAKalibrChainInBothDirections) {
  CalibrationFile chain = LoadSample("camchain.yaml");
  chain.text += ReplaceAll({"", chain.text.substr(chain.text.find("cam1:"))}, "cam1", "cam2").text;
  ExpectNear(ParseFiles({chain}, {.cameras = {{0, 2}}}).right_from_left->translation_m, {-0.19516, 0.004, 0.03388});
  ExpectNear(ParseFiles({chain}, {.cameras = {{1, 0}}}).right_from_left->translation_m, {0.09684, -0.002, 0.02512});
  EXPECT_THAT(GetParseError({chain}, {.cameras = {{0, 3}}}), HasSubstr("is missing the key cam3"));
}

TEST(CalibrationReaders, ReadTheLengthUnitOnlyFromTheFormatOrTheOptions) {
  const FileList unitless_files = {LoadSample("intrinsics.yml"), LoadSample("extrinsics.yml")};
  EXPECT_TRUE(ParseFiles(unitless_files).length_unit_unknown);
  const CalibrationFile pose = {"pose", "R: [0, 0, 0]\nT: [-100, 0, 0]"};
  EXPECT_TRUE(ParseFiles({LoadSample("ros_a.yaml"), LoadSample("ros_b.yaml"), pose}).length_unit_unknown);
  ExpectRawRig(unitless_files, {.baseline_m = std::hypot(0.1, 0.002, 0.003)});
  ExpectRectifiedRig(ParseFiles({LoadSample("ost.txt")}, {.unit_m = 0.01}), 315, 0.001);
  EXPECT_THAT(GetParseError({LoadSample("middlebury.txt")}, {.unit_m = 1}), HasSubstr("omit --baseline-unit"));
}

TEST(CalibrationReaders, ErrorsNameTheFileTheLineAndTheRemedy) {
  const CalibrationFile middlebury = LoadSample("middlebury.txt");
  const CalibrationFile intrinsics = LoadSample("intrinsics.yml");
  const std::vector<std::pair<FileList, std::string>> cases = {
      {{intrinsics}, "extrinsics file"},
      {{LoadSample("extrinsics.yml")}, "intrinsics file"},
      {{LoadSample("ros_a.yaml")}, "ros_a.yaml describes one camera"},
      {{LoadSample("ost.txt"), LoadSample("camchain.yaml")}, "only one calibration"},
      {{LoadSample("zed.conf")}, "672x376 or 1280x720"},
      {{ReplaceAll(middlebury, "=100", "=100,5")}, "middlebury.txt:4: baseline has 2 numbers"},
      {{ReplaceAll(middlebury, "=100", "=nan")}, "not a finite number"},
      {{ReplaceAll(middlebury, "=100", "=0")}, "no baseline"},
      {{ReplaceAll(middlebury, "ndisp", "baseline")}, "middlebury.txt:7: baseline differs"},
      {{ReplaceAll(intrinsics, "320, 0, 501, 240, 0, 0", "0, 0, 501, 0, 320, 240")},
       "intrinsics.yml:7: M1 is [500, 0, 0, 0, 501, 0, 320, 240, 1], but must be"},
      {{ReplaceAll(LoadSample("camchain.yaml"), "-0.28", "0.28")}, "T_cn_cnm1 is not a rotation"},
      {{ReplaceAll(LoadSample("opencv.xml"), "</T>", "")}, "as XML"},
      {{{"notes", "a: [1\nb: 2"}}, "notes:2: cannot be read as YAML"},
      {{{"empty", ""}}, "empty is empty"},
      {{{"list", "a: 1"}}, "list is not a calibration"},
      {{{"json", R"({"rectified": {"focal_px": "x"}})"}}, R"(rectified.focal_px is "x", but must be a number)"},
      {{LoadSample("sensor_a.yaml"), LoadSample("sensor_b.yaml"), LoadSample("extrinsics.yml")},
       "extrinsics are defined both"}};
  for (const auto& [files, expected] : cases) EXPECT_THAT(GetParseError(files), HasSubstr(expected));
  EXPECT_THAT(GetParseError({middlebury}, {.width = 320, .height = 240}), HasSubstr("640x480, but these are 320x240"));
}

}  // namespace
}  // namespace stereobp::test
