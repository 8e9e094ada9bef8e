// Subpixel refinement of the selected label, shared by the solvers in this directory.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "engine/plan/volume_plan.h"

namespace stereobp::inference {

// Returns `label` in fixed point (1 / kDisparityScale steps), refined by equiangular line fitting: the intersection of
// two lines of equal and opposite slope through the costs of label - 1, label and label + 1. get_costs() returns those
// three costs in that order, and is called only if they are needed.
template <class GetCosts>
uint16_t RefineLabel(const VolumePlan& plan, int label, const GetCosts& get_costs) {
  const int fixed_label = label * kDisparityScale;
  if (!plan.subpixel || label == 0 || label == plan.label_count - 1) return fixed_label;
  const auto [previous, center, next] = get_costs();
  const float slope = std::max(previous, next) - center;
  if (slope <= 0) return fixed_label;
  constexpr float kHalfPixel = kDisparityScale / 2.0F;
  return fixed_label + std::lrint(std::clamp((previous - next) / slope * kHalfPixel, 1 - kHalfPixel, kHalfPixel - 1));
}

// Recovers the integer label from a result of RefineLabel.
constexpr int RoundLabel(int fixed_label) { return (fixed_label + kDisparityScale / 2) / kDisparityScale; }

}  // namespace stereobp::inference
