// Selects each pixel's disparity from five candidates: the solver's value, and the planes of the four nearest nodes.
//
// A candidate's score estimates the log-odds that it is within a pixel of the true disparity. The highest score wins,
// and gives the confidence. A pixel is unreliable if that score is negative, or if it failed one of the solver's tests.
// Every intermediate value fits 16 bits, and the casts let the compiler vectorize with those.
#pragma once

#include "engine/networks/refinement/plane_filter.h"

namespace stereobp::refinement {

inline constexpr int kScoreScale = 512;  // The score of the log-odds 1.

// The channels of kScoreControls, each the factor of one term of a score. The first quad scores the node's plane, and
// the second scores the solver's values at the node's pixels.
struct PlaneCandidate {
  int16_t value;  // At the node's center.
  int16_t slope_x;
  int16_t slope_y;
  int16_t intensity;  // The node's mean.
  int16_t bias;
  int16_t contrast_factor;
  int16_t agreement_factor;
  int16_t distance_factor;
};

struct SolverControls {
  int16_t bias;
  int16_t margin_factor;
  int16_t agreement_factor;
  int16_t reliability_factor;
};

constexpr int16_t Narrow(int value) { return static_cast<int16_t>(value); }
constexpr int16_t NarrowMin(int16_t a, int16_t b) { return a < b ? a : b; }
constexpr int16_t NarrowMax(int16_t a, int16_t b) { return a < b ? b : a; }
constexpr int16_t NarrowDistance(int16_t a, int16_t b) {
  const int16_t difference = Narrow(a - b);
  return difference < 0 ? Narrow(-difference) : difference;
}

constexpr int16_t GetScoreBias(int32_t controls) { return Narrow((GetChannel(controls, 0) - 80) * (kScoreScale / 8)); }

constexpr PlaneCandidate MakePlaneCandidate(int32_t plane, int32_t means, int32_t controls) {
  return {Narrow(GetPlaneValue(plane)),    Narrow(GetSlopeX(plane)),
          Narrow(GetSlopeY(plane)),        Narrow((GetIntensitySum(means) + 8) >> 4),
          GetScoreBias(controls),          Narrow(GetChannel(controls, 1)),
          Narrow(GetChannel(controls, 2)), Narrow(GetChannel(controls, 3))};
}

constexpr SolverControls MakeSolverControls(int32_t controls) {
  return {GetScoreBias(controls), Narrow(GetChannel(controls, 1)), Narrow(GetChannel(controls, 2)),
          Narrow(GetChannel(controls, 3))};
}

// Along one axis, a pixel's two nearest nodes are this one and the next. Outside the grid, the border node substitutes,
// with the offset of the missing node.
constexpr int GetFirstNode(int coordinate) { return (coordinate - kNodeSide / 2) >> 2; }
// Twice the pixel's coordinate relative to the center of its first (0) or second (1) node: odd, from -7 to 7.
constexpr int16_t GetDoubledOffset(int coordinate, int node) {
  return Narrow(2 * ((coordinate + kNodeSide / 2) & (kNodeSide - 1)) + 1 - 2 * kNodeSide * node);
}

struct SelectionRule {
  int max_value = 0;       // The cell value of the last label.
  int value_mask = 0;      // Clears the fraction if the output has integer disparities.
  int min_confidence = 0;  // Params::min_confidence.
};

constexpr SelectionRule MakeSelectionRule(const FramePlan& plan) {
  const LevelPlan& level = plan.levels[0];
  return {GetMaxValue(level), level.subpixel ? -1 : -kDisparityScale, plan.validation.min_refined_confidence};
}

// The state of the selection at one pixel. Call ConsiderPlane for the four nodes in row-major order, then Finish.
class Selection {
 public:
  struct Result {
    uint16_t cell;
    uint8_t margin;  // As ComputeConfidence expects: 16 times the log-odds.
  };

  constexpr Selection(uint16_t cell, uint16_t gray)
      : cell_(cell), solver_value_(Narrow(cell & kValueMask)), intensity_(Narrow(gray >> 8)) {}

  constexpr void ConsiderPlane(const PlaneCandidate& plane, int16_t doubled_dx, int16_t doubled_dy) {
    const int16_t value =
        Narrow(plane.value + (Narrow(plane.slope_x * doubled_dx + plane.slope_y * doubled_dy + 4) >> 3));
    const int16_t agreement = NarrowMax(Narrow(2 * kDisparityScale - NarrowDistance(value, solver_value_)), 0);
    const int16_t contrast = NarrowMin(NarrowDistance(intensity_, plane.intensity), 32);
    const int16_t distance = Narrow(NarrowDistance(doubled_dx, 0) + NarrowDistance(doubled_dy, 0));
    const int16_t score = Narrow(plane.bias + plane.agreement_factor * agreement - plane.contrast_factor * contrast -
                                 plane.distance_factor * distance);
    max_agreement_ = NarrowMax(max_agreement_, agreement);
    best_value_ = score > best_score_ ? value : best_value_;
    best_score_ = NarrowMax(score, best_score_);
  }

  // `controls` belong to the node that contains the pixel.
  [[nodiscard]] constexpr Result Finish(const SolverControls& controls, uint8_t margin, SelectionRule rule) const {
    const bool was_reliable = Narrow(cell_) >= 0;
    const int16_t solver_score =
        Narrow(controls.bias + controls.margin_factor * NarrowMin(margin, 32) +
               controls.agreement_factor * max_agreement_ + (was_reliable ? 16 * controls.reliability_factor : 0));
    const int16_t score = NarrowMax(solver_score, best_score_);
    const int16_t value = solver_score >= best_score_ ? solver_value_ : best_value_;
    const int16_t rounding = Narrow(~rule.value_mask & kDisparityScale / 2);
    const int16_t rounded =
        Narrow((NarrowMin(NarrowMax(value, 0), Narrow(rule.max_value)) + rounding) & rule.value_mask);
    const int16_t new_margin = NarrowMin(NarrowMax(Narrow(score >> 5), 0), 127);
    // The bitwise operators avoid branches.
    const bool is_reliable = static_cast<int>(was_reliable) & static_cast<int>(score >= 0) &
                             static_cast<int>(new_margin >= Narrow(rule.min_confidence / 2));
    return {static_cast<uint16_t>(is_reliable ? rounded : rounded | kUnreliable), static_cast<uint8_t>(new_margin)};
  }

 private:
  uint16_t cell_;
  int16_t solver_value_;
  int16_t intensity_;
  int16_t max_agreement_ = 0;
  int16_t best_score_ = INT16_MIN;
  int16_t best_value_ = 0;
};

}  // namespace stereobp::refinement
