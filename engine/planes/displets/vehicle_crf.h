// A binary CRF on the superpixels that separates one vehicle from its background, given the vehicle's hull.
//
// The unary term favors the vehicle where the disparity map lies on the hull, and the background outside the hull's
// silhouette and in front of it. A match behind the hull is either a window or the background beside an oversized
// hull, so the Potts term decides it: a window is enclosed by the body, and the background continues outside.
#pragma once

#include <cstdint>
#include <span>

#include "engine/inference/pairwise_graph.h"
#include "engine/planes/boundaries.h"
#include "engine/planes/displets/markov_chain.h"

namespace stereobp::displets {

class VehicleCrf {
 public:
  struct Problem {
    const Observations& observations;
    const Road& road;
    const planes::Superpixels& superpixels;
    std::span<const planes::Boundary> boundaries;
    std::span<const uint8_t> labels;  // One per superpixel. Nonzero for those of other vehicles.
  };

  static size_t EstimateMemoryBytes(int superpixel_count);

  // Returns 1 for each superpixel of the vehicle and 0 for the others, valid until the next call. The vehicle lies
  // within `grid`.
  std::span<const int> LabelSuperpixels(const DispletKernels& kernels, const Problem& problem, const Hypothesis& hull,
                                        const SampleGrid& grid);

 private:
  inference::PairwiseGraph graph_;
};

}  // namespace stereobp::displets
