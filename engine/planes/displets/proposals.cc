#include "engine/planes/displets/proposals.h"

#include <algorithm>
#include <numbers>

namespace stereobp::displets {
namespace {

// The coarse phase runs one short chain per heading, and the fine phase continues the best kResultCount chains.
// The counts are scaled by ComputeBudgetFactor.
constexpr float kInitialDrawCount = 80;
constexpr float kCoarseStepCount = 400;
constexpr float kFineStepCount = 1200;
constexpr float kCoarseTemperature = 4;
constexpr float kFineTemperature = 2;
constexpr size_t kMinPointCount = 20;

// Returns the fraction of the step counts to use. A small vehicle spans few disparities and needs no precise fit. The
// limit by rank bounds the time per frame.
float ComputeBudgetFactor(const HullSearch& search) {
  constexpr float kFullBudgetSidePx = 130;
  const float size_factor = std::sqrt(static_cast<float>(search.pixel_count)) / kFullBudgetSidePx;
  return std::clamp(std::min(size_factor, 5 / static_cast<float>(search.rank + 1)), 0.15F, 1.0F);
}

}  // namespace

std::span<const Hypothesis> HullSearch::GetResults() const {
  return std::span(hypotheses).first(cost_model.points().size() < kMinPointCount ? 0 : kResultCount);
}

void RunHullSearches(std::span<HullSearch> searches, const PinholeCamera& camera, const Road& road,
                     std::span<const Shape> extra_shapes, int seed, const HostContext& context) {
  const DispletKernels& kernels = GetDispletKernels(context.simd_target);
  const int search_count = static_cast<int>(searches.size());
  // Replaces the first `chain_count` hypotheses of each search with the results of `run_chain`, sorted by energy.
  const auto run_phase = [&](int chain_count, const auto& run_chain) {
    context.region.Run(search_count * chain_count, [&](int task, int /*thread*/) {
      const int chain_index = task / search_count;
      HullSearch& search = searches[task % search_count];
      if (search.cost_model.points().size() < kMinPointCount) return;
      MarkovChain chain(kernels, search.cost_model, camera, road, extra_shapes,
                        planes::Random(seed, chain_count, search.rank * chain_count + chain_index));
      Hypothesis& hypothesis = search.hypotheses[chain_index];
      hypothesis = run_chain(chain, hypothesis, chain_index, ComputeBudgetFactor(search));
    });
    for (HullSearch& search : searches) {
      std::ranges::sort(std::span(search.hypotheses).first(chain_count), {}, &Hypothesis::energy);
    }
  };
  run_phase(
      HullSearch::kHeadingCount, [](MarkovChain& chain, const Hypothesis& /*previous*/, int chain_index, float budget) {
        const float yaw = 2 * std::numbers::pi_v<float> * static_cast<float>(chain_index) / HullSearch::kHeadingCount;
        const Hypothesis initial = chain.DrawInitialHypothesis(yaw, kInitialDrawCount * budget);
        return chain.RunAnnealing(initial, kCoarseStepCount * budget, kCoarseTemperature);
      });
  run_phase(HullSearch::kResultCount,
            [](MarkovChain& chain, const Hypothesis& previous, int /*chain_index*/, float budget) {
              return chain.RunAnnealing(previous, kFineStepCount * budget, kFineTemperature);
            });
}

size_t ProposalGenerator::EstimateMemoryBytes() {
  return kMaxObjects * (sizeof(HullSearch) + kProposalsPerRegion * sizeof(Proposal));
}

void ProposalGenerator::GenerateProposals(const Observations& observations, std::span<const Region> regions,
                                          std::span<const Shape> extra_shapes, int seed, const HostContext& context) {
  searches_.resize(kMaxObjects);
  proposals_.clear();
  proposals_.reserve(kMaxObjects * kProposalsPerRegion);
  if (regions.empty()) return;
  road_ = EstimateRoad(observations);
  const std::span<HullSearch> searches = std::span(searches_).first(regions.size());
  context.region.Run(regions.size(), [&](int i, int /*thread*/) {
    searches[i].cost_model.Initialize(observations, regions[i], i);
    searches[i].pixel_count = regions[i].pixel_count;
    searches[i].rank = i;
  });
  RunHullSearches(searches, observations.camera, road_, extra_shapes, seed, context);

  const DispletKernels& kernels = GetDispletKernels(context.simd_target);
  GridBuffer hull_disparities;
  for (const HullSearch& search : searches) {
    for (const Hypothesis& hypothesis : search.GetResults()) {
      const ShapeTransform transform = hypothesis.ComputeTransform(road_);
      kernels.rasterize_hull(*hypothesis.shape, transform, observations.camera, search.cost_model.grid,
                             hull_disparities);
      proposals_.push_back({search.rank, hypothesis, transform, search.cost_model.ComputeMetrics(hull_disparities)});
    }
  }
}

}  // namespace stereobp::displets
