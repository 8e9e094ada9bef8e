#include "engine/backends/cpu/convolution.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <random>
#include <span>

namespace stereobp::cpu {
namespace {

// Each trial uses the input that maximizes or minimizes one output's sum.
TEST(PackedConvolution, SixteenBitSumsDoNotOverflowForAnyWeights) {
  std::mt19937 random(1);
  for (const int max_weight : {3, 40, 128}) {
    const networks::Layer layer{.kernel_size = 3, .input_count = 8, .output_count = 4};
    std::vector<int32_t> words(layer.GetWeightIndex(layer.output_count));
    const auto get_weights = [&](int output) {
      return std::span(reinterpret_cast<int8_t*>(&words[layer.GetWeightIndex(output)]), 4 * layer.GetTermCount());
    };
    for (int output = 0; output < layer.output_count; ++output) {
      for (int8_t& weight : get_weights(output)) {
        weight = static_cast<int8_t>(static_cast<int>(random() % (2 * max_weight)) - max_weight);
      }
    }
    const PackedConvolution<4> convolution(words, layer, 0, /*uses_16_bit_sums=*/true);
    EXPECT_EQ(convolution.batches.size() == 1, max_weight == 3);
    for (int trial = 0; trial < 8; ++trial) {
      const int output = trial / 2;
      const bool maximizes = trial % 2 == 0;
      const auto get_product = [&](int weight) {
        return (weight > 0) == maximizes ? networks::kMaxActivation * weight : 0;
      };
      int expected = 0;
      for (const int8_t weight : get_weights(output)) {
        expected += get_product(weight);
      }
      int sum = convolution.biases[output];
      for (auto term = convolution.terms.begin(); const auto& batch : convolution.batches) {
        auto partial_sums = std::bit_cast<std::array<int16_t, 2>>(batch.initial_sums[output]);
        for (int i = 0; i < batch.term_count; ++i) {
          const auto weights = std::bit_cast<std::array<int8_t, 4>>(term++->weights[output]);
          for (int channel = 0; channel < 4; ++channel) partial_sums[channel / 2] += get_product(weights[channel]);
        }
        sum += partial_sums[0] + partial_sums[1];
      }
      EXPECT_EQ(sum, expected) << "max_weight " << max_weight << ", trial " << trial;
    }
  }
}

}  // namespace
}  // namespace stereobp::cpu
