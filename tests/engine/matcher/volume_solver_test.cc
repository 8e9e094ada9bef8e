// Checks the filters and the cost-volume solvers against their formulas, exhaustive search and ground truth. These
// tests detect errors that the reference back end shares with the other back ends.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/matcher/backend_matcher.h"
#include "stereobp/errors.h"
#include "stereobp/synthetic.h"

namespace stereobp {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// A kMono16 pair of random noise, a matcher for it, and the energy's formulas in floating point.
class NoisePair {
 public:
  NoisePair(int width, int height, uint32_t seed) : width_(width), height_(height), disparity_(width * height) {
    std::mt19937 random(seed);
    // Bit 15 is set, so the engine does not shift the values.
    for (auto& view : views_)
      std::generate_n(std::back_inserter(view), width * height, [&] { return 0x8000 + random() % 0x3000; });
  }

  // In 8-bit gray levels, with a fractional part.
  [[nodiscard]] double GetGray(int view, int x, int y) const {
    return views_[view][std::clamp(y, 0, height_ - 1) * width_ + std::clamp(x, 0, width_ - 1)] / 256.0;
  }
  [[nodiscard]] StereoPair GetPair() const {
    return {{views_[0].data(), width_, height_, 0, PixelFormat::kMono16},
            {views_[1].data(), width_, height_, 0, PixelFormat::kMono16},
            16};
  }
  MutableImageView GetDisparityView() { return {disparity_.data(), width_, height_, 0, PixelFormat::kFloat32}; }

  MatchSummary Match(const Params& params) { return matcher_.Match(GetPair(), params, {GetDisparityView()}); }
  [[nodiscard]] std::vector<int> GetLabels() const { return {disparity_.begin(), disparity_.end()}; }

  // Returns the Snapshot values of `stage` at level 0.
  std::vector<uint16_t> RunAndGetSnapshot(Stage stage, const Params& params) {
    Trace trace;
    IterationLog iteration_log;
    matcher_.backend().Run(MakePlan(params), GetPair(), {GetDisparityView()}, {.trace = &trace}, iteration_log);
    return std::ranges::find(trace, Step{stage, 0}, &Snapshot::step)->values;
  }
  [[nodiscard]] FramePlan MakePlan(const Params& params) const {
    return PlanFrame(width_, height_, params, {0, params.num_disparities.value_or(1)});
  }

  // The data cost as published, without integer rounding.
  [[nodiscard]] double ComputeCost(const Params& params, int x, int y, int label) const {
    const double difference = std::min(std::abs(GetGray(0, x, y) - GetGray(1, x - label, y)), params.data_cap);
    if (params.data_cost == DataCost::kPotential)
      return -params.data_weight * std::log(std::pow(1 - difference / 255, 2));
    return params.data_weight *
           (params.data_cost == DataCost::kSquaredDifference ? difference * difference : difference);
  }

  [[nodiscard]] double ComputeEnergy(const Params& params, const std::vector<int>& labels) const {
    const auto get_penalty = [&](int a, int b) {
      if (params.smoothness == SmoothnessModel::kPotts) return a == b ? 0 : params.smoothness_weight;
      const double distance =
          std::pow(std::abs(a - b), params.smoothness == SmoothnessModel::kTruncatedQuadratic ? 2 : 1);
      return std::min(params.smoothness_weight * distance, params.smoothness_cap);
    };
    double energy = 0;
    for (int i = 0; i < width_ * height_; ++i) {
      energy += ComputeCost(params, i % width_, i / width_, labels[i]);
      if (i % width_ > 0) energy += get_penalty(labels[i], labels[i - 1]);
      if (i >= width_) energy += get_penalty(labels[i], labels[i - width_]);
    }
    return energy;
  }

  // Enumerates all labelings.
  [[nodiscard]] double FindMinEnergy(const Params& params) const {
    double min_energy = std::numeric_limits<double>::max();
    for (std::vector<int> labels(disparity_.size());;) {
      min_energy = std::min(min_energy, ComputeEnergy(params, labels));
      auto digit = labels.begin();
      while (digit != labels.end() && ++*digit == params.num_disparities) *digit++ = 0;
      if (digit == labels.end()) return min_energy;
    }
  }

 private:
  int width_;
  int height_;
  std::array<std::vector<uint16_t>, 2> views_;
  std::vector<float> disparity_;
  BackendMatcher matcher_{cpu::MakeBackend(1, SelectSimdTarget())};
};

// Parameters for single-level belief propagation without filters. `seed` selects the schedule and the smoothness model.
Params MakeVolumeParams(uint32_t seed, int label_count) {
  using enum SmoothnessModel;
  Params params = PresetParams("classic");
  params.num_disparities = label_count;
  params.blur_sigma_px = 0;
  params.levels = 1;
  params.iterations = 14;
  params.schedule = std::array{Schedule::kSweeps, Schedule::kCheckerboard, Schedule::kSynchronous}[seed % 3];
  params.smoothness = std::array{kPotts, kTruncatedLinear, kTruncatedQuadratic}[seed / 3 % 3];
  params.data_weight = 1;
  params.data_cap = 64;
  params.smoothness_weight = 3.1;
  params.smoothness_cap = 13.7;
  return params;
}

// The rounding error of an energy with up to 21 terms, each quantized to 1/128.
constexpr double kEnergyTolerance = 0.1;

TEST(VolumeSolver, EveryScheduleMinimizesChainEnergy) {
  for (uint32_t seed = 0; seed < 36; ++seed) {
    NoisePair noise(6, 1, seed);
    const Params params = MakeVolumeParams(seed, 5);
    noise.Match(params);
    EXPECT_NEAR(noise.ComputeEnergy(params, noise.GetLabels()), noise.FindMinEnergy(params), kEnergyTolerance) << seed;
  }
}

// On a graph with cycles, belief propagation does not guarantee the global minimum.
TEST(VolumeSolver, ReachesGlobalMinimumOnMost3x3Grids) {
  constexpr int kGridCount = 45;
  int optimal_count = 0;
  for (uint32_t seed = 0; seed < kGridCount; ++seed) {
    NoisePair noise(3, 3, seed);
    Params params = MakeVolumeParams(seed, 3);
    params.report_iterations = true;
    const MatchSummary summary = noise.Match(params);
    const double energy = noise.ComputeEnergy(params, noise.GetLabels());
    ASSERT_EQ(summary.iterations.size(), params.iterations);
    EXPECT_NEAR(summary.iterations.back().energy, energy, kEnergyTolerance) << seed;
    optimal_count += energy < noise.FindMinEnergy(params) + kEnergyTolerance ? 1 : 0;
  }
  EXPECT_GE(optimal_count, kGridCount * 9 / 10);
}

TEST(VolumeSolver, DataCostsMatchFormulas) {
  NoisePair noise(40, 3, 1);
  for (const DataCost cost : {DataCost::kAbsoluteDifference, DataCost::kSquaredDifference, DataCost::kPotential}) {
    for (const double cap : {2.5, 30.0, 100.0}) {
      Params params = MakeVolumeParams(0, 9);
      params.data_cost = cost;
      params.data_cap = cap;
      params.smoothness_weight = 0;
      const double scale = noise.MakePlan(params).volume.scale;
      const std::vector<uint16_t> costs = noise.RunAndGetSnapshot(Stage::kCosts, params);
      for (int i = 0; i < 40 * 3 * 9; ++i) {
        // The tolerance is in integer cost units, in which the maximum cost is 8191.
        ASSERT_NEAR(costs[i], scale * noise.ComputeCost(params, i / 9 % 40, i / 9 / 40, i % 9), 3) << cap;
      }
    }
  }
}

TEST(VolumeSolver, BlurAndSobelMatchFormulas) {
  NoisePair noise(20, 20, 2);
  Params blur_params;
  blur_params.blur_sigma_px = 1.3;
  Params sobel_params;
  sobel_params.edge_filter = EdgeFilter::kSobel;
  const std::vector<uint16_t> blurred = noise.RunAndGetSnapshot(Stage::kBlur, blur_params);
  const std::vector<uint16_t> sobel = noise.RunAndGetSnapshot(Stage::kEdges, sobel_params);
  for (int i = 0; i < 2 * 20 * 20; ++i) {
    const auto get_gray = [&](int dx, int dy) { return noise.GetGray(i / 400, i % 20 + dx, i / 20 % 20 + dy); };
    double sum = 0;
    for (int dy = -8; dy <= 8; ++dy) {
      for (int dx = -8; dx <= 8; ++dx) sum += get_gray(dx, dy) * std::exp(-(dx * dx + dy * dy) / (2 * 1.3 * 1.3));
    }
    EXPECT_NEAR(blurred[i] / 256.0, sum / (2 * std::numbers::pi * 1.3 * 1.3), 0.01);
    const double gradient_x = get_gray(1, -1) + 2 * get_gray(1, 0) + get_gray(1, 1) - get_gray(-1, -1) -
                              2 * get_gray(-1, 0) - get_gray(-1, 1);
    const double gradient_y = get_gray(-1, 1) + 2 * get_gray(0, 1) + get_gray(1, 1) - get_gray(-1, -1) -
                              2 * get_gray(0, -1) - get_gray(1, -1);
    EXPECT_NEAR(sobel[i] / 256.0, (std::abs(gradient_x) + std::abs(gradient_y)) / 2, 0.02);
  }
}

TEST(VolumeSolver, ZeroIterationsMinimizeDataCost) {
  NoisePair noise(30, 4, 3);
  Params params = MakeVolumeParams(1, 12);
  params.iterations = 0;
  params.levels = 4;
  noise.Match(params);
  for (int i = 0; i < 30 * 4; ++i) {
    for (int label = 0; label < 12; ++label) {
      EXPECT_LE(noise.ComputeCost(params, i % 30, i / 30, noise.GetLabels()[i]),
                noise.ComputeCost(params, i % 30, i / 30, label) + 0.01);
    }
  }
}

TEST(VolumeSolver, EarlyStoppingEqualsFixedIterationCount) {
  for (uint32_t seed = 0; seed < 3; ++seed) {
    NoisePair noise(40, 30, seed);
    Params params = MakeVolumeParams(seed, 8);
    params.iterations = 200;
    params.convergence_percent = 0.5;
    EXPECT_TRUE(noise.Match(params).iterations.empty());
    const std::vector<int> converged_labels = noise.GetLabels();
    params.report_iterations = true;
    const std::vector<IterationReport> reports = noise.Match(params).iterations;
    ASSERT_THAT(reports.size(), testing::AllOf(testing::Gt(1), testing::Lt(50)));
    EXPECT_TRUE(std::ranges::is_sorted(reports, {}, &IterationReport::elapsed_ms));
    params = MakeVolumeParams(seed, 8);
    params.iterations = static_cast<int>(reports.size());
    noise.Match(params);
    EXPECT_EQ(noise.GetLabels(), converged_labels);
  }
}

TEST(VolumeSolver, PresetsMatchGroundTruthAtAnyBitDepthWithinMemoryEstimate) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 200, .height = 120, .range = {0, 24}});
  std::array<std::vector<uint16_t>, 2> mono16_views;
  for (const uint8_t gray : scene.left) mono16_views[0].push_back(gray << 4);
  for (const uint8_t gray : scene.right) mono16_views[1].push_back(gray << 4);
  for (const char* preset : {"classic", "night"}) {
    Params params = PresetParams(preset);
    params.fill_holes = true;
    const auto matcher = MakeCpuMatcher(2);
    const auto match_pair = [&](const StereoPair& pair) {
      std::vector<float> disparity(scene.left.size());
      matcher->Match(pair, params, {{disparity.data(), 200, 120, 0, PixelFormat::kFloat32}});
      EXPECT_LE(matcher->MemoryHeld().host_bytes, matcher->MemoryNeeded(pair, params).host_bytes);
      return disparity;
    };
    const std::vector<float> disparities = match_pair(scene.Pair());
    EXPECT_EQ(match_pair({{mono16_views[0].data(), 200, 120, 0, PixelFormat::kMono16},
                          {mono16_views[1].data(), 200, 120, 0, PixelFormat::kMono16}}),
              disparities);
    int error_count = 0;
    for (size_t i = 0; i < disparities.size(); ++i) {
      ASSERT_EQ(disparities[i], std::round(disparities[i]));
      error_count += scene.visible[i] != 0 && std::abs(disparities[i] - scene.disparity[i]) > 1 ? 1 : 0;
    }
    EXPECT_LT(error_count, disparities.size() / 10) << preset;
  }
}

TEST(VolumeSolver, RejectsOversizedCostVolume) {
  Params params = PresetParams("classic");
  params.num_disparities = 512;
  const ImageView large_view{nullptr, 4000, 3000};
  EXPECT_THAT([&] { return MakeCpuMatcher(1)->MemoryNeeded({large_view, large_view}, params); },
              ThrowsMessage<InvalidArgument>(HasSubstr("params.num_disparities is 512, but must be at most 64")));
}

}  // namespace
}  // namespace stereobp
