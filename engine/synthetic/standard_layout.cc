#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "engine/synthetic/layouts.h"

namespace stereobp::synthetic {

std::vector<Surface> GenerateStandardLayout(const SyntheticOptions& options, Random& random) {
  constexpr int kObjectCount = 7;
  constexpr double kMaxSlope = 0.12;
  const double width = options.width;
  const double height = options.height;
  const double disparity_span = options.range.count - 1;
  const double horizon_y = 0.45 * height;
  // A ground_position is 0 at the horizon and 1 at the bottom edge of the image.
  const auto get_ground_row = [&](double ground_position) {
    return horizon_y + ground_position * (height - horizon_y);
  };
  const auto get_ground_disparity = [&](double ground_position) {
    return options.range.min + disparity_span * (0.12 + 0.78 * ground_position);
  };

  std::vector<Surface> surfaces = {
      {.center_x = width / 2,
       .center_disparity = get_ground_disparity(0),
       .slope_x = std::min(kMaxSlope, 0.06 * disparity_span / width),
       .material = {.brightness = 170, .contrast = 60}},
      {.center_y = horizon_y,
       .center_disparity = get_ground_disparity(0),
       .slope_y = (get_ground_disparity(1) - get_ground_disparity(0)) / (height - horizon_y),
       .material = {.brightness = 100, .contrast = 70}},
  };
  // Objects with similar depths get distant columns.
  std::array<int, kObjectCount> column_slots = {3, 0, 5, 2, 6, 1, 4};
  std::ranges::rotate(column_slots, column_slots.begin() + static_cast<ptrdiff_t>(random.DrawBits() % kObjectCount));
  for (int i = 0; i < kObjectCount; ++i) {
    const double ground_position = 0.15 + 0.75 * (i + random.DrawUniform(0, 0.8)) / kObjectCount;
    const double oscillation = std::sin(random.DrawUniform(0, 2 * std::numbers::pi) + 0.06 * options.frame);
    Surface object = {.silhouette = static_cast<Silhouette>(i % 3)};
    object.half_width = width * random.DrawUniform(0.05, 0.09);
    object.half_height = height * random.DrawUniform(0.14, 0.26);
    object.center_x = width * ((column_slots[i] + 1.0) / (kObjectCount + 1) + 0.06 * ground_position * oscillation);
    object.center_y = get_ground_row(ground_position) - 0.95 * object.half_height;
    object.center_disparity = get_ground_disparity(ground_position);
    if (i % 2 == 1) {
      object.slope_x = std::min(kMaxSlope, 0.06 * disparity_span / object.half_width) * (i % 4 == 1 ? 1 : -1);
      object.slope_y = 0.03 * disparity_span / object.half_height;
    }
    object.material.brightness = i % 2 == 0 ? random.DrawUniform(60, 90) : random.DrawUniform(135, 195);
    object.material.contrast = random.DrawUniform(45, 65);
    surfaces.push_back(object);
  }
  // The offset keeps every texture coordinate of both views non-negative.
  for (Surface& surface : surfaces) surface.material.texture_origin = 2 * kMaxImageSide + random.DrawUniform(0, 4096);
  return surfaces;
}

}  // namespace stereobp::synthetic
