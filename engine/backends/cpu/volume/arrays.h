// The memory layout of the CPU back end's cost-volume solver.
//
// A pixel's costs, and each of its messages, are an array of label_pitch 16-bit values, so a vector holds consecutive
// labels of one pixel. Pixels are in row-major order without row padding.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/core/arena.h"
#include "engine/core/simd.h"
#include "engine/plan/volume_plan.h"

namespace stereobp::cpu {

// Costs that are not stored are computed for this many pixels at a time.
inline constexpr int kCostBatchSize = 32;

// Whether all iterations of a level run as one wavefront per tile; see schedules-inl.h. Level 0 then stores neither
// costs nor messages. With more than 16 iterations, the overlap of adjacent tiles would cost more than it saves.
constexpr bool RunsAsWavefront(const VolumePlan& plan) {
  return plan.schedule == Schedule::kCheckerboard && !plan.IsSolvedOnHost() && !plan.tracks_energy &&
         plan.iteration_count >= 2 && plan.iteration_count <= 16;
}

// The narrowest target whose vectors hold `label_count` labels, but at most `max_target`.
constexpr SimdTarget SelectVolumeTarget(int label_count, SimdTarget max_target) {
  if (label_count <= 8) return SimdTarget::kBaseline;
  return label_count <= 16 ? std::min(SimdTarget::kAvx2, max_target) : max_target;
}

struct VolumeArrays {
  VolumeArrays() = default;
  VolumeArrays(BumpAllocator& allocator, const VolumePlan& plan, SimdTarget max_target, int thread_count);

  [[nodiscard]] uint16_t* GetScratch(int thread) const { return scratch + thread * scratch_pitch; }

  ptrdiff_t label_pitch = 0;  // The label count, rounded up to whole vectors.

  // Index 0 has gray values or, for the census cost, gradients. Index 1 has the census transform, or is null. The right
  // view's rows are mirrored and extended, so that the corresponding pixel of column x and label i is at index
  // width - 1 - x + i.
  std::array<uint16_t*, 2> left_features = {};
  std::array<uint16_t*, 2> right_features = {};
  ptrdiff_t feature_pitch = 0;

  // Indexed by level. At level 0, both are null unless the solver needs the whole volume at once.
  std::array<uint16_t*, kMaxVolumeLevels> costs = {};
  std::array<uint16_t*, kMaxVolumeLevels> messages = {};  // Four outgoing messages per pixel.
  uint16_t* alternate_messages = nullptr;                 // The second buffer of the synchronous schedule.
  uint16_t* zero_message = nullptr;                       // Substitutes for the message of a missing neighbor.

  int tile_width = 0;  // The maximum width of a wavefront's tile.
  uint16_t* scratch = nullptr;
  ptrdiff_t scratch_pitch = 0;  // Elements per thread.
};

}  // namespace stereobp::cpu
