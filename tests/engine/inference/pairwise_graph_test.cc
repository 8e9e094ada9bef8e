// Tests TRW-S on general graphs against precomputed values and exhaustive search.
#include "engine/inference/pairwise_graph.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>

#include "tests/engine/inference/exhaustive_search.h"

namespace stereobp::test {
namespace {

using inference::PairwiseGraph;

constexpr int kRandomNodeCount = 7;

// Builds a chain of nodes with 1 to 6 labels each, plus `extra_edge_count` random edges. Returns the minimum energy.
double BuildRandomGraph(uint32_t seed, int extra_edge_count, PairwiseGraph& graph) {
  std::mt19937 random(seed);
  const auto fill_costs = [&](std::span<float> costs) {
    for (float& cost : costs) cost = static_cast<float>(random() % 41) - 10;
  };
  graph.Clear();
  std::vector<int> label_counts(kRandomNodeCount);
  for (int& label_count : label_counts) {
    label_count = 1 + random() % 6;
    fill_costs(graph.GetNodeCosts(graph.AddNode(label_count)));
  }
  constexpr int kChainEdgeCount = kRandomNodeCount - 1;
  for (int i = 0; i < kChainEdgeCount + extra_edge_count; ++i) {
    const int a = i < kChainEdgeCount ? i : random() % kRandomNodeCount;
    const int b = i < kChainEdgeCount ? i + 1 : (a + 1 + random() % (kRandomNodeCount - 1)) % kRandomNodeCount;
    fill_costs(graph.GetEdgeCosts(random() % 2 == 0 ? graph.AddEdge(a, b) : graph.AddEdge(b, a)));
  }
  double min_energy = 1e30;
  ForEachLabeling(label_counts,
                  [&](const auto& labeling) { min_energy = std::min(min_energy, graph.ComputeEnergy(labeling)); });
  return min_energy;
}

TEST(PairwiseGraph, FindsMinimumOfTwoNodeGraph) {
  PairwiseGraph graph;
  std::ranges::copy(std::array{0, 3}, graph.GetNodeCosts(graph.AddNode(2)).begin());
  std::ranges::copy(std::array{1, 0, 2}, graph.GetNodeCosts(graph.AddNode(3)).begin());
  // The energies are 10, 8 and 9 if the first node has label 0, and 8, 9 and 5 if it has label 1.
  std::ranges::copy(std::array{9, 8, 7, 4, 6, 0}, graph.GetEdgeCosts(graph.AddEdge(0, 1)).begin());
  const PairwiseGraph::Result result = graph.Solve(10);
  EXPECT_THAT(std::vector(graph.labels().begin(), graph.labels().end()), testing::ElementsAre(1, 2));
  EXPECT_EQ(result.energy, 5);
  EXPECT_EQ(result.lower_bound, 5);
  EXPECT_EQ(result.iteration_count, 1);
}

// Three binary nodes whose edges each cost 1 for equal labels. Every labeling violates an edge, but each chain alone
// has a zero-cost labeling.
TEST(PairwiseGraph, HasDualityGapOnFrustratedCycle) {
  PairwiseGraph graph;
  for (int i = 0; i < 3; ++i) graph.AddNode(2);
  for (int i = 0; i < 3; ++i) {
    std::ranges::copy(std::array{1, 0, 0, 1}, graph.GetEdgeCosts(graph.AddEdge(i, (i + 1) % 3)).begin());
  }
  const PairwiseGraph::Result result = graph.Solve(100);
  EXPECT_EQ(result.energy, 1);
  EXPECT_EQ(result.lower_bound, 0);
  EXPECT_EQ(result.iteration_count, 2);
}

TEST(PairwiseGraph, IsExactOnChainsInOneIteration) {
  PairwiseGraph graph;
  for (uint32_t seed = 1; seed <= 50; ++seed) {
    SCOPED_TRACE(seed);
    const double min_energy = BuildRandomGraph(seed, 0, graph);
    const PairwiseGraph::Result result = graph.Solve(1);
    EXPECT_EQ(result.energy, min_energy);
    EXPECT_EQ(result.lower_bound, min_energy);
    EXPECT_EQ(graph.ComputeEnergy(graph.labels()), min_energy);
  }
}

TEST(PairwiseGraph, LowerBoundIsMonotonicAndAtMostMinimumEnergy) {
  constexpr double kRoundingTolerance = 1e-3;
  PairwiseGraph graph;
  int optimal_count = 0;
  for (uint32_t seed = 1; seed <= 100; ++seed) {
    SCOPED_TRACE(seed);
    const double min_energy = BuildRandomGraph(seed, 1 + seed % 6, graph);
    PairwiseGraph::Result previous = graph.Solve(0);
    EXPECT_EQ(previous.energy, graph.ComputeEnergy(std::vector(kRandomNodeCount, 0)));
    for (int iteration_count = 1; iteration_count <= 12; ++iteration_count) {
      const PairwiseGraph::Result result = graph.Solve(iteration_count, /*tolerance=*/-1);
      EXPECT_GE(result.lower_bound, previous.lower_bound - kRoundingTolerance);
      EXPECT_LE(result.lower_bound, min_energy + kRoundingTolerance);
      EXPECT_LE(result.energy, previous.energy);
      EXPECT_EQ(result.energy, graph.ComputeEnergy(graph.labels()));
      previous = result;
    }
    optimal_count += previous.energy == min_energy ? 1 : 0;
  }
  EXPECT_GE(optimal_count, 85);
}

}  // namespace
}  // namespace stereobp::test
