// A small random grid problem for the host solvers, with a direct evaluation of its energy.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "engine/inference/solver.h"
#include "tests/engine/inference/exhaustive_search.h"
#include "tests/support/host_context_fixture.h"

namespace stereobp::test {

// Unnormalized probabilities, indexed by [pixel][label].
using Distributions = std::vector<std::vector<double>>;

struct GridResult {
  std::vector<int> labels;  // In units of 1 / kDisparityScale if plan.subpixel is set, otherwise integer labels.
  std::vector<uint8_t> confidence;
  std::vector<IterationReport> reports;
};

// The data costs and the guide image are random, and `seed` also selects the smoothness model. Pixels are indexed in
// raster order. Energies are in the plan's integer cost units.
struct GridProblem {
  GridProblem(Inference inference, int width, int height, int label_count, uint32_t seed)
      : label_pitch(CeilDiv(label_count, 8) * 8),
        costs(static_cast<size_t>(width) * height * label_pitch, kPaddingCost),
        guide(static_cast<size_t>(width) * height) {
    Params params{.schedule = Schedule::kSweeps, .inference = inference, .report_iterations = true};
    params.subpixel = false;
    params.smoothness = static_cast<SmoothnessModel>(1 + seed % 5);
    params.smoothness_weight = 4 + seed % 7;
    params.smoothness_weight_at_edge = 2;
    params.smoothness_cap = 10 + seed % 40;
    params.step_penalty = params.step_penalty_at_edge;
    params.jump_penalty = 25;
    params.temperature = 10;
    plan = PlanVolume(width, height, params, {0, label_count});
    plan.scale = 1;
    std::mt19937 random(seed);
    for (int pixel = 0; pixel < pixel_count(); ++pixel) {
      guide[pixel] = random() % (30 * 256);
      for (int label = 0; label < label_count; ++label) costs[pixel * label_pitch + label] = random() % 8192;
    }
  }

  [[nodiscard]] int pixel_count() const { return plan.width * plan.height; }
  [[nodiscard]] int GetCost(int pixel, int label) const { return costs[pixel * label_pitch + label]; }
  [[nodiscard]] int GetPenalty(int pixel_a, int pixel_b, int label_difference) const {
    return plan.penalty.GetPenalty(GetEdgeClass(guide[pixel_a] >> 8, guide[pixel_b] >> 8), std::abs(label_difference));
  }

  // Calls visit(earlier_pixel, later_pixel) for each pair of neighbors.
  template <class Visit>
  void ForEachEdge(const Visit& visit) const {
    for (int pixel = 0; pixel < pixel_count(); ++pixel) {
      if (pixel % plan.width > 0) visit(pixel - 1, pixel);
      if (pixel >= plan.width) visit(pixel - plan.width, pixel);
    }
  }

  [[nodiscard]] double ComputeEnergy(const std::vector<int>& labels) const {
    double energy = 0;
    for (int pixel = 0; pixel < pixel_count(); ++pixel) energy += GetCost(pixel, labels[pixel]);
    ForEachEdge([&](int a, int b) { energy += GetPenalty(a, b, labels[a] - labels[b]); });
    return energy;
  }

  // Uses exhaustive search.
  [[nodiscard]] double FindMinEnergy() const {
    double min_energy = 1e30;
    ForEachLabeling(std::vector(pixel_count(), plan.label_count),
                    [&](const auto& labeling) { min_energy = std::min(min_energy, ComputeEnergy(labeling)); });
    return min_energy;
  }

  GridResult Solve(int iteration_count, int thread_count = 1, SimdTarget simd_target = SelectSimdTarget()) {
    plan.iteration_count = iteration_count;
    const auto make_view = [&](auto& pixels) { return MakeView(pixels.data(), plan.width, plan.height); };
    std::vector<uint16_t> labels(pixel_count());
    std::vector<uint8_t> confidence(pixel_count());
    IterationLog iteration_log;
    iteration_log.Start(plan);
    const HostContextFixture fixture(inference::ComputeScratchBytes(plan, label_pitch, thread_count), thread_count,
                                     simd_target);
    inference::Solve({plan, costs.data(), label_pitch, make_view(guide)}, {make_view(labels), make_view(confidence)},
                     iteration_log, fixture.context());
    GridResult result{{}, confidence, iteration_log.reports()};
    for (const int label : labels) result.labels.push_back(plan.subpixel ? label : label / kDisparityScale);
    return result;
  }

  VolumePlan plan;
  int label_pitch;
  std::vector<uint16_t> costs;
  std::vector<uint16_t> guide;
};

// Expects that each pixel has the most probable label of `expected` and that its confidence is that label's
// probability, both within `tolerance`.
inline void ExpectMarginals(const GridResult& result, const Distributions& expected, double tolerance) {
  for (size_t pixel = 0; pixel < expected.size(); ++pixel) {
    const double sum = std::reduce(expected[pixel].begin(), expected[pixel].end());
    const double probability = expected[pixel][result.labels[pixel]] / sum;
    EXPECT_NEAR(probability, std::ranges::max(expected[pixel]) / sum, tolerance) << "pixel " << pixel;
    EXPECT_NEAR(result.confidence[pixel] / 255.0, probability, tolerance) << "pixel " << pixel;
  }
}

}  // namespace stereobp::test
