#include "engine/core/depth.h"

#include <gmock/gmock.h>

#include <cmath>
#include <vector>

#include "engine/core/row_io.h"

namespace stereobp {
namespace {

// With 100 px * 0.5 m and an offset of 2 px, a disparity of 8 px is 5 m away.
TEST(WriteDepth, MatchesPrecomputedValuesOnEverySimdTargetAndAlignment) {
  constexpr int kWidth = 71;
  constexpr int16_t kDisparities[] = {8 * 16, 48 * 16, -2 * 16, -2 * 16 + 8, -3 * 16, kUnknownFixed16};
  constexpr float kExpectedMeters[] = {5, 1, NAN, 100, NAN, NAN};
  constexpr uint16_t kExpectedMillimeters[] = {5000, 1000, 0, 0, 0, 0};
  ThreadPool pool(2);
  ParallelRegion region(pool, 2);
  for (const SimdTarget target : GetSupportedSimdTargets()) {
    for (const PixelFormat format : {PixelFormat::kFixed16, PixelFormat::kFloat32}) {
      // Each image starts at an odd address.
      std::vector<uint8_t> disparity(4 * kWidth + 1);
      std::vector<uint8_t> meters(4 * kWidth + 1);
      std::vector<uint8_t> millimeters(2 * kWidth + 1);
      if (format == PixelFormat::kFixed16) {
        WriteRow(&disparity[1], kWidth, [&](int x) { return kDisparities[x % 6]; });
      } else {
        WriteRow(&disparity[1], kWidth, [&](int x) { return ConvertFixedDisparity(kDisparities[x % 6]); });
      }
      WriteDepth({.disparity = {&disparity[1], kWidth, 1, 0, format},
                  .depth_m = MutableImageView{&meters[1], kWidth, 1, 0, PixelFormat::kFloat32},
                  .depth_mm = MutableImageView{&millimeters[1], kWidth, 1, 0, PixelFormat::kMono16},
                  .depth_scale = {.focal_px_times_baseline_m = 50, .disparity_offset_px = 2}},
                 {.region = region, .thread_count = 2, .simd_target = target});
      for (int x = 0; x < kWidth; ++x) {
        ASSERT_THAT(LoadPixel<float>(&meters[1], x), testing::NanSensitiveFloatEq(kExpectedMeters[x % 6])) << x;
        ASSERT_EQ(LoadPixel<uint16_t>(&millimeters[1], x), kExpectedMillimeters[x % 6]) << x;
      }
    }
  }
}

}  // namespace
}  // namespace stereobp
