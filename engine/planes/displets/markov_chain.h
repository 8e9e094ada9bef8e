// Fits a hull to one vehicle by inverse graphics: a Markov chain samples the shape, size and pose, and scores each
// hypothesis by rasterizing it and comparing it with the observations.
#pragma once

#include <limits>
#include <span>

#include "engine/planes/displets/displet_kernels.h"
#include "engine/planes/displets/region_cost_model.h"
#include "engine/planes/displets/road.h"
#include "engine/planes/random.h"

namespace stereobp::displets {

struct Hypothesis {
  const Shape* shape = nullptr;
  Vector3 origin = {};  // In camera coordinates.
  std::array<float, 3> size_m = {};
  // The orientation relative to the road, in radians.
  float yaw = 0;
  float pitch = 0;
  float roll = 0;
  float energy = std::numeric_limits<float>::infinity();  // The negative log posterior, up to a constant.

  [[nodiscard]] ShapeTransform ComputeTransform(const Road& road) const;
};

class MarkovChain {
 public:
  // The arguments must outlive the chain, and cost_model.points() must not be empty. `extra_shapes` are candidates in
  // addition to BuiltInShapes().
  MarkovChain(const DispletKernels& kernels, const RegionCostModel& cost_model, const PinholeCamera& camera,
              const Road& road, std::span<const Shape> extra_shapes, planes::Random random)
      : kernels_(kernels),
        cost_model_(cost_model),
        camera_(camera),
        road_(road),
        extra_shapes_(extra_shapes),
        random_(random) {}

  // Returns the best of `draw_count` random hypotheses that have approximately `yaw` and touch an observed point.
  Hypothesis DrawInitialHypothesis(float yaw, int draw_count);

  // Runs `step_count` Metropolis steps while the temperature decays from `temperature` to a tenth of it. Returns the
  // hypothesis with the lowest energy.
  Hypothesis RunAnnealing(const Hypothesis& initial, int step_count, float temperature);

 private:
  const Shape* DrawShape();
  Hypothesis PerturbHypothesis(Hypothesis hypothesis);
  float ComputeEnergy(const Hypothesis& hypothesis);

  const DispletKernels& kernels_;
  const RegionCostModel& cost_model_;
  const PinholeCamera& camera_;
  const Road& road_;
  std::span<const Shape> extra_shapes_;
  planes::Random random_;
  alignas(64) GridBuffer hull_disparities_;
};

}  // namespace stereobp::displets
