// The stages of the refinement network; see engine/networks/refinement/architecture.h.
#pragma once

#include "engine/networks/refinement/architecture.h"
#include "tests/support/reference/reference.h"

namespace stereobp::reference {

class RefinementNetwork {
 public:
  // Takes the stages from kNodeFeatures to kSelection, in order.
  void RunStage(Stage stage, const FramePlan& plan, const IntImage& guide, Solution& solution);
  // For the stage that ran last, if WritesNodes(stage).
  [[nodiscard]] Snapshot TakeSnapshot(Stage stage) const;

 private:
  void ComputeNodeFeatures(const LevelPlan& level, const IntImage& guide, const Solution& solution);
  void ComputeTensors(int first_tensor, int last_tensor);
  void FitPlanes(const LevelPlan& level);
  void SelectCandidates(const FramePlan& plan, const IntImage& guide, Solution& solution) const;
  [[nodiscard]] int32_t GetQuad(int tensor, int quad, int x, int y) const;
  void SetQuads(int tensor, int first_quad, int x, int y, std::array<int32_t, 2> quads);

  std::array<Channels, refinement::kTensorCount> tensors_;
  IntImage means_;
  IntImage planes_;
};

}  // namespace stereobp::reference
