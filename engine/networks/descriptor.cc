#include "engine/networks/descriptor.h"

#include <algorithm>

#include "descriptor_weights.h"

namespace stereobp::networks {

Network ReadDescriptorNetwork(std::span<const uint8_t> file) {
  Network network = ReadNetwork(file);
  const auto get_count = [&](size_t index) {
    return network.layers[std::min(index, network.layers.size() - 1)].output_count;
  };
  ValidateShape(network, std::array{Layer{1, kInputChannelCount, get_count(0)}, Layer{3, get_count(0), get_count(1)},
                                    Layer{3, get_count(1), get_count(2)}, Layer{1, get_count(2), kDescriptorBits}});
  return network;
}

const Network& GetDescriptorNetwork() {
  static const Network network = ReadDescriptorNetwork(kDescriptorWeights);
  return network;
}

int GetMaxDescriptorChannelCount() {
  return std::ranges::max(GetDescriptorNetwork().layers, {}, &Layer::input_count).input_count;
}

}  // namespace stereobp::networks
