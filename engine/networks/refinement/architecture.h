// The refinement network, which corrects the banded solver's map and estimates its confidence.
//
// It works on a grid with one node per 4x4 pixels, so it costs about 700 multiplications per pixel:
//
//   1. node_features.h summarizes the map, the beliefs and the left view at each node.
//   2. A U-Net, from the grid's size down to an eighth of it, predicts how much each node's disparity can be trusted
//      and which adjacent nodes lie on the same surface.
//   3. plane_filter.h fits a plane at each node to the trusted nodes of its surface, however distant they are.
//   4. Two more layers score the planes and the solver's values, and candidate_selection.h selects one for each pixel.
//
// scripts/training/refinement.py is the same model in floating point.
#pragma once

#include <array>

#include "engine/networks/network.h"

namespace stereobp::refinement {

inline constexpr int kNodeSide = 4;

// A tensor holds the channels of every node at one scale. Scale s has the grid's size divided by 2^s, rounded up.
enum Tensor : int8_t {  // NOLINT(cppcoreguidelines-use-enum-class): the values are indices.
  kNoTensor = -1,
  kNodeFeatures,
  kPlaneFeatures,
  // The layers' outputs, in the order of the weight file.
  kEncoded0,
  kReduced1,
  kEncoded1,
  kReduced2,
  kEncoded2,
  kReduced3,
  kEncoded3,
  kDecoded3,
  kDecoded2,
  kDecoded1,
  kDecoded0,
  kFilterControls,  // The first quad controls the plane filter.
  kScoreHidden,
  kScoreControls,
  kTensorCount,
};

inline constexpr int kMaxSourceCount = 3;

// A layer's input is the concatenation of its sources, resampled to its scale and padded with zeros. A coarser source
// is replicated. A finer source contributes its four nodes that an output node covers, in row-major order.
struct TensorSpec {
  int scale = 0;
  int channel_count = 0;
  int kernel_size = 0;
  std::array<Tensor, kMaxSourceCount> sources = {kNoTensor, kNoTensor, kNoTensor};

  [[nodiscard]] constexpr int GetExtent(int grid_extent) const { return CeilDiv(grid_extent, 1 << scale); }
};

inline constexpr std::array<TensorSpec, kTensorCount> kTensors = {{
    {0, 16},
    {0, 8},
    {0, 16, 3, {kNodeFeatures, kNoTensor, kNoTensor}},
    {1, 24, 1, {kEncoded0, kNoTensor, kNoTensor}},
    {1, 24, 3, {kReduced1, kNoTensor, kNoTensor}},
    {2, 32, 1, {kEncoded1, kNoTensor, kNoTensor}},
    {2, 32, 3, {kReduced2, kNoTensor, kNoTensor}},
    {3, 32, 1, {kEncoded2, kNoTensor, kNoTensor}},
    {3, 32, 3, {kReduced3, kNoTensor, kNoTensor}},
    {3, 32, 3, {kEncoded3, kNoTensor, kNoTensor}},
    {2, 24, 3, {kEncoded2, kDecoded3, kNoTensor}},
    {1, 16, 3, {kEncoded1, kDecoded2, kNoTensor}},
    {0, 16, 1, {kNodeFeatures, kEncoded0, kDecoded1}},
    {0, 16, 3, {kDecoded0, kNoTensor, kNoTensor}},
    {0, 16, 1, {kFilterControls, kPlaneFeatures, kNoTensor}},
    {0, 8, 1, {kScoreHidden, kNoTensor, kNoTensor}},
}};

// The index in Network::layers of the layer that computes `tensor`.
constexpr int GetLayerIndex(int tensor) { return tensor - kEncoded0; }

// Returns channel `index` of a quad.
constexpr int GetChannel(int32_t quad, int index) { return quad >> 8 * index & 0xFF; }

// Each argument is clamped to the range of an activation.
constexpr int32_t MakeQuad(int first, int second, int third, int fourth) {
  const auto clamp_channel = [](int value) { return Clamp(value, 0, networks::kMaxActivation); };
  return clamp_channel(first) | clamp_channel(second) << 8 | clamp_channel(third) << 16 | clamp_channel(fourth) << 24;
}

// Returns the network whose weight file is embedded in the library.
const networks::Network& GetRefinementNetwork();

}  // namespace stereobp::refinement
