// The banded solver: matching costs, row and column sweeps, and label selection.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "engine/core/pixel_arithmetic.h"
#include "tests/support/reference/reference.h"

namespace stereobp::reference {
namespace {

// One value per pixel and slot.
class SlotVolume {
 public:
  explicit SlotVolume(const LevelPlan& level)
      : width_(level.width),
        slot_count_(level.slot_count),
        values_(static_cast<size_t>(width_) * level.height * slot_count_) {}
  int& operator()(int x, int y, int slot) { return values_[(y * width_ + x) * slot_count_ + slot]; }
  std::vector<int>& values() { return values_; }

 private:
  int width_;
  int slot_count_;
  std::vector<int> values_;
};

int GetLabel(const SolveInputs& inputs, int x, int y, int slot) {
  return inputs.level.IsBanded() ? inputs.bands[y / kTileSide * inputs.level.tile_column_count() + x / kTileSide][slot]
                                 : slot;
}

// Returns the slot that is adjacent to `slot` by an `offset` of -1 or 1, or -1 if there is none.
int GetAdjacentSlot(const LevelPlan& level, int slot, int offset) {
  if (level.IsBanded()) return (slot + offset + level.slot_count) % level.slot_count;
  return slot + offset < level.slot_count ? slot + offset : -1;
}

// The Hamming distance term of the matching cost.
int ComputeHammingCost(const SolveInputs& inputs, int x, int right_x, int y) {
  if (!inputs.level.uses_learned_cost)
    return 2 * std::popcount(static_cast<unsigned>(inputs.left.census(x, y) ^ inputs.right.census(right_x, y)));
  const int row = y * inputs.level.width;
  const uint64_t right = inputs.right.descriptors[row + std::clamp(right_x, 0, inputs.level.width - 1)];
  return std::min(std::popcount(inputs.left.descriptors[row + x] ^ right), kMaxDescriptorCost);
}

SlotVolume ComputeMatchingCosts(const SolveInputs& inputs) {
  SlotVolume costs(inputs.level);
  for (int y = 0; y < inputs.level.height; ++y) {
    for (int x = 0; x < inputs.level.width; ++x) {
      for (int slot = 0; slot < inputs.level.slot_count; ++slot) {
        const int right_x = x - inputs.level.min_disparity - GetLabel(inputs, x, y, slot);
        const int gradient = std::abs(inputs.left.gradient(x, y) - inputs.right.gradient(right_x, y));
        costs(x, y, slot) = ComputeHammingCost(inputs, x, right_x, y) + std::min(gradient, inputs.level.gradient_cap);
        if (inputs.level.prior.near_truncation == 0) continue;
        const int prior_index = (y * inputs.prior_width + x) << inputs.level.prior.shift;
        costs(x, y, slot) += ComputePriorCost(GetLabel(inputs, x, y, slot),
                                              ComputePriorCenter(inputs.prior.disparity[prior_index], inputs.level),
                                              inputs.prior.weight[prior_index], inputs.level.prior);
        costs(x, y, slot) = std::min(costs(x, y, slot), inputs.level.prior.cap);
      }
    }
  }
  return costs;
}

// Computes the message that (x, y) receives from its neighbor (x - dx, y - dy).
void ReceiveMessage(const SolveInputs& inputs, SlotVolume& costs, SlotVolume& messages, int x, int y, int dx, int dy) {
  const LevelPlan& level = inputs.level;
  const int sender_x = x - dx;
  const int sender_y = y - dy;
  if (!inputs.gray.Contains(sender_x, sender_y)) return;
  if (sender_x / kBlockSide != x / kBlockSide || sender_y / kBlockSide != y / kBlockSide) {
    if (!level.IsBanded() || !IsReliable(inputs.coarser_map(sender_x / 2, sender_y / 2))) return;
    const int outside_label = UpsampleLabel(inputs.coarser_map(sender_x / 2, sender_y / 2), level);
    for (int slot = 0; slot < level.slot_count; ++slot) {
      messages(x, y, slot) = ComputeBorderMessage(GetLabel(inputs, x, y, slot), outside_label, level.border_weight);
    }
    return;
  }
  const SmoothnessTables& smoothness = level.smoothness;
  const int edge_class = GetEdgeClass(inputs.gray(x, y) >> 8, inputs.gray(sender_x, sender_y) >> 8);
  // `label_change` is the receiver's label minus the sender's.
  const auto get_step_penalty = [&](int label_change) {
    if (dy == 0) return smoothness.step_in_row[edge_class];
    return label_change == dy ? smoothness.step_nearer_below[edge_class] : smoothness.step_nearer_above[edge_class];
  };
  const auto get_sum = [&](int slot) { return costs(sender_x, sender_y, slot) + messages(sender_x, sender_y, slot); };
  int minimum = get_sum(0);
  for (int slot = 1; slot < level.slot_count; ++slot) minimum = std::min(minimum, get_sum(slot));
  for (int slot = 0; slot < level.slot_count; ++slot) {
    int best = minimum + smoothness.jump[edge_class];
    if (GetLabel(inputs, x, y, slot) == GetLabel(inputs, sender_x, sender_y, slot)) {
      best = std::min(best, get_sum(slot));
      for (const int label_change : {-1, 1}) {
        if (const int sender_slot = GetAdjacentSlot(level, slot, -label_change); sender_slot >= 0)
          best = std::min(best, get_sum(sender_slot) + get_step_penalty(label_change));
      }
    }
    messages(x, y, slot) = best - minimum;
  }
}

// Returns the messages that are sent in the direction (dx, dy).
SlotVolume RunSweep(const SolveInputs& inputs, SlotVolume& costs, int dx, int dy) {
  SlotVolume messages(inputs.level);
  for (int j = 0; j < inputs.level.height; ++j) {
    for (int i = 0; i < inputs.level.width; ++i) {
      ReceiveMessage(inputs, costs, messages, dx < 0 ? inputs.level.width - 1 - i : i,
                     dy < 0 ? inputs.level.height - 1 - j : j, dx, dy);
    }
  }
  return messages;
}

void SelectLabel(const SolveInputs& inputs, const int* beliefs, int x, int y, Solution& solution) {
  const LevelPlan& level = inputs.level;
  const int best_slot = static_cast<int>(std::min_element(beliefs, beliefs + level.slot_count) - beliefs);
  const int best = beliefs[best_slot];
  const int previous_slot = GetAdjacentSlot(level, best_slot, -1);
  const int next_slot = GetAdjacentSlot(level, best_slot, 1);
  int second_best = 255;
  for (int slot = 0; slot < level.slot_count; ++slot) {
    if (slot != best_slot && slot != previous_slot && slot != next_slot)
      second_best = std::min(second_best, beliefs[slot]);
  }
  const int label = GetLabel(inputs, x, y, best_slot);
  int value = label * kDisparityScale;
  if (level.subpixel && label > 0 && label < level.label_count - 1 && beliefs[previous_slot] != beliefs[next_slot]) {
    value += ComputeSubpixelOffset(best, beliefs[previous_slot], beliefs[next_slot], level.subpixel_weight);
  }
  solution.map(x, y) = value | (second_best - best < level.min_margin ? kUnreliable : 0);
  solution.best(x, y) = best;
  solution.margin(x, y) = second_best - best;
}

}  // namespace

Solution SolveBanded(const SolveInputs& inputs) {
  const LevelPlan& level = inputs.level;
  SlotVolume volume = ComputeMatchingCosts(inputs);
  std::vector<int>& sums = volume.values();
  SlotVolume forward = RunSweep(inputs, volume, 1, 0);
  SlotVolume backward = RunSweep(inputs, volume, -1, 0);
  // The data term of the column sweeps includes a quarter of each horizontal message.
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += (forward.values()[i] + backward.values()[i] + 3) / 4;
  forward = RunSweep(inputs, volume, 0, 1);
  backward = RunSweep(inputs, volume, 0, -1);
  for (size_t i = 0; i < sums.size(); ++i)
    sums[i] = std::min(sums[i] + forward.values()[i] + backward.values()[i], 255);

  const IntImage zeros(level.width, level.height);
  Solution solution{zeros, zeros, zeros};
  for (int y = 0; y < level.height; ++y) {
    for (int x = 0; x < level.width; ++x) SelectLabel(inputs, &volume(x, y, 0), x, y, solution);
  }
  return solution;
}

}  // namespace stereobp::reference
