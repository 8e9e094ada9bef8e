// The learned matching cost: a small Siamese network that maps the 9x9 window around a pixel to a 64-bit descriptor.
// Descriptors are compared by Hamming distance, like census descriptors.
//
// The input is a soft census: the 24 differences from the center of a 5x5 window, compressed by ComputeSoftSign. The
// grayscale image is extended by replicating its border; the convolutions use no padding. They have the kernel sizes 1,
// 3, 3 and 1, and the weight file chooses the hidden channel counts. A descriptor bit is set if the sum of its output
// in the last layer is positive.
#pragma once

#include <array>

#include "engine/core/pixel_arithmetic.h"
#include "engine/networks/network.h"

namespace stereobp::networks {

inline constexpr int kInputChannelCount = 24;
inline constexpr int kDescriptorBits = 64;
inline constexpr int kConvolutionRadius = 2;  // The sum of the layers' kernel radii.

// Returns the offset {dx, dy} of the pixel that input channel `channel` compares with the center. Channels are in
// row-major order and skip the center.
constexpr std::array<int, 2> GetInputOffset(int channel) {
  const int window_index = channel < kInputChannelCount / 2 ? channel : channel + 1;
  return {window_index % 5 - kCensusRadius, window_index / 5 - kCensusRadius};
}

// Maps the difference of two 16-bit intensities to [1, 127], with 64 for equal ones. The function is piecewise linear:
// steep for small differences, and saturated from a quarter of the intensity range.
constexpr int ComputeSoftSign(int intensity, int center_intensity) {
  const int difference = (intensity >> 3) - (center_intensity >> 3);
  const int sum = 32 * Clamp(difference, -92, 92) + 8 * Clamp(difference, -384, 384) + Clamp(difference, -2048, 2048);
  return ((sum + 64) >> 7) + 64;
}

// As ReadNetwork, and throws InvalidArgument if the network does not have the shape of a descriptor network.
Network ReadDescriptorNetwork(std::span<const uint8_t> file);

// Returns the network whose weight file is embedded in the library.
const Network& GetDescriptorNetwork();

// The most channels of the input or of a hidden layer.
int GetMaxDescriptorChannelCount();

}  // namespace stereobp::networks
