#include "engine/matcher/backend_check.h"

#include <algorithm>
#include <array>
#include <format>
#include <random>
#include <vector>

#include "engine/core/scalar_arithmetic.h"
#include "stereobp/errors.h"
#include "stereobp/synthetic.h"

namespace stereobp {
namespace {

// Byte i of a pixel is value >> i. Color channels therefore differ, and 16-bit pixels have unused high bits.
std::vector<uint8_t> ExpandToFormat(const std::vector<uint8_t>& mono8, PixelFormat format) {
  std::vector<uint8_t> bytes;
  for (const uint8_t value : mono8) {
    for (int byte = 0; byte < BytesPerPixel(format); ++byte) bytes.push_back(value >> byte);
  }
  return bytes;
}

// Paints what the synthetic scene lacks: stripes for the periodicity test, a saturated panel for the correlation test,
// and a thin pole for the seed search. The pole is shifted left by `pole_disparity`.
void PaintHazards(int width, int height, int pole_disparity, std::vector<uint8_t>& pixels) {
  constexpr int kStripePeriod = 8;
  constexpr int kPoleWidth = 8;
  const int pole_left = width * 5 / 8 - pole_disparity;
  std::minstd_rand random(width);
  for (int y = 0; y < height; ++y) {
    uint8_t* const row = &pixels[static_cast<size_t>(y) * width];
    if (y < height / 2) {
      for (int x = 0; x < width / 2; ++x) row[x] = 60 + 30 * Distance(x % kStripePeriod, kStripePeriod / 2);
    } else {
      std::fill(row + width * 3 / 4, row + width, 255);
    }
    for (int x = pole_left; x < pole_left + kPoleWidth; ++x) {
      const auto gray = static_cast<uint8_t>(random());
      if (x >= 0 && x < width) row[x] = gray;
    }
  }
}

struct RunResult {
  std::vector<uint8_t> output_bytes;  // All output images, concatenated.
  IterationLog iteration_log = {};
};

RunResult RunBackend(Backend& backend, const FramePlan& plan, const StereoPair& pair, PixelFormat disparity_format,
                     const RunOptions& options) {
  // Per pixel: up to 4 bytes of disparity, 1 of confidence and 2 of grayscale.
  const size_t pixel_count = pair.Size().pixel_count();
  RunResult result{std::vector<uint8_t>(pixel_count * 7)};
  const auto make_view = [&](int offset_per_pixel, PixelFormat format) {
    return MutableImageView{&result.output_bytes[offset_per_pixel * pixel_count], pair.Size().width, pair.Size().height,
                            0, format};
  };
  RunOutputs outputs{.disparity = make_view(0, disparity_format), .confidence = make_view(4, PixelFormat::kMono8)};
  if (pair.rectification) outputs.grayscale = {make_view(5, PixelFormat::kMono8), make_view(6, PixelFormat::kMono8)};
  backend.Run(plan, pair, outputs, options, result.iteration_log);
  return result;
}

Params MakeBandedParams(int min_disparity, int num_disparities, int band_labels, int coarse_band_labels) {
  return {.min_disparity = min_disparity,
          .num_disparities = num_disparities,
          .band_labels = band_labels,
          .coarse_band_labels = coarse_band_labels,
          .speckle_area_px = 40};
}

// Based on the `night` preset, which also runs the blur and Sobel kernels.
Params MakeVolumeParams(Schedule schedule, int num_disparities, DataCost data_cost, int iteration_count) {
  Params params = PresetParams("night");
  params.schedule = schedule;
  params.num_disparities = num_disparities;
  params.min_disparity = -num_disparities / 2;
  params.data_cost = data_cost;
  params.levels = 2;
  params.min_confidence = 9;
  params.iterations = iteration_count;
  params.report_iterations = iteration_count == 1;
  return params;
}

}  // namespace

std::optional<std::string> FindFirstMismatch(Backend& backend, Backend& expected_backend,
                                             const BackendCheckCase& check_case) {
  const auto& [width, height, params, input_format, disparity_format, has_prior, has_rectification] = check_case;
  const DisparityRange range{params.min_disparity, params.num_disparities.value()};
  FramePlan plan = PlanFrame(width, height, params, range);
  if (has_prior) EnablePrior(plan, 2 * kDisparityScale, 3 * kDisparityScale);
  SyntheticScene scene = RenderSyntheticScene({.width = width, .height = height, .range = range, .noise_stddev = 3});
  PaintHazards(width, height, 0, scene.left);
  PaintHazards(width, height, range.min + range.count - 2, scene.right);
  const std::array views{ExpandToFormat(scene.left, input_format), ExpandToFormat(scene.right, input_format)};
  StereoPair pair{{views[0].data(), width, height, 0, input_format}, {views[1].data(), width, height, 0, input_format}};
  const RectificationMaps maps = SyntheticMaps({width, height}, {width, height}, 3);
  if (has_rectification) pair.rectification = {maps.size(), &maps};
  // The prior is up to 4 pixels above the ground truth, with arbitrary weights. The views serve as random numbers.
  std::vector<int16_t> prior_disparity(scene.disparity.size());
  std::ranges::transform(scene.disparity, scene.right, prior_disparity.begin(),
                         [](float ground_truth, uint8_t gray) { return ground_truth * kDisparityScale + gray % 64; });
  const Prior prior{prior_disparity.data(), scene.left.data()};

  Trace expected_trace;
  Trace trace;
  const RunResult expected =
      RunBackend(expected_backend, plan, pair, disparity_format, {.prior = prior, .trace = &expected_trace});
  // The untraced run, which is a CUDA graph, is first, so that it cannot read results left by the traced run.
  const RunResult untraced = RunBackend(backend, plan, pair, disparity_format, {.prior = prior});
  const RunResult traced = RunBackend(backend, plan, pair, disparity_format, {.prior = prior, .trace = &trace});

  const auto snapshot = std::ranges::mismatch(expected_trace, trace).in1;
  if (snapshot != expected_trace.end()) return GetStepName(snapshot->step);
  const auto energy = &IterationReport::energy;
  if (!std::ranges::equal(traced.iteration_log.reports(), expected.iteration_log.reports(), {}, energy, energy)) {
    return "the energy";
  }
  if (traced.output_bytes != expected.output_bytes) return "the output";
  if (untraced.output_bytes != expected.output_bytes) return "the output of an untraced run";
  return std::nullopt;
}

void RunSelfCheck(Backend& backend, Backend& expected_backend) {
  Params learned_params = MakeBandedParams(0, 12, 16, 64);
  learned_params.data_cost = DataCost::kLearned;
  using enum PixelFormat;
  const BackendCheckCase check_cases[] = {
      {139, 69, MakeBandedParams(0, 80, 16, 64), kMono8, kFloat32},
      {75, 35, MakeBandedParams(-5, 40, 8, 32), kMono16, kFixed16, /*has_prior=*/true, /*has_rectification=*/true},
      {41, 19, MakeBandedParams(0, 12, 16, 64), kBgr8, kFloat32, /*has_prior=*/false, /*has_rectification=*/true},
      {35, 9, learned_params},
      {21, 9, MakeVolumeParams(Schedule::kCheckerboard, 20, DataCost::kAbsoluteDifference, 1)},
      {21, 9, MakeVolumeParams(Schedule::kSweeps, 12, DataCost::kCensusGradient, 2)},
      {131, 2, MakeVolumeParams(Schedule::kSynchronous, 260, DataCost::kSquaredDifference, 2)},
      {131, 2, MakeVolumeParams(Schedule::kSweeps, 260, DataCost::kPotential, 2)}};
  for (const BackendCheckCase& check_case : check_cases) {
    if (const auto mismatch = FindFirstMismatch(backend, expected_backend, check_case)) {
      throw DeviceError(std::format("{} failed its self-check on a {}x{} frame: it differs from the CPU in {}",
                                    backend.GetDescription(), check_case.width, check_case.height, *mismatch));
    }
  }
}

}  // namespace stereobp
