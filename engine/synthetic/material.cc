#include "engine/synthetic/material.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace stereobp::synthetic {
namespace {

constexpr unsigned kGridSize = 128;
// Their periods have no small common multiple, so the texture does not repeat within an image.
constexpr std::array kOctaveFrequencies = {0.47, 0.19, 0.071, 0.017};

float Smoothstep(double fraction) { return static_cast<float>(fraction * fraction * (3 - 2 * fraction)); }

// Returns a value from -1 to 1.
double ComputePattern(const Material& material, double u, double v) {
  const auto compute_wave = [&](double coordinate, double offset) {
    const double sine = std::sin(2 * std::numbers::pi * coordinate / material.pattern_period);
    return std::clamp((sine + offset) * material.pattern_sharpness, -1.0, 1.0);
  };
  if (material.pattern == Pattern::kStripes) return compute_wave(u, 0);
  if (material.pattern == Pattern::kChecks) return compute_wave(u, 0) * compute_wave(v, 0);
  return std::min(compute_wave(u, 0.9), compute_wave(v * 1.7, 0.9));
}

}  // namespace

Texture::Texture(Random& random) : grid_(size_t{kGridSize} * kGridSize) {
  for (float& value : grid_) value = static_cast<float>(random.DrawUniform(-1, 1));
}

float Texture::SampleNoise(double u, double v) const {
  u = std::abs(u);
  v = std::abs(v);
  const auto column = static_cast<unsigned>(u);
  const auto row = static_cast<unsigned>(v);
  const float weight_x = Smoothstep(u - column);
  const auto interpolate_row = [&](size_t grid_row) {
    const float* cells = &grid_[grid_row % kGridSize * kGridSize];
    return cells[column % kGridSize] + weight_x * (cells[(column + 1) % kGridSize] - cells[column % kGridSize]);
  };
  const float upper = interpolate_row(row);
  return upper + Smoothstep(v - row) * (interpolate_row(row + 1) - upper);
}

double Texture::ComputeIntensity(const Material& material, double x, double y, bool is_right_view) const {
  const auto& matrix = material.texture_from_image;
  const double u = material.texture_origin + matrix[0] * x + matrix[1] * y;
  const double v = material.texture_origin + matrix[2] * x + matrix[3] * y;
  double intensity = material.brightness;
  if (material.contrast != 0) {
    float noise = 0;
    for (size_t i = 0; i < kOctaveFrequencies.size(); ++i) {
      noise += material.octave_weights[i] * SampleNoise(u * kOctaveFrequencies[i], v * kOctaveFrequencies[i]);
    }
    intensity += material.contrast * noise;
  }
  if (material.shading != 0) intensity += material.shading * SampleNoise(v / 190, u / 190);
  if (material.patch_contrast != 0) {
    // The factor makes an edge about two pixels wide, so that it does not alias.
    const double level = (SampleNoise(v / material.patch_size, u / material.patch_size) - 0.3) * material.patch_size;
    intensity += material.patch_contrast * std::clamp(0.4 * level, 0.0, 1.0);
  }
  if (material.pattern != Pattern::kNone) intensity += material.pattern_contrast * ComputePattern(material, u, v);
  if (material.reflection_contrast != 0) {
    const double reflected_x = material.texture_origin + x - (is_right_view ? material.reflection_offset : 0);
    const double reflected_u = reflected_x / material.reflection_size;
    const double reflected_v = (material.texture_origin + y) / material.reflection_size;
    const double reflection = SampleNoise(reflected_u, reflected_v) + SampleNoise(reflected_v / 3.1, reflected_u / 3.1);
    intensity += material.reflection_contrast * std::clamp(2 * reflection, -1.0, 1.0);
  }
  return intensity;
}

}  // namespace stereobp::synthetic
