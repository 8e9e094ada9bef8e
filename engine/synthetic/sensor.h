// Converts rendered intensities to the pixels that a camera would deliver.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/synthetic/random.h"

namespace stereobp::synthetic {

// The defaults are an ideal camera.
struct Sensor {
  double gain = 1;
  double offset = 0;
  double vignetting = 0;  // The fraction of the gain that is lost from the left edge to the right edge.
  double blur = 0;        // The weight of each neighbor in a separable 3x3 kernel, at most 1/3.
  std::array<double, 2> row_offsets = {};  // The rectification error at the left and right edges, below 1 pixel.
  double noise_stddev = 0;
  double shot_noise_stddev = 0;  // The additional noise at white, which grows as the root of the intensity.
  double noise_blur = 0;         // As `blur`. Demosaicing and rectification correlate the noise.
};

// The two cameras of a rig, which are similar but not identical.
std::array<Sensor, 2> DrawRandomSensors(Random& random);

// `intensities` has `width` values per row.
std::vector<uint8_t> CaptureImage(const Sensor& sensor, std::vector<float> intensities, int width, Random& random);

}  // namespace stereobp::synthetic
