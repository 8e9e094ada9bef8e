// Tests TRW-S on the pixel grid against exhaustive search and against PairwiseGraph.
#include <gtest/gtest.h>

#include <algorithm>

#include "engine/inference/pairwise_graph.h"
#include "tests/engine/inference/grid_problem.h"

namespace stereobp::test {
namespace {

TEST(GridTrws, IsExactOnChainsInOneIteration) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    GridProblem problem(Inference::kTrws, seed % 2 == 0 ? 5 : 1, seed % 2 == 0 ? 1 : 5, 6, seed);
    const GridResult result = problem.Solve(1);
    const double min_energy = problem.FindMinEnergy();
    EXPECT_EQ(problem.ComputeEnergy(result.labels), min_energy);
    EXPECT_EQ(result.reports.at(0).lower_bound, min_energy);
  }
}

TEST(GridTrws, LowerBoundIsMonotonicAndAtMostMinimumEnergy) {
  int optimal_count = 0;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    GridProblem problem(Inference::kTrws, 3, 3, 3, seed);
    const GridResult result = problem.Solve(30);
    const double min_energy = problem.FindMinEnergy();
    EXPECT_TRUE(std::ranges::is_sorted(result.reports, {}, &IterationReport::lower_bound));
    EXPECT_LE(result.reports.back().lower_bound, min_energy);
    EXPECT_GE(result.reports.back().lower_bound, 0.99 * min_energy);
    optimal_count += problem.ComputeEnergy(result.labels) == min_energy ? 1 : 0;
  }
  EXPECT_GE(optimal_count, 38);
}

// PairwiseGraph has no distance transform, SIMD lanes or strips. It does not round beliefs down when it divides them,
// so the bounds differ slightly.
TEST(GridTrws, MatchesEquivalentPairwiseGraph) {
  constexpr int kLabelCount = 11;
  inference::PairwiseGraph graph;
  for (uint32_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    GridProblem problem(Inference::kTrws, 13, 14 + 4 * seed, kLabelCount, seed);
    graph.Clear();
    for (int pixel = 0; pixel < problem.pixel_count(); ++pixel) {
      std::copy_n(&problem.costs[pixel * problem.label_pitch], kLabelCount,
                  graph.GetNodeCosts(graph.AddNode(kLabelCount)).begin());
    }
    problem.ForEachEdge([&](int a, int b) {
      const std::span<float> table = graph.GetEdgeCosts(graph.AddEdge(a, b));
      for (int i = 0; i < kLabelCount * kLabelCount; ++i) {
        table[i] = problem.GetPenalty(a, b, i / kLabelCount - i % kLabelCount);
      }
    });
    const GridResult result = problem.Solve(8);
    const double expected_bound = graph.Solve(8, /*tolerance=*/-1).lower_bound;
    EXPECT_NEAR(*result.reports.back().lower_bound, expected_bound, 1e-3 * expected_bound);
    EXPECT_TRUE(std::ranges::is_sorted(result.reports, {}, &IterationReport::lower_bound));
    EXPECT_EQ(result.reports.back().energy, problem.ComputeEnergy(result.labels));
  }
}

}  // namespace
}  // namespace stereobp::test
