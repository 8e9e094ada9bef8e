#include "engine/networks/refinement/architecture.h"

#include "refinement_weights.h"

namespace stereobp::refinement {
namespace {

constexpr auto kLayerShapes = [] {
  std::array<networks::Layer, GetLayerIndex(kTensorCount)> shapes;
  for (int tensor = kEncoded0; tensor < kTensorCount; ++tensor) {
    const TensorSpec& spec = kTensors[tensor];
    networks::Layer& shape = shapes[GetLayerIndex(tensor)];
    shape = {.kernel_size = spec.kernel_size, .output_count = spec.channel_count};
    for (const Tensor source : spec.sources) {
      if (source == kNoTensor) continue;
      shape.input_count += kTensors[source].channel_count * (kTensors[source].scale < spec.scale ? 4 : 1);
    }
  }
  return shapes;
}();

}  // namespace

const networks::Network& GetRefinementNetwork() {
  static const networks::Network network = [] {
    networks::Network result = networks::ReadNetwork(kRefinementWeights);
    ValidateShape(result, kLayerShapes);
    return result;
  }();
  return network;
}

}  // namespace stereobp::refinement
