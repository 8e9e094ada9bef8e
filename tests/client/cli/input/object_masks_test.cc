#include <algorithm>

#include "proto/convert/images.h"
#include "stereobp/client.h"
#include "tests/client/cli/float_rows.h"
#include "tests/client/cli/street_fixture.h"
#include "tests/support/server_process.h"

namespace stereobp::cli {
namespace {

class ObjectMasksTest : public StreetCommandTest {
 protected:
  // Returns a request whose mask has KITTI's label encoding: class * 256 + instance.
  v1::MatchRequest MakeStreetRequest() const {
    v1::MatchRequest request;
    convert::CopyImage(Street::MakeImageView(street_.left), *request.mutable_left());
    convert::CopyImage(Street::MakeImageView(street_.right), *request.mutable_right());
    std::vector<uint16_t> labels(street_.mask.size());
    std::ranges::transform(street_.mask, labels.begin(), [](int value) { return value != 0 ? 26 * 256 + 1 : 7 * 256; });
    convert::CopyImage({labels.data(), Street::kWidth, Street::kHeight, 0, PixelFormat::kMono16},
                       *request.mutable_objects()->mutable_image());
    request.mutable_params()->set_preset("accurate");
    request.mutable_params()->set_num_disparities(Street::kDisparityCount);
    request.mutable_calibration()->set_width_px(Street::kWidth);
    request.mutable_calibration()->set_height_px(Street::kHeight);
    v1::RectifiedRig& rig = *request.mutable_calibration()->mutable_rectified();
    rig.set_focal_px(Street::kCamera.focal_px);
    rig.set_baseline_m(Street::kCamera.baseline_m);
    rig.set_cy_px(Street::kCamera.cy_px);
    return request;
  }

  void ExpectVan(const v1::MatchResponse& response, int downscale = 1) const {
    ASSERT_EQ(response.objects_size(), 1) << response.status().message();
    const v1::FoundObject& van = response.objects(0);
    EXPECT_EQ(van.mask_value(), 26 * 256 + 1);
    EXPECT_NEAR(van.pixels() * downscale * downscale, std::ranges::count(street_.mask, Street::kVanLabel), 400);
    EXPECT_THAT(van.camera_from_object().translation_m(),
                testing::ElementsAre(testing::DoubleNear(street_.pose.x_m, 0.5),
                                     testing::DoubleNear(Street::kCameraHeightM, 0.25),
                                     testing::DoubleNear(street_.pose.z_m, 0.6)));
  }
};

TEST_F(ObjectMasksTest, MaskIsTransformedByRegionDownscaleAndRectification) {
  const std::unique_ptr<Client> client = MakeInProcessClient(MakeCpuMatcher(1));
  v1::MatchRequest request = MakeStreetRequest();
  request.mutable_region()->set_x_px(60);
  request.mutable_region()->set_y_px(50);
  request.mutable_region()->set_width_px(320);
  request.mutable_region()->set_height_px(120);
  request.mutable_outputs()->set_normals(true);
  const v1::MatchResponse cropped = client->Match(request);
  ExpectVan(cropped);
  EXPECT_EQ(cropped.normals().data().size(), 320 * 120 * 12);
  request.set_downscale(2);
  ExpectVan(client->Match(request), 2);

  // This rectification shifts the image down by 20 pixels.
  request = MakeStreetRequest();
  v1::Calibration& calibration = *request.mutable_calibration();
  v1::Intrinsics& raw = *calibration.mutable_left()->mutable_intrinsics();
  raw.set_fx_px(Street::kCamera.focal_px);
  raw.set_fy_px(Street::kCamera.focal_px);
  raw.set_cx_px(Street::kCamera.cx_px);
  raw.set_cy_px(Street::kCamera.cy_px);
  *calibration.mutable_right() = calibration.left();
  calibration.mutable_rectified()->set_cy_px(Street::kCamera.cy_px + 20);
  ExpectVan(client->Match(request));
}

TEST_F(ObjectMasksTest, ServerRejectsInvalidMasksAndCountsTheirWork) {
  const test::ServerProcess server({"--max-work", "2000000000"});
  const std::unique_ptr<RemoteClient> client = Connect({.address = server.address()});
  const auto expect_rejection = [&](const char* expected_message, const auto& modify_request) {
    v1::MatchRequest request = MakeStreetRequest();
    modify_request(request);
    EXPECT_THAT(client->Match(request).status().message(), testing::HasSubstr(expected_message));
  };
  expect_rejection("--max-work", [](auto&) {});
  expect_rejection("set for objects", [](auto& request) { request.clear_calibration(); });
  expect_rejection("accurate", [](auto& request) { request.mutable_params()->clear_preset(); });
  expect_rejection("objects.image.format", [](auto& request) { request.mutable_objects()->clear_image(); });
  expect_rejection("objects.image.data",
                   [](auto& request) { request.mutable_objects()->mutable_image()->set_height(9); });
  expect_rejection("objects.detect", [](auto& request) { request.mutable_objects()->set_detect(true); });
  expect_rejection("class_divisor", [](auto& request) { request.mutable_objects()->set_class_divisor(UINT32_MAX); });
  // A mask is validated as an image, even if it exceeds the size limit for a request's non-image fields.
  expect_rejection("the size of a view", [](auto& request) {
    const std::vector<uint8_t> oversized_mask(1 << 20);
    convert::CopyImage({oversized_mask.data(), 1024, 1024}, *request.mutable_objects()->mutable_image());
  });
  v1::MatchRequest without_mask = MakeStreetRequest();
  without_mask.clear_objects();
  EXPECT_EQ(client->Match(without_mask).status().message(), "");
}

TEST_F(ObjectMasksTest, CustomMeshesGiveTheSamePosesInProcessAndOnAServer) {
  WriteFile("meshes/custom\xE4.obj", Street::MakeVanObj());
  const std::string match =
      "match street/left.png street/right.png --objects street/objects.png --principal-point 199.5,60 --fill-holes" +
      street_flags_;
  RunCommand(match + " --meshes meshes -o local.pfm --poses local.json --normals normals.pfm");
  EXPECT_LT(street_.ComputeBadFraction(CopyFloats(ReadGroundTruth(directory_ / "local.pfm")), true), 0.03);
  EXPECT_THAT(ReadFile("local.json"), testing::HasSubstr("\"custom?.obj\""));
  EXPECT_THAT(ReadFile("normals.pfm"), testing::StartsWith("PF\n400 176\n"));
  const test::ServerProcess server({"--meshes", directory_ / "meshes"});
  RunCommand(match + " --poses remote.json --server " + server.address());
  EXPECT_EQ(ReadFile("local.json"), ReadFile("remote.json"));
  WriteFile("meshes/bad.obj", "v 1 2");
  EXPECT_THAT(RunCommand(match + " --meshes meshes -o local.pfm", 1), testing::HasSubstr("bad.obj: line 1"));
}

TEST_F(ObjectMasksTest, StreamAssignsMasksByFrameNumber) {
  for (const std::string name : {"1.png", "2.png", "3.png"}) {
    WriteFile("l/" + name, ReadFile("street/left.png"));
    WriteFile("r/" + name, ReadFile("street/right.png"));
  }
  std::vector<uint8_t> color_mask(3 * street_.mask.size());
  WriteFile("m/mask_002.png", io::EncodePng(Street::MakeImageView(color_mask)));
  for (size_t i = 0; i < street_.mask.size(); ++i) color_mask[3 * i + 2] = street_.mask[i];
  WriteFile("m/mask_003.png",
            io::EncodePng({color_mask.data(), Street::kWidth, Street::kHeight, 0, PixelFormat::kRgb8}));
  WriteFile("m/mask_004.png", ReadFile("m/mask_002.png"));
  EXPECT_THAT(RunCommand("stream l r --objects m --poses poses" + street_flags_, 1),
              testing::AllOf(testing::HasSubstr("frame 1: --objects m has no mask"),
                             testing::HasSubstr("m/mask_004.png has no corresponding image"),
                             testing::Not(testing::HasSubstr("contains no vehicle"))));
  EXPECT_EQ(ReadFile("poses/2.json"), "[]\n");
  EXPECT_THAT(ReadFile("poses/3.json"), testing::HasSubstr("yaw_rad"));
}

TEST_F(ObjectMasksTest, AutoGivesTheSamePosesInProcessAndOnAServer) {
  const std::string input =
      " street/left.png street/right.png --objects auto --principal-point 199.5,60" + street_flags_;
  RunCommand("match --poses local.json" + input);
  EXPECT_THAT(ReadFile("local.json"), HasSubstr("camera_from_object"));
  const test::ServerProcess server({});
  RunCommand("stream --poses remote --server " + server.address() + input);
  EXPECT_TRUE(HaveSameContents("local.json", "remote/left.json"));
  EXPECT_THAT(RunCommand("match street/left.png street/right.png -o d.pfm --objects auto --preset accurate", 1),
              HasSubstr("require --calibration"));
}

TEST_F(ObjectMasksTest, WarnsAboutAMaskWithoutVehicleLabels) {
  const std::string arguments =
      " street/left.png street/right.png --objects street/objects.png --object-classes 99" + street_flags_;
  EXPECT_THAT(RunCommand("match -o d.pfm" + arguments), testing::HasSubstr("contains no vehicle"));
  EXPECT_THAT(RunCommand("stream" + arguments), testing::HasSubstr("frame left: the mask contains no vehicle"));
}

}  // namespace
}  // namespace stereobp::cli
