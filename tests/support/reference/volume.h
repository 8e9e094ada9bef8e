// The reference for the cost-volume stages: textbook min-sum belief propagation, in which a message takes quadratic
// time in the label count.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "tests/support/reference/reference.h"

namespace stereobp::reference {

using LabelArray = std::vector<int>;  // One value per label.

struct CostVolume {
  int width = 0;
  int height = 0;
  std::vector<LabelArray> pixels;  // In row-major order.
};

// For each pixel in row-major order, its outgoing message in each Direction.
using Messages = std::vector<LabelArray>;

struct GridProblem {
  const PenaltyPlan& penalty;
  const CostVolume& costs;
  const IntImage* guide;  // If null, all pairs of neighbors have edge class 0.
};

CostVolume ComputeDataCosts(const FramePlan& plan, const std::array<IntImage, 2>& views, Prior prior);
// Returns the costs of the next coarser level.
CostVolume SumCosts(const CostVolume& finer);

// Returns the initial messages for the level of `costs`: each pixel has its parent's, or zeros if `parents` is empty.
Messages InitializeMessages(const Messages& parents, const CostVolume& costs);
void RunIteration(const GridProblem& problem, Schedule schedule, int iteration, Messages& messages);

// Returns each pixel's label with the minimum belief.
IntImage SelectLabels(const GridProblem& problem, const Messages& messages);
int64_t ComputeEnergy(const GridProblem& problem, const IntImage& labels);
Solution ComputeSolution(const GridProblem& problem, const Messages& messages, const FramePlan& plan);

}  // namespace stereobp::reference
