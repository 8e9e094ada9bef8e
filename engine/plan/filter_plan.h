// The preprocessing of both grayscale views, in order: brightness compensation, row alignment, blur and edge filter.
#pragma once

#include <array>
#include <cstdint>

#include "stereobp/params.h"

namespace stereobp {

inline constexpr int kMaxBlurRadius = 16;
inline constexpr int kBlurBits = 15;

struct FilterPlan {
  bool compensate_brightness = false;
  int alignment_search_px = 0;  // The horizontal search radius of row alignment. 0: no row alignment.
  // The blur is a vertical pass followed by a horizontal pass, each rounded to 16 bits.
  int blur_radius = 0;  // 0: no blur.
  // Indexed by distance from the center. The symmetric kernel sums to 2^kBlurBits.
  std::array<uint16_t, kMaxBlurRadius + 1> blur_weights = {};
  EdgeFilter edge_filter = EdgeFilter::kNone;
  double canny_low = 0;  // Both Canny thresholds are in 8-bit gray levels.
  double canny_high = 0;
  double phase_threshold = 0;

  [[nodiscard]] constexpr bool HasCompensation() const { return compensate_brightness || alignment_search_px > 0; }
  [[nodiscard]] constexpr bool HasEdgeFilter() const { return edge_filter != EdgeFilter::kNone; }
  [[nodiscard]] constexpr bool HasHostEdgeFilter() const {
    return HasEdgeFilter() && edge_filter != EdgeFilter::kSobel;
  }
  [[nodiscard]] constexpr bool UsesHost() const { return HasCompensation() || HasHostEdgeFilter(); }

  bool operator==(const FilterPlan&) const = default;
};

FilterPlan PlanFilters(const Params& params, int max_abs_disparity = 0);

}  // namespace stereobp
