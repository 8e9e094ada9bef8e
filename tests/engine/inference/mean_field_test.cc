// Tests mean field, including its bilateral grid, against direct sums over all pixel pairs.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "tests/engine/inference/grid_problem.h"

namespace stereobp::test {
namespace {

using PairWeights = std::vector<std::vector<double>>;  // Indexed by [pixel][pixel].

// Returns the sum of the plan's normalized kernels for every pixel pair, using exact Gaussians.
PairWeights ComputePairWeights(const GridProblem& problem) {
  const int pixel_count = problem.pixel_count();
  const int width = problem.plan.width;
  PairWeights weights(pixel_count, std::vector<double>(pixel_count));
  for (const CrfKernel& kernel : problem.plan.kernels) {
    const auto evaluate_kernel = [&](int a, int b) {
      const int dy = a / width - b / width;
      const double distance = std::hypot(a % width - b % width, dy) / kernel.sigma_px;
      const double contrast = (problem.guide[a] - problem.guide[b]) / 256.0;
      const double intensity_term = kernel.sigma_gray > 0 ? std::pow(contrast / kernel.sigma_gray, 2) : 0;
      return std::exp(-0.5 * (distance * distance + intensity_term));
    };
    std::vector<double> sums(pixel_count);
    for (int a = 0; a < pixel_count; ++a) {
      for (int b = 0; b < pixel_count; ++b) sums[a] += evaluate_kernel(a, b);
    }
    for (int a = 0; a < pixel_count; ++a) {
      for (int b = 0; b < pixel_count; ++b) {
        weights[a][b] += a == b ? 0 : kernel.weight * evaluate_kernel(a, b) / std::sqrt(sums[a] * sums[b]);
      }
    }
  }
  return weights;
}

// Returns the beliefs after one mean-field update.
Distributions ComputeNextBeliefs(const GridProblem& problem, const PairWeights& weights, const Distributions& beliefs) {
  const int label_count = problem.plan.label_count;
  Distributions next = beliefs;
  for (int a = 0; a < problem.pixel_count(); ++a) {
    for (int label = 0; label < label_count; ++label) {
      double cost = problem.GetCost(a, label);
      for (int b = 0; b < problem.pixel_count(); ++b) {
        for (int other = 0; other < label_count; ++other) {
          cost += weights[a][b] * beliefs[b][other] * problem.plan.penalty.GetPenalty(0, std::abs(label - other));
        }
      }
      next[a][label] = std::exp(-cost / problem.plan.temperature);
    }
    const double sum = std::reduce(next[a].begin(), next[a].end());
    for (double& belief : next[a]) belief /= sum;
  }
  return next;
}

TEST(MeanField, MatchesDirectSumsOverAllPairs) {
  constexpr int kLabelCount = 5;
  for (const uint32_t seed : {0, 1, 3, 4}) {  // Seed 2 selects contrast-sensitive Potts, which is not supported.
    SCOPED_TRACE(seed);
    GridProblem problem(Inference::kMeanField, 13, 10, kLabelCount, seed);
    problem.plan.kernels = {{{2, 1.5}, {4, 4, 6}}};
    const PairWeights weights = ComputePairWeights(problem);
    // With zero beliefs, the first update uses only the data term.
    Distributions beliefs(problem.pixel_count(), std::vector<double>(kLabelCount));
    for (int iteration_count = 0; iteration_count <= 2; ++iteration_count) {
      beliefs = ComputeNextBeliefs(problem, weights, beliefs);
      ExpectMarginals(problem.Solve(iteration_count), beliefs, iteration_count == 0 ? 0.003 : 0.06);
    }

    const GridResult result = problem.Solve(2);
    double data_energy = 0;
    double pairwise_energy = 0;
    for (int a = 0; a < problem.pixel_count(); ++a) {
      data_energy += problem.GetCost(a, result.labels[a]);
      for (int b = 0; b < a; ++b) {
        pairwise_energy +=
            weights[a][b] * problem.plan.penalty.GetPenalty(0, std::abs(result.labels[a] - result.labels[b]));
      }
    }
    EXPECT_NEAR(result.reports.back().energy - data_energy, pairwise_energy, 0.02 * pairwise_energy);
  }
}

}  // namespace
}  // namespace stereobp::test
