#include "stereobp/synthetic.h"

#include <array>
#include <utility>

#include "engine/core/text.h"
#include "engine/synthetic/layouts.h"
#include "engine/synthetic/sensor.h"

namespace stereobp {
namespace {

using synthetic::ProjectedRow;
using synthetic::RowSegment;
using synthetic::Texture;

// If `antialiases` is set, a pixel that contains the edge of a surface is the mean of several samples.
void RenderRow(const ProjectedRow& row, const Texture& texture, int view, int y, bool antialiases,
               std::span<float> intensities) {
  constexpr int kEdgeSampleCount = 6;
  const auto sample = [&](double x) {
    const RowSegment& segment = row.FindNearestSegment(view, x);
    const double left_x = view == 0 ? x : x + segment.GetDisparity(x);
    return texture.ComputeIntensity(segment.surface->material, left_x - segment.surface->center_x, y, view == 1);
  };
  const synthetic::Surface* surface = row.FindNearestSegment(view, -0.5).surface;
  for (int x = 0; std::cmp_less(x, intensities.size()); ++x) {
    const synthetic::Surface* const previous_surface = surface;
    if (antialiases) surface = row.FindNearestSegment(view, x + 0.5).surface;
    const int sample_count = surface == previous_surface ? 1 : kEdgeSampleCount;
    double sum = 0;
    for (int i = 0; i < sample_count; ++i) sum += sample(x - 0.5 + (i + 0.5) / sample_count);
    intensities[x] = static_cast<float>(sum / sample_count);
  }
}

void WriteGroundTruthRow(const ProjectedRow& row, int y, SyntheticScene& scene) {
  for (int x = 0; x < scene.width; ++x) {
    const size_t index = static_cast<size_t>(y) * scene.width + x;
    const RowSegment& segment = row.FindNearestSegment(0, x);
    const double right_x = x - segment.GetDisparity(x);
    const bool is_in_bounds = right_x >= 0 && right_x <= scene.width - 1;
    scene.disparity[index] = static_cast<float>(segment.GetDisparity(x));
    scene.visible[index] = is_in_bounds && row.FindNearestSegment(1, right_x).surface == segment.surface ? 255 : 0;
  }
}

}  // namespace

SyntheticScene RenderSyntheticScene(const SyntheticOptions& options) {
  CheckRange("synthetic scene width", options.width, 1, kMaxImageSide);
  CheckRange("synthetic scene height", options.height, 1, kMaxImageSide);
  CheckRange("synthetic scene range.min", options.range.min, -kMaxDisparities, kMaxDisparities - 1);
  CheckRange("synthetic scene range.count", options.range.count, 1, kMaxDisparities);
  CheckRange("synthetic scene noise_stddev", options.noise_stddev, 0, 255);

  synthetic::Random random(options.seed);
  const Texture texture(random);
  const std::vector<synthetic::Surface> surfaces =
      options.randomize ? GenerateRandomLayout(options, random) : GenerateStandardLayout(options, random);
  std::array sensors = options.randomize ? DrawRandomSensors(random) : std::array<synthetic::Sensor, 2>{};
  for (synthetic::Sensor& sensor : sensors) sensor.noise_stddev += options.noise_stddev;

  const size_t pixel_count = static_cast<size_t>(options.width) * options.height;
  SyntheticScene scene = {.width = options.width,
                          .height = options.height,
                          .left = {},
                          .right = {},
                          .disparity = std::vector<float>(pixel_count),
                          .visible = std::vector<uint8_t>(pixel_count)};
  std::array intensities = {std::vector<float>(pixel_count), std::vector<float>(pixel_count)};
  ProjectedRow row(options.width);
  for (int y = 0; y < options.height; ++y) {
    row.Project(surfaces, y);
    for (const int view : {0, 1}) {
      RenderRow(row, texture, view, y, options.randomize,
                std::span(intensities[view]).subspan(static_cast<size_t>(y) * options.width, options.width));
    }
    WriteGroundTruthRow(row, y, scene);
  }
  synthetic::Random noise_random(random.DrawBits() + static_cast<uint32_t>(options.frame));
  scene.left = CaptureImage(sensors[0], std::move(intensities[0]), options.width, noise_random);
  scene.right = CaptureImage(sensors[1], std::move(intensities[1]), options.width, noise_random);
  return scene;
}

}  // namespace stereobp
