// A network layer over whole images, and the learned descriptor.
#include "engine/networks/descriptor.h"
#include "tests/support/reference/reference.h"

namespace stereobp::reference {

Channels Convolve(const networks::Network& network, int layer_index, const Channels& inputs, bool returns_signs) {
  const networks::Layer& layer = network.layers[layer_index];
  const int side = layer.kernel_size;
  Channels outputs(layer.output_count, IntImage(inputs[0].width - side + 1, inputs[0].height - side + 1));
  for (int output = 0; output < layer.output_count; ++output) {
    IntImage& sums = outputs[output];
    const auto* weight = reinterpret_cast<const int8_t*>(&network.words[layer.GetWeightIndex(output)]);
    for (int tap = 0; tap < side * side; ++tap) {
      for (const IntImage& input : inputs) {
        const int factor = *weight++;  // NOLINT(bugprone-signed-char-misuse)
        for (int y = 0; y < sums.height; ++y) {
          const int* const row = &input.values[(y + tap / side) * input.width + tap % side];
          int* const row_sums = &sums(0, y);
          for (int x = 0, width = sums.width; x < width; ++x) row_sums[x] += factor * row[x];
        }
      }
    }
    for (int& sum : sums.values) {
      sum += network.words[layer.GetBiasIndex(output)];
      sum = returns_signs ? static_cast<int>(sum > 0)
                          : networks::ComputeActivation(sum, network.words[layer.GetShiftIndex(output)]);
    }
  }
  return outputs;
}

std::vector<uint64_t> ComputeDescriptors(const IntImage& gray) {
  constexpr int kBorder = networks::kConvolutionRadius;
  Channels channels(networks::kInputChannelCount, IntImage(gray.width + 2 * kBorder, gray.height + 2 * kBorder));
  for (int channel = 0; channel < networks::kInputChannelCount; ++channel) {
    const auto [dx, dy] = networks::GetInputOffset(channel);
    for (int y = -kBorder; y < gray.height + kBorder; ++y) {
      for (int x = -kBorder; x < gray.width + kBorder; ++x) {
        channels[channel](x + kBorder, y + kBorder) = networks::ComputeSoftSign(gray(x + dx, y + dy), gray(x, y));
      }
    }
  }
  for (int layer = 0; layer < 4; ++layer)
    channels = Convolve(networks::GetDescriptorNetwork(), layer, channels, layer == 3);
  std::vector<uint64_t> descriptors(gray.values.size());
  for (const IntImage& bit : channels) {
    for (size_t i = 0; i < descriptors.size(); ++i) descriptors[i] = 2 * descriptors[i] + bit.values[i];
  }
  return descriptors;
}

}  // namespace stereobp::reference
