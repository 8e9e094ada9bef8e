// Synthetic stereo pairs with exact ground truth, for tests, benchmarks and demonstrations.
//
// The standard scene consists of a distant wall, a ground surface that slopes toward the camera, and flat textured
// objects on the ground, some fronto-parallel and some slanted. Each view is rendered from the geometry, so occlusions
// are correct, and the right view contains surfaces that are occluded in the left view.
#pragma once

#include <cstdint>
#include <vector>

#include "stereobp/matcher.h"

namespace stereobp {

struct SyntheticOptions {
  int width = 640;
  int height = 480;
  DisparityRange range = {.min = 0, .count = 64};  // Contains every ground-truth disparity.
  uint32_t seed = 1;                               // Determines the layout and the textures.
  int frame = 0;            // The frame index. Objects move horizontally by at most width / 250 per frame.
  double noise_stddev = 0;  // In 8-bit intensity levels. The noise is independent per pixel, view and frame.
  // Draws a difficult scene for training instead: a room or a street with floating, thin, curved, plain, glossy,
  // saturated and patterned surfaces, seen by cameras with blur, noise, and exposure and row errors. It does not move,
  // and a few of its disparities may be outside `range`.
  bool randomize = false;
};

// Each vector holds width * height values in row-major order, without padding.
struct SyntheticScene {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> left;
  std::vector<uint8_t> right;
  std::vector<float> disparity;  // The ground truth at the center of each pixel of the left view.
  std::vector<uint8_t> visible;  // 255 if the left pixel's scene point is also visible in the right view, else 0.

  // Returns kMono8 views of `left` and `right`.
  [[nodiscard]] StereoPair Pair() const {
    return {.left = {.data = left.data(), .width = width, .height = height},
            .right = {.data = right.data(), .width = width, .height = height}};
  }
};

// Renders a scene deterministically. Throws InvalidArgument if the size, `range` or `noise_stddev` is out of bounds.
SyntheticScene RenderSyntheticScene(const SyntheticOptions& options);

// Returns the rectification maps of a simulated rig with barrel distortion and a small roll. A `severity` of 1 is a
// typical rig. From about 10, the maps have unrealistic downscaling, shear and undefined regions, for stress tests.
RectificationMaps SyntheticMaps(ImageSize raw, ImageSize rectified, double severity = 1);

}  // namespace stereobp
