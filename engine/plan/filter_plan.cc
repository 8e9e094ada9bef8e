#include "engine/plan/filter_plan.h"

#include <cmath>

namespace stereobp {

FilterPlan PlanFilters(const Params& params, int max_abs_disparity) {
  FilterPlan plan{.compensate_brightness = params.compensate_brightness,
                  .alignment_search_px = params.align_rows ? max_abs_disparity + 1 : 0,
                  .edge_filter = params.edge_filter,
                  .canny_low = params.canny_low,
                  .canny_high = params.canny_high,
                  .phase_threshold = params.phase_threshold};
  const double sigma = params.blur_sigma_px;
  const int radius = static_cast<int>(std::ceil(4 * sigma));
  const auto gaussian = [&](int distance) { return std::exp(-0.5 * (distance / sigma) * (distance / sigma)); };
  double total = 1;
  for (int distance = 1; distance <= radius; ++distance) total += 2 * gaussian(distance);
  plan.blur_weights[0] = 1 << kBlurBits;
  for (int distance = 1; distance <= radius; ++distance) {
    const auto weight = static_cast<uint16_t>(std::lround(gaussian(distance) / total * (1 << kBlurBits)));
    if (weight == 0) break;
    plan.blur_radius = distance;
    plan.blur_weights[distance] = weight;
    plan.blur_weights[0] -= 2 * weight;
  }
  return plan;
}

}  // namespace stereobp
