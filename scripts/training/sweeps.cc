// Min-sum message passing along the scanlines of a cost volume, and its gradient, for training. sweeps.py loads this
// library.
//
// A volume has the layout [outer_count][length][inner_count][kLabelCount], and a scanline runs along `length`. So
// inner_count is 1 for horizontal scanlines and the image width for vertical ones. Penalties have the layout
// [outer_count][length][inner_count][2]: the step and jump penalties of the edge from a pixel to the next one.
#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace {

constexpr int kLabelCount = 32;

// The sender's label that minimizes a message entry, recorded for the backward pass. A jump is encoded as kJump plus
// the sender's best label.
enum Source : uint8_t { kSameLabel, kPreviousLabel, kNextLabel, kJump };

// One scanline in one direction.
struct Scanline {
  ptrdiff_t first;  // The index of its first pixel.
  ptrdiff_t stride;
  int length;
  uint8_t* sources;

  [[nodiscard]] ptrdiff_t GetPixelIndex(int i) const { return first + i * stride; }
  [[nodiscard]] ptrdiff_t GetIncomingEdgeIndex(int i) const { return std::min(GetPixelIndex(i), GetPixelIndex(i - 1)); }
};

template <class Visitor>
void ForEachScanline(int outer_count, int length, int inner_count, uint8_t* sources, const Visitor& visit) {
  const ptrdiff_t volume_size = ptrdiff_t{kLabelCount} * outer_count * length * inner_count;
  for (int line = 0; line < outer_count * inner_count; ++line) {
    const ptrdiff_t first = ptrdiff_t{line / inner_count} * length * inner_count + line % inner_count;
    visit(Scanline{first, inner_count, length, sources});
    visit(Scanline{first + ptrdiff_t{length - 1} * inner_count, -inner_count, length, sources + volume_size});
  }
}

}  // namespace

// Adds each pixel's incoming messages from both directions to `messages`. Writes the Source of every message entry to
// `sources`, which has the size of two volumes.
extern "C" void ComputeMessages(int outer_count, int length, int inner_count, uint8_t* sources,
                                const float* __restrict costs, const float* __restrict penalties,
                                float* __restrict messages) {
  ForEachScanline(outer_count, length, inner_count, sources, [=](const Scanline line) {
    float sums[kLabelCount + 2];
    sums[0] = sums[kLabelCount + 1] = 1e9;
    std::copy_n(costs + line.first * kLabelCount, kLabelCount, sums + 1);
    for (int i = 1; i < line.length; ++i) {
      float min_sum = sums[1];
      for (int label = 0; label < kLabelCount; ++label) min_sum = sums[label + 1] < min_sum ? sums[label + 1] : min_sum;
      int best_label = 0;
      for (int label = 0; label < kLabelCount; ++label)
        best_label = std::max(best_label, sums[label + 1] == min_sum ? label : 0);
      const float step_penalty = penalties[2 * line.GetIncomingEdgeIndex(i)];
      const float jump_cost = min_sum + penalties[2 * line.GetIncomingEdgeIndex(i) + 1];
      const ptrdiff_t offset = line.GetPixelIndex(i) * kLabelCount;
      float incoming[kLabelCount];
      int label_sources[kLabelCount];
      for (int label = 0; label < kLabelCount; ++label) {
        const float previous = sums[label];
        const float same = sums[label + 1];
        const float next = sums[label + 2];
        const float step_cost = (previous < next ? previous : next) + step_penalty;
        const float local_cost = step_cost < same ? step_cost : same;
        label_sources[label] = jump_cost < local_cost ? kJump + best_label
                               : step_cost < same     ? (previous < next ? kPreviousLabel : kNextLabel)
                                                      : kSameLabel;
        incoming[label] = (jump_cost < local_cost ? jump_cost : local_cost) - min_sum;
      }
      std::copy_n(label_sources, kLabelCount, line.sources + offset);
      for (int label = 0; label < kLabelCount; ++label) {
        messages[offset + label] += incoming[label];
        sums[label + 1] = costs[offset + label] + incoming[label];
      }
    }
  });
}

// Backpropagates `message_gradients` and adds the result to `cost_gradients` and `penalty_gradients`. `sources` is the
// output of ComputeMessages. `message_gradients` must sum to 0 over the labels of each pixel.
extern "C" void ComputeGradients(int outer_count, int length, int inner_count, uint8_t* sources,
                                 const float* __restrict message_gradients, float* __restrict cost_gradients,
                                 float* __restrict penalty_gradients) {
  ForEachScanline(outer_count, length, inner_count, sources, [=](const Scanline line) {
    float sum_gradients[kLabelCount] = {};
    for (int i = line.length - 1; i > 0; --i) {
      const ptrdiff_t offset = line.GetPixelIndex(i) * kLabelCount;
      float previous_gradients[kLabelCount + 1] = {};
      float next_gradients[kLabelCount + 1] = {};
      float step_gradient = 0;
      float jump_gradient = 0;
      int max_source = 0;
      for (int label = 0; label < kLabelCount; ++label) {
        const float gradient = sum_gradients[label] + message_gradients[offset + label];
        const int source = line.sources[offset + label];
        sum_gradients[label] = source == kSameLabel ? gradient : 0;
        previous_gradients[label] = source == kPreviousLabel ? gradient : 0;
        next_gradients[label + 1] = source == kNextLabel ? gradient : 0;
        step_gradient += previous_gradients[label] + next_gradients[label + 1];
        jump_gradient += source >= kJump ? gradient : 0;
        max_source = std::max(max_source, source);
      }
      for (int label = 0; label < kLabelCount; ++label) {
        sum_gradients[label] +=
            previous_gradients[label + 1] + next_gradients[label] + (label == max_source - kJump ? jump_gradient : 0);
        cost_gradients[line.GetPixelIndex(i - 1) * kLabelCount + label] += sum_gradients[label];
      }
      penalty_gradients[2 * line.GetIncomingEdgeIndex(i)] += step_gradient;
      penalty_gradients[2 * line.GetIncomingEdgeIndex(i) + 1] += jump_gradient;
    }
  });
}
