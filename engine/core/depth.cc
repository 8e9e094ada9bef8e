// Highway compiles this file once per instruction set. The loops are scalar code that the compiler vectorizes.
#include "engine/core/depth.h"

#include <cstring>
#include <limits>
#include <type_traits>

#include "engine/core/row_io.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/core/depth.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stereobp::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

template <class Disparity>
float LoadDisparity(const void* row, int x) {
  if constexpr (std::is_same_v<Disparity, int16_t>) {
    return ConvertFixedDisparity(LoadPixel<int16_t>(row, x));
  } else {
    return LoadPixel<float>(row, x);
  }
}

template <class Disparity>
void ConvertRow(const MatchOutputs& outputs, int y) {
  const int width = outputs.disparity.width;
  const DepthScale scale = outputs.depth_scale;
  const void* const row = outputs.disparity.Row(y);
  if (outputs.depth_m) {
    WriteRow(outputs.depth_m->Row(y), width,
             [=](int x) { return ComputeDepthMeters(LoadDisparity<Disparity>(row, x), scale); });
  }
  if (outputs.depth_mm) {
    WriteRow(outputs.depth_mm->Row(y), width,
             [=](int x) { return ComputeDepthMillimeters(LoadDisparity<Disparity>(row, x), scale); });
  }
}

void WriteDepthRow(const MatchOutputs& outputs, int y) {
  if (outputs.disparity.format == PixelFormat::kFixed16) {
    ConvertRow<int16_t>(outputs, y);
  } else {
    ConvertRow<float>(outputs, y);
  }
}

template <class Disparity>
void LimitRow(const Params& params, const MatchOutputs& outputs, int y, Disparity unknown) {
  const int width = outputs.disparity.width;
  const DepthScale scale = outputs.depth_scale;
  const auto min_depth_m = static_cast<float>(params.min_depth_m);
  const auto max_depth_m = static_cast<float>(params.max_depth_m);
  // A point at or beyond infinity has a NaN depth, which fails only an upper limit.
  const auto is_outside = [=](const void* row, int x) {
    const float depth_m = ComputeDepthMeters(LoadDisparity<Disparity>(row, x), scale);
    return depth_m < min_depth_m || (max_depth_m > 0 && !(depth_m <= max_depth_m));
  };
  auto* const row = GetRow(outputs.disparity, y);
  if (outputs.confidence) {
    uint8_t* const confidence = GetRow(*outputs.confidence, y);
    for (int x = 0; x < width; ++x) confidence[x] = is_outside(row, x) ? 0 : confidence[x];
  }
  for (int x = 0; x < width; ++x) {
    const Disparity value = is_outside(row, x) ? unknown : LoadPixel<Disparity>(row, x);
    std::memcpy(row + x * sizeof(value), &value, sizeof(value));
  }
}

void LimitDepthRow(const Params& params, const MatchOutputs& outputs, int y) {
  if (outputs.disparity.format == PixelFormat::kFixed16) {
    LimitRow(params, outputs, y, kUnknownFixed16);
  } else {
    LimitRow(params, outputs, y, std::numeric_limits<float>::quiet_NaN());
  }
}

}  // namespace
}  // namespace stereobp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stereobp {

void ApplyDepthLimits(const Params& params, const MatchOutputs& outputs, const HostContext& context) {
  const auto limit_row = STEREOBP_SIMD_DISPATCH(LimitDepthRow, context.simd_target);
  context.ForEachRow(outputs.disparity.height, [&](int y, int /*thread*/) { limit_row(params, outputs, y); });
}

void WriteDepth(const MatchOutputs& outputs, const HostContext& context) {
  const auto write_row = STEREOBP_SIMD_DISPATCH(WriteDepthRow, context.simd_target);
  context.ForEachRow(outputs.disparity.height, [&](int y, int /*thread*/) { write_row(outputs, y); });
}

}  // namespace stereobp
#endif
