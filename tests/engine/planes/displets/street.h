// A synthetic scene with exact ground truth: a van with transparent windows, on a road in front of a wall. The van is
// an intersection of half-spaces and is ray-cast, so it is independent of the rasterizer and of the built-in shapes.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "stereobp/matcher.h"
#include "stereobp/objects.h"

namespace stereobp::test {

struct Street {
  static constexpr int kWidth = 400;
  static constexpr int kHeight = 176;
  static constexpr int kDisparityCount = 48;
  static constexpr uint8_t kVanLabel = 7;
  static constexpr double kCameraHeightM = 1.6;
  static constexpr RectifiedCamera kCamera = {
      .focal_px = 360, .focal_y_px = 360, .cx_px = 199.5, .cy_px = 60, .baseline_m = 0.6};

  struct Pose {
    double x_m = 0.5;
    double z_m = 9;
    double yaw_rad = 0.4;
  };

  explicit Street(Pose van_pose) : pose(van_pose) {
    for (int y = 0; y < kHeight; ++y) {
      for (int x = 0; x < kWidth; ++x) {
        const RayHit hit = CastRay(0, x, y);
        left.push_back(hit.intensity);
        right.push_back(CastRay(kCamera.baseline_m, x, y).intensity);
        ground_truth.push_back(static_cast<float>(kCamera.focal_px * kCamera.baseline_m / hit.depth_m));
        mask.push_back(hit.is_van ? kVanLabel : 0);
      }
    }
  }

  // Returns the van's two side faces as OBJ text.
  static std::string MakeVanObj() {
    std::string text;
    for (const char* z : {"-0.93", "0.93"}) {
      for (const char* xy : {"-2.45 0.2", "2.45 0.2", "2.45 0.8625", "1 1.95", "-2.45 1.95"})
        text += std::string("v ") + xy + " " + z + "\n";
      text += "f -5 -4 -3 -2 -1\n";
    }
    return text;
  }

  static ImageView MakeImageView(const std::vector<uint8_t>& pixels) { return {pixels.data(), kWidth, kHeight}; }

  // Returns the fraction of pixels with an error above 3 pixels, either on the van or outside it.
  [[nodiscard]] double ComputeBadFraction(const std::vector<float>& disparity, bool on_van) const {
    double bad_count = 0;
    double pixel_count = 0;
    float min_right_x = 0;
    for (size_t i = ground_truth.size(); i-- > 0;) {
      // Excludes the pixels that are occluded in the right view or outside it.
      const float right_x = static_cast<float>(i % kWidth) - ground_truth[i];
      min_right_x = i % kWidth == kWidth - 1 ? right_x : std::min(min_right_x, right_x);
      if ((mask[i] != 0) != on_van || right_x > min_right_x || right_x < 0) continue;
      pixel_count += 1;
      bad_count += std::abs(disparity[i] - ground_truth[i]) <= 3 ? 0 : 1;
    }
    return bad_count / pixel_count;
  }

  Pose pose;
  std::vector<uint8_t> left;
  std::vector<uint8_t> right;
  std::vector<uint8_t> mask;
  std::vector<float> ground_truth;

 private:
  struct RayHit {
    double depth_m;
    uint8_t intensity;
    bool is_van = false;
  };

  // Value noise from 0 to 80, interpolated bilinearly between integer coordinates.
  static double SampleNoise(double u, double v) {
    const auto hash_corner = [&](int du, int dv) {
      uint32_t bits = static_cast<uint32_t>(std::floor(u) + du + 1e5) * 0x9E3779B1U +
                      static_cast<uint32_t>(std::floor(v) + dv + 1e5) * 0x85EBCA77U;
      bits = (bits ^ bits >> 15) * 0x2C1B3C6DU;
      return static_cast<double>((bits >> 16) % 81);
    };
    const double weight_u = u - std::floor(u);
    return std::lerp(std::lerp(hash_corner(0, 0), hash_corner(1, 0), weight_u),
                     std::lerp(hash_corner(0, 1), hash_corner(1, 1), weight_u), v - std::floor(v));
  }

  [[nodiscard]] RayHit CastRay(double camera_x_m, int x, int y) const {
    constexpr double kWallDepthM = 30;
    const double dx = (x - kCamera.cx_px) / kCamera.focal_px;
    const double dy = (y - kCamera.cy_px) / kCamera.focal_px;
    const double background_depth_m = dy * kWallDepthM > kCameraHeightM ? kCameraHeightM / dy : kWallDepthM;
    const auto background_intensity = static_cast<uint8_t>(
        20 +
        SampleNoise((camera_x_m + dx * background_depth_m) * (background_depth_m < kWallDepthM ? 10 : 5), y / 2.0));

    // The ray in the van's coordinates: length, height above the road, and width.
    const double cosine = std::cos(pose.yaw_rad);
    const double sine = std::sin(pose.yaw_rad);
    const double offset_x = camera_x_m - pose.x_m;
    const std::array ray_origin = {cosine * offset_x + sine * pose.z_m, kCameraHeightM,
                                   sine * offset_x - cosine * pose.z_m};
    const std::array ray_direction = {cosine * dx - sine, -dy, sine * dx + cosine};
    constexpr double kHalfSpaces[][4] = {{1, 0, 0, 2.45}, {-1, 0, 0, 2.45}, {0, 1, 0, 1.95},  {0, -1, 0, -0.2},
                                         {0, 0, 1, 0.93}, {0, 0, -1, 0.93}, {0.75, 1, 0, 2.7}};
    double entry_depth = 0;
    double exit_depth = background_depth_m;
    for (const auto& [normal_x, normal_y, normal_z, offset] : kHalfSpaces) {
      const double rate = normal_x * ray_direction[0] + normal_y * ray_direction[1] + normal_z * ray_direction[2];
      const double distance = offset - (normal_x * ray_origin[0] + normal_y * ray_origin[1] + normal_z * ray_origin[2]);
      if (rate < 0) {
        entry_depth = std::max(entry_depth, distance / rate);
      } else {
        exit_depth = std::min(exit_depth, distance / (rate + 1e-12));
      }
    }
    if (entry_depth >= exit_depth) return {background_depth_m, background_intensity};
    const double hit_length = ray_origin[0] + entry_depth * ray_direction[0];
    const double hit_height = ray_origin[1] + entry_depth * ray_direction[1];
    const double hit_width = ray_origin[2] + entry_depth * ray_direction[2];
    const bool is_window = hit_height > 1.1 && hit_height < 1.7 && hit_length > -2 && hit_length < 0.8;
    return {entry_depth,
            is_window ? background_intensity
                      : static_cast<uint8_t>(150 + SampleNoise((hit_length + 1.3 * hit_width) * 14, hit_height * 14)),
            true};
  }
};

}  // namespace stereobp::test
