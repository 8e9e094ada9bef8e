#include "engine/plan/prior.h"

#include <algorithm>

namespace stereobp {
namespace {

// The largest data cost for which a sweep's sums fit 8 bits. The largest sum is a cost, a quarter of each of two
// horizontal messages, and one vertical message.
int ComputeMaxDataCost(const LevelPlan& level) {
  const int max_message = Max(std::ranges::max(level.smoothness.jump), level.border_weight * kBorderTruncation);
  return 255 - (2 * max_message + 3) / 4 - max_message;
}

}  // namespace

void EnablePrior(FramePlan& plan, int near_truncation, int far_truncation) {
  for (int index = plan.output_level; index <= plan.coarsest_level; ++index) {
    LevelPlan& level = plan.levels[index];
    level.prior = {.near_truncation = near_truncation,
                   .far_truncation = far_truncation,
                   .cap = ComputeMaxDataCost(level),
                   .shift = index};
  }
}

}  // namespace stereobp
