// Tests sum-product against exact marginals and against a direct implementation of the message updates.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tests/engine/inference/grid_problem.h"

namespace stereobp::test {
namespace {

TEST(SumProduct, ComputesExactMarginalsOnChainsWithEverySchedule) {
  constexpr int kLength = 4;
  constexpr int kLabelCount = 9;
  for (uint32_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    GridProblem problem(Inference::kSumProduct, seed % 2 == 0 ? kLength : 1, seed % 2 == 0 ? 1 : kLength, kLabelCount,
                        seed);
    problem.plan.schedule = static_cast<Schedule>(2 + seed % 3);
    problem.plan.host_level_count = 1 + seed / 10;
    Distributions marginals(kLength, std::vector<double>(kLabelCount));
    ForEachLabeling(std::vector(kLength, kLabelCount), [&](const std::vector<int>& labeling) {
      const double weight = std::exp(-problem.ComputeEnergy(labeling) / problem.plan.temperature);
      for (int pixel = 0; pixel < kLength; ++pixel) marginals[pixel][labeling[pixel]] += weight;
    });
    const GridResult result = problem.Solve(problem.plan.schedule == Schedule::kSweeps ? 1 : kLength);
    ExpectMarginals(result, marginals, 0.003);
    EXPECT_EQ(result.reports.back().energy, problem.ComputeEnergy(result.labels));
  }
}

TEST(SumProduct, MatchesReferenceMessagesOnLoopyGrid) {
  constexpr int kLabelCount = 10;
  constexpr int kIterationCount = 3;
  for (uint32_t seed = 0; seed < 5; ++seed) {
    SCOPED_TRACE(seed);
    GridProblem problem(Inference::kSumProduct, 4, 3, kLabelCount, seed);
    problem.plan.schedule = Schedule::kSynchronous;
    const auto compute_potential = [&](int cost) {
      return std::exp(-cost / static_cast<double>(problem.plan.temperature));
    };
    std::map<std::pair<int, int>, std::vector<double>> messages;  // Keyed by {sender, receiver}.
    problem.ForEachEdge([&](int a, int b) { messages[{a, b}] = messages[{b, a}] = std::vector(kLabelCount, 1.0); });
    const auto compute_belief = [&](int pixel, int label) {
      double product = compute_potential(problem.GetCost(pixel, label));
      for (const auto& [edge, message] : messages) product *= edge.second == pixel ? message[label] : 1;
      return product;
    };
    for (int iteration = 0; iteration < kIterationCount; ++iteration) {
      auto next_messages = messages;
      for (auto& [edge, message] : next_messages) {
        const auto [sender, receiver] = edge;
        std::ranges::fill(message, 0);
        for (int i = 0; i < kLabelCount * kLabelCount; ++i) {
          const int sender_label = i / kLabelCount;
          const int receiver_label = i % kLabelCount;
          message[receiver_label] +=
              compute_belief(sender, sender_label) / messages[{receiver, sender}][sender_label] *
              compute_potential(problem.GetPenalty(sender, receiver, sender_label - receiver_label));
        }
      }
      messages = next_messages;
    }
    Distributions beliefs(problem.pixel_count());
    for (int pixel = 0; pixel < problem.pixel_count(); ++pixel) {
      for (int label = 0; label < kLabelCount; ++label) beliefs[pixel].push_back(compute_belief(pixel, label));
    }
    ExpectMarginals(problem.Solve(kIterationCount), beliefs, 0.003);
  }
}

// Only the first pixel of each row has a data term, which favors label 1. Each pyramid level doubles the distance that
// it propagates per iteration.
TEST(SumProduct, PyramidIncreasesPropagationDistance) {
  constexpr uint32_t kPottsSeed = 1;
  GridProblem problem(Inference::kSumProduct, 32, 2, 2, kPottsSeed);
  problem.plan.schedule = Schedule::kSynchronous;
  problem.plan.temperature = 100;
  for (int pixel = 0; pixel < problem.pixel_count(); ++pixel) {
    problem.costs[pixel * problem.label_pitch] = pixel % 32 == 0 ? 1000 : 0;
    problem.costs[pixel * problem.label_pitch + 1] = 0;
  }
  EXPECT_EQ(std::ranges::count(problem.Solve(2).labels, 1), 2 * 3);
  problem.plan.host_level_count = 5;
  EXPECT_GE(std::ranges::count(problem.Solve(2).labels, 1), 2 * 30);
}

}  // namespace
}  // namespace stereobp::test
