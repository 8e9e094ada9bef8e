// The weights of a network layer, repacked in the order in which the CPU kernel reads them.
//
// A processor without a four-byte dot product instruction multiplies bytes into 16-bit sums of two products, and
// widening those sums to 32 bits costs as much as computing them. The weights are therefore grouped into batches whose
// sums fit 16 bits for every possible input, so that the kernel widens only once per batch.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/backends/cpu/workspace.h"

namespace stereobp::cpu {

// The weights of kOutputCount consecutive output channels.
template <int kOutputCount>
struct PackedConvolution {
  // The weights of four input channels at one kernel tap.
  struct Term {
    int input_offset;               // Relative to the output pixel's index in the activations; see convolution-inl.h.
    int32_t weights[kOutputCount];  // Four signed bytes per output.
  };

  // Consecutive terms that are accumulated before widening.
  struct Batch {
    int term_count = 0;
    // For each output, the initial values of its two 16-bit sums. `biases` compensates for them.
    int32_t initial_sums[kOutputCount] = {};
  };

  // Returns one PackedConvolution per kOutputCount outputs of `layer`.
  [[gnu::noinline]] static std::vector<PackedConvolution> PackLayer(std::span<const int32_t> words,
                                                                    const networks::Layer& layer,
                                                                    bool uses_16_bit_sums) {
    std::vector<PackedConvolution> groups;
    for (int first_output = 0; first_output < layer.output_count; first_output += kOutputCount) {
      groups.emplace_back(words, layer, first_output, uses_16_bit_sums);
    }
    return groups;
  }

  // If `uses_16_bit_sums` is false, there is a single batch, whose initial sums are 0.
  PackedConvolution(std::span<const int32_t> words, const networks::Layer& layer, int first_output,
                    bool uses_16_bit_sums) {
    std::copy_n(&words[layer.GetBiasIndex(first_output)], kOutputCount, biases);
    std::copy_n(&words[layer.GetShiftIndex(first_output)], kOutputCount, shifts);
    for (int tap = 0; tap < layer.kernel_size * layer.kernel_size; ++tap) {
      const int dy = tap / layer.kernel_size;
      const int dx = tap % layer.kernel_size;
      for (int quad = 0; quad < layer.input_count / 4; ++quad) {
        Term& term = terms.emplace_back(quad * kNetworkPixelCount + dy * kNetworkSide + dx);
        for (int i = 0; i < kOutputCount; ++i) {
          term.weights[i] = words[layer.GetWeightIndex(first_output + i) + terms.size() - 1];
        }
      }
    }
    if (!uses_16_bit_sums) batches.push_back({.term_count = static_cast<int>(terms.size())});
    for (size_t packed_count = 0; uses_16_bit_sums && packed_count < terms.size();) {
      packed_count += batches.emplace_back(PackBatch(packed_count)).term_count;
    }
  }

  int32_t biases[kOutputCount];
  int32_t shifts[kOutputCount];
  std::vector<Term> terms;
  std::vector<Batch> batches;

 private:
  // The minimum and maximum of a 16-bit sum over all inputs, excluding its initial value.
  struct SumRange {
    int min = 0;
    int max = 0;
  };
  using SumRanges = std::array<SumRange, 2 * kOutputCount>;

  static SumRanges ExtendRanges(SumRanges ranges, const Term& term) {
    const auto weights = std::bit_cast<std::array<int8_t, 4 * kOutputCount>>(term.weights);
    for (int i = 0; i < 4 * kOutputCount; ++i) {
      (weights[i] < 0 ? ranges[i / 2].min : ranges[i / 2].max) += weights[i] * networks::kMaxActivation;
    }
    return ranges;
  }

  // Greedily builds a batch from the terms at or after `first_term`, and moves its terms to that index. A single term
  // always fits, so the batch is never empty.
  Batch PackBatch(size_t first_term) {
    Batch batch;
    SumRanges ranges;
    for (size_t i = first_term; i < terms.size(); ++i) {
      const SumRanges extended = ExtendRanges(ranges, terms[i]);
      if (std::ranges::any_of(extended, [](SumRange range) { return range.max - range.min > UINT16_MAX; })) continue;
      ranges = extended;
      std::swap(terms[first_term + batch.term_count++], terms[i]);
    }
    for (int i = 0; i < kOutputCount; ++i) {
      // Each sum's minimum becomes INT16_MIN.
      const auto get_initial = [&](int half) { return static_cast<int16_t>(INT16_MIN - ranges[2 * i + half].min); };
      batch.initial_sums[i] = std::bit_cast<int32_t>(std::array{get_initial(0), get_initial(1)});
      biases[i] -= get_initial(0) + get_initial(1);
    }
    return batch;
  }
};

}  // namespace stereobp::cpu
