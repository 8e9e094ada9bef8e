// The energy that the cost-volume solvers minimize: a data cost for every pixel and label, plus a smoothness penalty
// for each pair of neighbors. Both are integers: the parameters' values times `scale`, which is chosen to use 16 bits.
#pragma once

#include <array>
#include <cstdint>

#include "engine/core/pixel_arithmetic.h"
#include "stereobp/matcher.h"

namespace stereobp {

// These limits keep a cost plus four messages below kPaddingCost, and kPaddingCost plus five penalties within 16 bits.
inline constexpr int kMaxPenalty = 4095;
inline constexpr int kMaxVolumeCost = 16383;
inline constexpr int kPaddingCost = 0x8000;  // The cost of the padding elements after a pixel's last label.

// The arguments of ComputeVolumeCost in volume_arithmetic-inl.h.
struct CostPlan {
  DataCost kind = DataCost::kCensusGradient;
  int cap = 0;    // The truncation of the difference between two 16-bit gray values or gradients.
  int shift = 0;  // The left shift that moves the highest set bit of `cap` to bit 15.
  int gain = 0;   // In units of 1 / 65536.

  bool operator==(const CostPlan&) const = default;
};

// The penalty for neighbors whose labels differ by s is min(step * s, cap), or min(step * s * s, cap) if `quadratic`.
// For s > radius it is `cap`.
struct PenaltyPlan {
  std::array<uint16_t, kEdgeClassCount> step = {};  // Indexed by the guide's edge class. Coarser levels use class 0.
  std::array<uint16_t, kEdgeClassCount> cap = {};
  int radius = 0;
  bool quadratic = false;
  bool depends_on_contrast = false;  // False if all edge classes have the same penalties.

  [[nodiscard]] constexpr int GetPenalty(int edge_class, int difference) const {
    if (difference > radius) return cap[edge_class];
    return Min(step[edge_class] * difference * (quadratic ? difference : 1), cap[edge_class]);
  }

  // A message is the lower envelope of the penalty functions of all labels. It is computed in passes, whose number
  // depends on `radius` and not on the label count. In each pass, a label may take the value of the label at
  // GetPassDistance, plus GetPassMultiplier times `step`. A linear penalty is a sum of powers of two, and a quadratic
  // penalty is a sum of consecutive odd numbers.
  [[nodiscard]] constexpr int GetPassCount() const {
    if (quadratic) return radius;
    int pass_count = 0;
    while (radius >> pass_count != 0) ++pass_count;
    return pass_count;
  }
  [[nodiscard]] constexpr int GetPassDistance(int pass) const { return quadratic ? 1 : 1 << pass; }
  [[nodiscard]] constexpr int GetPassMultiplier(int pass) const { return quadratic ? 2 * pass + 1 : 1 << pass; }

  bool operator==(const PenaltyPlan&) const = default;
};

// One pairwise kernel of a fully connected CRF.
struct CrfKernel {
  double weight = 0;
  double sigma_px = 1;
  double sigma_gray = 0;  // In 8-bit gray levels. 0: the kernel depends only on position.

  bool operator==(const CrfKernel&) const = default;
};

struct VolumePlan {
  Schedule schedule = Schedule::kBanded;  // kBanded: there is no cost volume.
  Inference inference = Inference::kMinSum;
  int width = 0;
  int height = 0;
  int min_disparity = 0;
  int label_count = 0;
  int level_count = 1;       // The pyramid that the back end builds. Always 1 if IsSolvedOnHost().
  int host_level_count = 1;  // The pyramid that a host solver builds.
  int iteration_count = 0;   // Per level.
  CostPlan cost;
  PenaltyPlan penalty;
  double scale = 1;       // Integer cost units per parameter unit.
  float temperature = 1;  // In integer cost units.
  std::array<CrfKernel, 2> kernels = {};
  int byte_gain = 0;  // In units of 1 / 65536. Scales beliefs to the 8-bit best belief and margin that refinement uses.
  int prior_gain = 0;  // The inverse of byte_gain: integer cost units per unit of prior cost.
  bool subpixel = true;
  int subpixel_weight = 0;           // As in ComputeSubpixelOffset.
  bool tracks_energy = false;        // Whether the energy is evaluated after each iteration at level 0.
  double convergence_tolerance = 0;  // The relative energy change below which iteration stops. 0: never.

  [[nodiscard]] constexpr int GetWidth(int level) const { return CeilDiv(width, 1 << level); }
  [[nodiscard]] constexpr int GetHeight(int level) const { return CeilDiv(height, 1 << level); }
  [[nodiscard]] constexpr bool IsSolvedOnHost() const { return inference != Inference::kMinSum; }
  [[nodiscard]] constexpr int AddPriorCost(int data_cost, int prior_cost) const {
    return Min(data_cost + prior_cost * prior_gain, kMaxVolumeCost);
  }

  bool operator==(const VolumePlan&) const = default;
};

// The weight of ComputeSubpixelOffset for Params::subpixel_gain.
int GetSubpixelWeight(double gain);

// The largest label count for which an image of this size is within kMaxVolumeCells; possibly 0.
int GetMaxVolumeLabels(int width, int height);

// `params` must be valid. Throws InvalidArgument if range.count exceeds GetMaxVolumeLabels.
VolumePlan PlanVolume(int width, int height, const Params& params, DisparityRange range);

}  // namespace stereobp
