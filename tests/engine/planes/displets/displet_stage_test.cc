#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numbers>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/matcher/backend_matcher.h"
#include "stereobp/errors.h"
#include "tests/engine/planes/displets/street.h"

namespace stereobp::test {
namespace {

struct StreetResult {
  std::vector<float> disparity = std::vector<float>(Street::kWidth * Street::kHeight);
  std::vector<FoundObject> objects;
};

Params MakeStreetParams() {
  Params params = PresetParams("accurate");
  params.num_disparities = Street::kDisparityCount;
  params.fill_holes = true;
  return params;
}

ObjectMask MakeMask(const std::vector<uint8_t>& labels) {
  return {.labels = Street::MakeImageView(labels), .camera = Street::kCamera};
}

constexpr ObjectMask kDetectedMask = {.camera = Street::kCamera, .detect = true};

StereoPair MakePair(const Street& street, const std::optional<ObjectMask>& mask) {
  return {.left = Street::MakeImageView(street.left),
          .right = Street::MakeImageView(street.right),
          .objects = mask ? &*mask : nullptr};
}

StreetResult MatchStreet(const Street& street, const std::optional<ObjectMask>& mask,
                         const Params& params = MakeStreetParams(), Matcher* matcher = nullptr) {
  static const std::unique_ptr<Matcher> default_matcher = MakeCpuMatcher(1);
  StreetResult result;
  const MatchOutputs outputs = {{result.disparity.data(), Street::kWidth, Street::kHeight, 0, PixelFormat::kFloat32}};
  result.objects =
      (matcher != nullptr ? *matcher : *default_matcher).Match(MakePair(street, mask), params, outputs).objects;
  return result;
}

TEST(DispletStage, CorrectsWindowsAndEstimatesThePose) {
  for (const Street::Pose pose : {Street::Pose{}, {-1, 8, -0.5}, {1, 11, 3}, {3.6, 8.5, 0.2}}) {
    SCOPED_TRACE(pose.x_m);
    const Street street(pose);
    const StreetResult without_mask = MatchStreet(street, {});
    const StreetResult with_mask = MatchStreet(street, MakeMask(street.mask));
    EXPECT_GT(street.ComputeBadFraction(without_mask.disparity, true), 0.1);
    EXPECT_LT(street.ComputeBadFraction(with_mask.disparity, true), 0.03);
    EXPECT_LT(street.ComputeBadFraction(with_mask.disparity, false),
              street.ComputeBadFraction(without_mask.disparity, false) + 0.002);
    ASSERT_EQ(with_mask.objects.size(), 1);
    const FoundObject& van = with_mask.objects[0];
    EXPECT_EQ(van.mask_value, Street::kVanLabel);
    EXPECT_NEAR(van.position_m[0], pose.x_m, 0.4);
    EXPECT_NEAR(van.position_m[1], Street::kCameraHeightM, 0.15);
    EXPECT_NEAR(van.position_m[2], pose.z_m, 0.4);
    EXPECT_NEAR(std::remainder(van.yaw_rad - pose.yaw_rad, std::numbers::pi), 0, 0.1);
    EXPECT_NEAR(van.camera_from_object[0], std::cos(van.yaw_rad), 0.02);
    EXPECT_NEAR(van.camera_from_object[2], std::sin(van.yaw_rad), 0.02);
    EXPECT_NEAR(van.size_m[1], 1.95, 0.2);
  }
}

TEST(DispletStage, DetectsTheVanAndCorrectsItsWindows) {
  for (const Street::Pose pose : {Street::Pose{}, {-1, 8, -0.5}, {1, 11, 3}}) {
    SCOPED_TRACE(pose.x_m);
    const Street street(pose);
    const StreetResult without_mask = MatchStreet(street, {});
    const StreetResult detected = MatchStreet(street, kDetectedMask);
    EXPECT_LT(street.ComputeBadFraction(detected.disparity, true),
              street.ComputeBadFraction(without_mask.disparity, true) / 2);
    EXPECT_LT(street.ComputeBadFraction(detected.disparity, false),
              street.ComputeBadFraction(without_mask.disparity, false) + 0.001);
    ASSERT_EQ(detected.objects.size(), 1);
    EXPECT_EQ(detected.objects[0].mask_value, 0);
    EXPECT_NEAR(detected.objects[0].position_m[0], pose.x_m, 0.5);
    EXPECT_NEAR(detected.objects[0].position_m[2], pose.z_m, 0.5);
  }
}

TEST(DispletStage, DetectionHasNoEffectWithoutAVehicle) {
  const Street empty_street({.x_m = 100});
  const Street street({});
  // With a fifth of the baseline, the van has the size of a toy.
  ObjectMask small_scale_mask = kDetectedMask;
  small_scale_mask.camera.baseline_m /= 5;
  for (const auto& [scene, mask] : {std::pair(&empty_street, kDetectedMask), std::pair(&street, small_scale_mask)}) {
    const StreetResult result = MatchStreet(*scene, mask);
    EXPECT_TRUE(result.objects.empty());
    EXPECT_TRUE(result.disparity == MatchStreet(*scene, {}).disparity);
  }
}

TEST(DispletStage, DetectionIsIndependentOfThreadsSimdTargetAndPreviousFrames) {
  const Street street({});
  const Street previous_street({-1, 8, -0.5});
  MatchStreet(previous_street, kDetectedMask);
  MatchStreet(previous_street, MakeMask(previous_street.mask));
  const StreetResult expected = MatchStreet(street, kDetectedMask);
  BackendMatcher matcher(cpu::MakeBackend(3, SimdTarget::kBaseline));
  const StreetResult actual = MatchStreet(street, kDetectedMask, MakeStreetParams(), &matcher);
  EXPECT_TRUE(actual.disparity == expected.disparity);
  EXPECT_EQ(actual.objects.at(0).position_m, expected.objects.at(0).position_m);
}

TEST(DispletStage, MaskWithoutARealVehicleHasNoEffect) {
  const Street street({});
  const StreetResult without_mask = MatchStreet(street, {});
  const size_t pixel_count = street.mask.size();
  std::vector<uint8_t> noise(pixel_count);
  for (size_t i = 0; i < pixel_count; ++i) noise[i] = i * 2654435761U >> 13 & 63;
  for (const std::vector<uint8_t>& labels : {std::vector<uint8_t>(pixel_count, 0), std::vector<uint8_t>(pixel_count, 1),
                                             noise, Street({-7, 16, 0}).mask, Street({-4, 7, 1.5}).mask}) {
    const StreetResult result = MatchStreet(street, MakeMask(labels));
    EXPECT_TRUE(result.objects.empty());
    EXPECT_TRUE(result.disparity == without_mask.disparity);
  }
}

TEST(DispletStage, MisalignedMaskDoesNotIncreaseTheError) {
  const Street street({});
  const StreetResult without_mask = MatchStreet(street, {});
  for (const int shift : {8, -15, 30, -60, 9 * Street::kWidth, -12 * Street::kWidth}) {
    SCOPED_TRACE(shift);
    std::vector<uint8_t> labels = street.mask;
    std::ranges::rotate(labels, shift > 0 ? labels.begin() + shift : labels.end() + shift);
    const StreetResult result = MatchStreet(street, MakeMask(labels));
    for (const bool on_van : {false, true}) {
      EXPECT_LT(street.ComputeBadFraction(result.disparity, on_van),
                street.ComputeBadFraction(without_mask.disparity, on_van) + 0.002);
    }
  }
}

TEST(DispletStage, IsIndependentOfThreadCountAndPreviousFrames) {
  const Street street({});
  const Street previous_street({-1, 8, -0.5});
  MatchStreet(previous_street, MakeMask(previous_street.mask));
  const StreetResult single_threaded = MatchStreet(street, MakeMask(street.mask));
  const StreetResult multithreaded =
      MatchStreet(street, MakeMask(street.mask), MakeStreetParams(), MakeCpuMatcher(3).get());
  EXPECT_TRUE(single_threaded.disparity == multithreaded.disparity);
  EXPECT_EQ(single_threaded.objects.at(0).position_m, multithreaded.objects.at(0).position_m);
  EXPECT_TRUE(MatchStreet(street, {}).objects.empty());
}

TEST(DispletStage, PrefersTheVehiclesExactMesh) {
  const std::array shapes = {ShapeFromObj(Street::MakeVanObj(), "exact")};
  const Street street({0.5, 8, 0.7});
  ObjectMask mask = MakeMask(street.mask);
  mask.shapes = shapes;
  const FoundObject van = MatchStreet(street, mask).objects.at(0);
  EXPECT_EQ(van.shape, "exact");
  EXPECT_NEAR(van.yaw_rad, street.pose.yaw_rad, 0.05);
}

TEST(DispletStage, IsBitIdenticalOnEverySimdTarget) {
  const Street street({});
  const auto match_on_target = [&](SimdTarget target) {
    BackendMatcher matcher(cpu::MakeBackend(1, target));
    return MatchStreet(street, MakeMask(street.mask), MakeStreetParams(), &matcher);
  };
  const StreetResult expected = match_on_target(SimdTarget::kBaseline);
  for (const SimdTarget target : GetSupportedSimdTargets()) {
    SCOPED_TRACE(GetSimdTargetName(target));
    const StreetResult actual = match_on_target(target);
    EXPECT_TRUE(actual.disparity == expected.disparity);
    EXPECT_EQ(actual.objects.at(0).position_m, expected.objects.at(0).position_m);
    EXPECT_EQ(actual.objects.at(0).camera_from_object, expected.objects.at(0).camera_from_object);
  }
}

TEST(DispletStage, StaysWithinTheMemoryEstimate) {
  const Street street({});
  const std::unique_ptr<Matcher> matcher = MakeCpuMatcher(1);
  const size_t bytes_without_mask = matcher->MemoryNeeded(MakePair(street, {}), MakeStreetParams()).host_bytes;
  const size_t bytes_with_mask =
      matcher->MemoryNeeded(MakePair(street, MakeMask(street.mask)), MakeStreetParams()).host_bytes;
  MatchStreet(street, MakeMask(street.mask), MakeStreetParams(), matcher.get());
  EXPECT_GT(matcher->MemoryHeld().host_bytes, bytes_without_mask);
  EXPECT_LE(matcher->MemoryHeld().host_bytes, bytes_with_mask);
  MatchStreet(street, kDetectedMask, MakeStreetParams(), matcher.get());
  EXPECT_GT(matcher->MemoryHeld().host_bytes, bytes_with_mask);
  EXPECT_LE(matcher->MemoryHeld().host_bytes,
            matcher->MemoryNeeded(MakePair(street, kDetectedMask), MakeStreetParams()).host_bytes);
}

TEST(DispletStage, RejectsInvalidMasks) {
  const Street street({});
  const auto expect_error = [&](const char* expected_message, const auto& modify_arguments) {
    ObjectMask mask = MakeMask(street.mask);
    Params params = MakeStreetParams();
    modify_arguments(mask, params);
    EXPECT_THAT([&] { MatchStreet(street, mask, params); },
                testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(expected_message)));
  };
  expect_error("399x176", [](ObjectMask& mask, Params&) { --mask.labels.width; });
  expect_error("RGB8", [](ObjectMask& mask, Params&) { mask.labels.format = PixelFormat::kRgb8; });
  expect_error("objects.detect", [](ObjectMask& mask, Params&) { mask.detect = true; });
  expect_error("class_divisor", [](ObjectMask& mask, Params&) { mask.class_divisor = 0; });
  expect_error("baseline", [](ObjectMask& mask, Params&) { mask.camera.baseline_m = 0; });
  expect_error("focal", [](ObjectMask& mask, Params&) { mask.camera.focal_px = NAN; });
  expect_error("accurate", [](ObjectMask&, Params& params) { params = {}; });
}

}  // namespace
}  // namespace stereobp::test
