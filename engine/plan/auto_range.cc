#include "engine/plan/auto_range.h"

#include <algorithm>

namespace stereobp {

DisparityRange GetDefaultRange(int width, int min_disparity) {
  // Above two fifths of the width, the views overlap too little for a dense match.
  const int max_disparity = std::max(width * 2 / 5, kMaxSlots) - 1;
  return {min_disparity, std::clamp(max_disparity - min_disparity + 1, kMaxSlots, kMaxDisparities)};
}

FramePlan PlanRangeProbe(int width, int height, int min_disparity) {
  return PlanFrame(width, height, Params{}, GetDefaultRange(width, min_disparity));
}

DisparityRange EstimateRange(DisparityRange default_range, std::span<const int16_t> disparities) {
  constexpr int kCountGranularity = 16;
  const int max_probe_disparity = std::ranges::max(disparities);
  if (max_probe_disparity == kUnknownFixed16) return default_range;
  // The nearest part of a surface may be unknown in the probe, so the range includes a margin.
  const int count = (max_probe_disparity / kDisparityScale + 2 - default_range.min) * 9 / 8;
  return {default_range.min,
          std::clamp(CeilDiv(count, kCountGranularity) * kCountGranularity, kCountGranularity, default_range.count)};
}

FramePlan PlanGrayscaleRun(int width, int height) {
  constexpr Params kParams{.band_labels = 8, .coarse_band_labels = 8, .guided_medians = 0};
  FramePlan plan = PlanFrame(width, height, kParams, GetDefaultRange(width, 0));
  plan.output_level = plan.coarsest_level;
  plan.validation = {};
  return plan;
}

}  // namespace stereobp
