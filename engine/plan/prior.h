// A per-pixel disparity prior, which is added to the matching cost. The plane stage and the stream history supply one.
//
// A label at `distance` from the prior's disparity, in units of 1 / kDisparityScale of the level's pixels, costs
// min(distance, truncation) * weight / 64, up to PriorPlan::cap. A weight of 4 is therefore one cost unit per pixel of
// distance, and a weight of 0 disables the prior. A pixel of a coarser level uses the prior of its top left pixel.
#pragma once

#include <cstdint>

#include "engine/plan/frame_plan.h"

namespace stereobp {

inline constexpr int kPriorWeightBits = 6;
inline constexpr int kMaxPriorTruncation = 255;

// Packed full-resolution rows in host memory.
struct Prior {
  const int16_t* disparity = nullptr;  // In units of 1 / kDisparityScale pixels. Ignored where the weight is 0.
  const uint8_t* weight = nullptr;
};

// Enables the prior at every level. The truncations, as in PriorPlan, are from 1 to kMaxPriorTruncation.
void EnablePrior(FramePlan& plan, int near_truncation, int far_truncation);

// Converts a prior's disparity to the units of a level's map, clamped so that its distance to any label fits 15 bits.
constexpr int ComputePriorCenter(int disparity, const LevelPlan& level) {
  return Clamp((disparity >> level.prior.shift) - level.min_disparity * kDisparityScale, -kMaxPriorTruncation,
               kMaxDisparities * kDisparityScale + kMaxPriorTruncation);
}

constexpr int ComputePriorCost(int label, int center, int weight, const PriorPlan& prior) {
  const int offset = label * kDisparityScale - center;
  const int distance = Max(Min(offset, prior.near_truncation), Min(-offset, prior.far_truncation));
  return Min(distance * weight >> kPriorWeightBits, prior.cap);
}

}  // namespace stereobp
