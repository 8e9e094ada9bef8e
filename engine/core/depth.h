// Conversion from disparity to depth.
//
// The formulas use only sums and quotients, which round identically on every processor and cannot be fused. They use
// bit masks instead of branches so that a loop over a row vectorizes.
#pragma once

#include <bit>
#include <cstdint>

#include "engine/core/host_context.h"
#include "stereobp/matcher.h"

namespace stereobp {

inline constexpr uint32_t kQuietNanBits = 0x7FC00000;

// A smaller disparity, including its offset, is indistinguishable from that of a point at infinity.
inline constexpr float kMinFiniteDisparity = 0.5F / kDisparityScale;

// Returns `value` if `condition` holds, and otherwise the float with the bit pattern `fallback_bits`.
constexpr float SelectFloat(bool condition, float value, uint32_t fallback_bits) {
  const uint32_t mask = condition ? ~0U : 0U;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(value) & mask) | (fallback_bits & ~mask));
}

// From PixelFormat::kFixed16 to pixels; NaN if unknown.
constexpr float ConvertFixedDisparity(int16_t fixed) {
  return SelectFloat(fixed != kUnknownFixed16, static_cast<float>(fixed) / kDisparityScale, kQuietNanBits);
}

// NaN if `disparity` is unknown, or at or beyond infinity.
constexpr float ComputeDepthMeters(float disparity, const DepthScale& scale) {
  const float parallax = disparity + scale.disparity_offset_px;
  return SelectFloat(parallax >= kMinFiniteDisparity, scale.focal_px_times_baseline_m / parallax, kQuietNanBits);
}

// 0 where ComputeDepthMeters returns NaN, and where the result exceeds 65535.
constexpr uint16_t ComputeDepthMillimeters(float disparity, const DepthScale& scale) {
  const float rounded =
      ComputeDepthMeters(disparity, {scale.focal_px_times_baseline_m * 1000, scale.disparity_offset_px}) + 0.5F;
  return static_cast<int32_t>(SelectFloat(rounded < 65536, rounded, 0));
}

constexpr bool HasDepthLimits(const Params& params) { return params.min_depth_m > 0 || params.max_depth_m > 0; }

// Makes the disparity unknown, and the confidence 0, where the depth is outside the limits in `params`.
void ApplyDepthLimits(const Params& params, const MatchOutputs& outputs, const HostContext& context);

// Writes outputs.depth_m and outputs.depth_mm, where set, from outputs.disparity. The outputs must be valid.
void WriteDepth(const MatchOutputs& outputs, const HostContext& context);

}  // namespace stereobp
