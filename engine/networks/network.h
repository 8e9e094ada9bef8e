// Quantized convolutional networks: their weights, and the integer arithmetic that every back end implements
// identically. descriptor.h and refinement/architecture.h define the two networks.
//
// Inputs and activations are integers from 0 to 127 and weights are signed bytes, so one CPU or GPU instruction
// accumulates four products. Back ends therefore store a quad, which is four consecutive channels, in one 32-bit word.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/core/scalar_arithmetic.h"

namespace stereobp::networks {

inline constexpr int kMaxActivation = 127;
// Back ends compute this many outputs together, so it divides every layer's output count.
inline constexpr int kOutputGroupSize = 8;
inline constexpr int kMaxKernelSize = 3;
inline constexpr int kMaxChannelCount = 128;
inline constexpr int kMaxTermCount =
    kMaxKernelSize * kMaxKernelSize * kMaxChannelCount / 4;  // See Layer::GetTermCount.

// A convolution layer with a square kernel. The Get...Index methods return indices into Network::words.
struct Layer {
  int kernel_size = 1;
  int input_count = 0;   // Input channels.
  int output_count = 0;  // Output channels.
  int first_word_index = 0;

  // The number of words in one output's weights, which are ordered by row, column and input channel.
  [[nodiscard]] constexpr int GetTermCount() const { return kernel_size * kernel_size * input_count / 4; }
  [[nodiscard]] constexpr int GetBiasIndex(int output) const { return first_word_index + output; }
  // The right shift that rescales an output's sum, from 0 to 15.
  [[nodiscard]] constexpr int GetShiftIndex(int output) const { return first_word_index + output_count + output; }
  [[nodiscard]] constexpr int GetWeightIndex(int output) const {
    return first_word_index + 2 * output_count + output * GetTermCount();
  }
};

struct Network {
  std::vector<int32_t> words;  // The contents of the weight file.
  std::vector<Layer> layers;
};

// A ReLU that is clipped at kMaxActivation.
constexpr int ComputeActivation(int sum, int shift) { return Clamp(sum >> shift, 0, kMaxActivation); }

// Parses a weight file; docs/learning.md specifies the format. Throws InvalidArgument if it is malformed.
Network ReadNetwork(std::span<const uint8_t> file);

// Throws InvalidArgument unless the network has layers with exactly these kernel sizes and channel counts.
void ValidateShape(const Network& network, std::span<const Layer> expected_layers);

}  // namespace stereobp::networks
