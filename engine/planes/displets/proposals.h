// Generates a few candidate hulls for each region of the mask by running Markov chains from several headings.
#pragma once

#include <span>
#include <vector>

#include "engine/core/host_context.h"
#include "engine/planes/displets/markov_chain.h"

namespace stereobp::displets {

// The search for the hulls that minimize one cost model.
struct HullSearch {
  static constexpr int kHeadingCount = 8;
  static constexpr int kResultCount = 3;

  // Returns kResultCount hulls in order of increasing energy, or none if the model has too few points.
  [[nodiscard]] std::span<const Hypothesis> GetResults() const;

  RegionCostModel cost_model;
  // The object's area, and its rank by area in the frame. They determine the number of steps.
  int pixel_count = 0;
  int rank = 0;
  std::array<Hypothesis, kHeadingCount> hypotheses;  // One per chain.
};

// Runs the chains of all `searches` in parallel. The result is deterministic for a given `seed`.
void RunHullSearches(std::span<HullSearch> searches, const PinholeCamera& camera, const Road& road,
                     std::span<const Shape> extra_shapes, int seed, const HostContext& context);

struct Proposal {
  int region_index = 0;
  Hypothesis hypothesis;
  ShapeTransform transform;
  FitMetrics metrics;
};

class ProposalGenerator {
 public:
  static constexpr int kProposalsPerRegion = HullSearch::kResultCount;
  static size_t EstimateMemoryBytes();

  // A region with too few matched pixels gets no proposals. The result is deterministic for a given `seed`.
  void GenerateProposals(const Observations& observations, std::span<const Region> regions,
                         std::span<const Shape> extra_shapes, int seed, const HostContext& context);

  // Sorted by region index, and then by increasing energy.
  [[nodiscard]] std::span<const Proposal> proposals() const { return proposals_; }
  [[nodiscard]] const Road& road() const { return road_; }

 private:
  Road road_;
  std::vector<HullSearch> searches_;
  std::vector<Proposal> proposals_;
};

}  // namespace stereobp::displets
