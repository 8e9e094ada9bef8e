// The Snapshot of the stages for which WritesNodes is true.
#pragma once

#include "engine/networks/refinement/architecture.h"
#include "engine/plan/steps.h"

namespace stereobp::refinement {

constexpr Tensor GetOutputTensor(Stage stage) {
  if (stage == Stage::kNodeFeatures) return kNodeFeatures;
  if (stage == Stage::kUNet) return kFilterControls;
  return stage == Stage::kPlaneFilter ? kPlaneFeatures : kScoreControls;
}

// The values are each channel of the stage's output tensor. For kNodeFeatures, the low halves and then the high halves
// of the `means` follow, and for kPlaneFilter those of the `planes`. `tensor` has the rows of each quad in turn.
Snapshot TakeSnapshot(Stage stage, BasicImageView<int32_t> tensor, BasicImageView<int32_t> means,
                      BasicImageView<int32_t> planes);

}  // namespace stereobp::refinement
