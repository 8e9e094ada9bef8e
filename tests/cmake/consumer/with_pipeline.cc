// Usage: with_pipeline CALIBRATION LEFT.png RIGHT.png. Prints the median depth in meters.
#include <stereobp/calibration_files.h>
#include <stereobp/pipeline.h>

#include <algorithm>
#include <cmath>
#include <print>
#include <ranges>

#include "read_file.h"

int main(int /*argc*/, char** argv) {
  const std::string left = ReadFile(argv[2]);
  const std::string right = ReadFile(argv[3]);
  const stereobp::FrameRequest request{
      .left = stereobp::InputImage{.data = left, .format = stereobp::InputFormat::kPng},
      .right = stereobp::InputImage{.data = right, .format = stereobp::InputFormat::kPng},
      .calibration = stereobp::ReadCalibrationFiles({argv[1]}).calibration,
      .outputs = {.depth_m = true}};
  const stereobp::Image depth_m =
      *stereobp::ProcessFrame(request, stereobp::PresetParams("balanced"), *stereobp::MakeCpuMatcher()).depth_m;
  auto known = std::span(depth_m.Row<float>(0), depth_m.size().pixel_count()) |
               std::views::filter([](float value) { return !std::isnan(value); }) | std::ranges::to<std::vector>();
  std::ranges::sort(known);
  std::println("{}", known[known.size() / 2]);
}
