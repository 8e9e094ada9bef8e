// The appearance of a surface: procedural texture, paint, repeated patterns and reflections.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/synthetic/random.h"

namespace stereobp::synthetic {

enum class Pattern : uint8_t { kNone, kStripes, kChecks, kGrout };

// Intensities are in 8-bit levels, and lengths in pixels of the left view. Every term is zero by default.
struct Material {
  double brightness = 0;
  double contrast = 0;                                                 // Of the noise texture.
  std::array<float, 4> octave_weights = {0.36F, 0.34F, 0.30F, 0.30F};  // From the finest octave.
  double texture_origin = 0;
  std::array<double, 4> texture_from_image = {1, 0, 0, 1};  // A 2x2 matrix in row-major order.
  double shading = 0;                                       // The amplitude of smooth illumination changes.
  double patch_contrast = 0;                                // Patches have sharp edges, like paint or shadows.
  double patch_size = 1;
  Pattern pattern = Pattern::kNone;
  double pattern_contrast = 0;
  double pattern_period = 1;
  double pattern_sharpness = 1;  // 1 is a sinusoid.
  double reflection_contrast = 0;
  double reflection_size = 1;
  double reflection_offset = 0;  // The surface's disparity minus that of the reflected image.
};

// Value noise that is defined at subpixel coordinates and shared by all materials of a scene.
class Texture {
 public:
  explicit Texture(Random& random);

  // Returns the intensity of the point that the left view sees at (x, y), relative to the surface's origin.
  [[nodiscard]] double ComputeIntensity(const Material& material, double x, double y, bool is_right_view) const;

 private:
  // Returns a value from -1 to 1 that varies over a distance of about 1.
  [[nodiscard]] float SampleNoise(double u, double v) const;

  std::vector<float> grid_;
};

}  // namespace stereobp::synthetic
