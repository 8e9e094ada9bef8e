#include "engine/synthetic/sensor.h"

#include <algorithm>
#include <cmath>

namespace stereobp::synthetic {
namespace {

// Applies a 3x3 kernel, separably, that blurs by `blur` and shifts the rows by `row_offsets`; see Sensor.
void FilterImage(std::vector<float>& image, int width, double blur, std::array<double, 2> row_offsets = {}) {
  if (blur == 0 && row_offsets == std::array<double, 2>{}) return;
  const int height = static_cast<int>(image.size()) / width;
  std::vector<float> columns(image.size());
  for (int y = 0; y < height; ++y) {
    const auto get_row = [&](int dy) { return &image[static_cast<size_t>(std::clamp(y + dy, 0, height - 1)) * width]; };
    for (int x = 0; x < width; ++x) {
      const double shift = row_offsets[0] + (row_offsets[1] - row_offsets[0]) * x / width;
      const double above = get_row(-1)[x];
      const double center = get_row(0)[x];
      const double below = get_row(1)[x];
      columns[static_cast<size_t>(y) * width + x] = static_cast<float>(
          center + (blur + shift * shift / 2) * (above + below - 2 * center) + shift / 2 * (below - above));
    }
  }
  for (size_t row_start = 0; row_start < image.size(); row_start += width) {
    const float* const row = &columns[row_start];
    for (int x = 0; x < width; ++x) {
      const float curvature = row[std::max(x - 1, 0)] + row[std::min(x + 1, width - 1)] - 2 * row[x];
      image[row_start + x] = row[x] + static_cast<float>(blur) * curvature;
    }
  }
}

}  // namespace

std::array<Sensor, 2> DrawRandomSensors(Random& random) {
  const Sensor left{.gain = random.DrawBool(0.25) ? random.DrawLogUniform(0.3, 0.8) : random.DrawUniform(0.8, 1.25),
                    .blur = random.DrawUniform(0.02, 0.22),
                    .noise_stddev = random.DrawLogUniform(0.15, 1.6),
                    .shot_noise_stddev = random.DrawLogUniform(0.15, 2),
                    .noise_blur = random.DrawUniform(0, 0.2)};
  Sensor right = left;
  const double mismatch = random.DrawLogUniform(0.1, 1);
  right.gain *= std::exp(random.DrawSymmetric(0.25 * mismatch));
  right.offset = random.DrawSymmetric(6 * mismatch);
  right.vignetting = random.DrawSymmetric(0.15 * mismatch);
  right.blur += random.DrawSymmetric(0.06 * mismatch);
  const double row_error = random.DrawLogUniform(0.05, 0.6);
  right.row_offsets = {random.DrawSymmetric(row_error), random.DrawSymmetric(row_error)};
  return {left, right};
}

std::vector<uint8_t> CaptureImage(const Sensor& sensor, std::vector<float> intensities, int width, Random& random) {
  FilterImage(intensities, width, sensor.blur, sensor.row_offsets);
  std::vector<float> noise(intensities.size());
  if (sensor.noise_stddev > 0) {
    for (float& value : noise) value = static_cast<float>(random.DrawNormal());
    FilterImage(noise, width, sensor.noise_blur);
  }
  std::vector<uint8_t> pixels(intensities.size());
  for (size_t i = 0; i < pixels.size(); ++i) {
    const double gain = sensor.gain * (1 - sensor.vignetting * static_cast<double>(i % width) / width);
    const double intensity = std::max(gain * intensities[i] + sensor.offset, 0.0);
    const double stddev = sensor.noise_stddev + sensor.shot_noise_stddev * std::sqrt(intensity / 255);
    pixels[i] = static_cast<uint8_t>(std::clamp(intensity + stddev * noise[i] + 0.5, 0.0, 255.0));
  }
  return pixels;
}

}  // namespace stereobp::synthetic
