#include "tests/support/backend_comparison.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <random>

#include "engine/plan/auto_range.h"
#include "stereobp/synthetic.h"
#include "tests/support/reference/reference.h"

namespace stereobp::test {
namespace {

// An image that exposes alignment assumptions and out-of-bounds accesses: it starts at an odd address, its rows have
// three bytes of padding, and its buffer ends with its last pixel.
struct MisalignedImage {
  MisalignedImage(int width, int height, PixelFormat format)
      : view{nullptr, width, height, static_cast<size_t>(width) * BytesPerPixel(format) + 3, format},
        bytes(1 + view.Stride() * (height - 1) + view.RowBytes(), 0xA5) {
    view.data = bytes.data() + 1;
  }
  MisalignedImage(const MisalignedImage&) = delete;

  MutableImageView view;
  std::vector<uint8_t> bytes;
};

// Writes the case's Content in its input format. `scene_pixels` is one view of the synthetic scene.
// Replaces parts of a scene with a thin textured pole, stripes and a saturated panel. `x` is a left-view column.
int PaintHazards(int scene_gray, int x, int y) {
  if (x >= 100 && x < 110) return std::minstd_rand(1 + x * 131 + y * 7919 + x * x * y)() % 251;
  if (x < 115) return scene_gray;
  return y % 90 < 45 ? 60 + 15 * std::abs(x % 14 - 7) : 255;
}

// The hazards are shifted left by `hazard_disparity`.
void FillImage(const MatchCase& match_case, const std::vector<uint8_t>& scene_pixels, int hazard_disparity,
               std::mt19937& random, MisalignedImage& image) {
  const int bit_depth = 9 + static_cast<int>(match_case.seed % 8);
  for (size_t i = 0; i < scene_pixels.size(); ++i) {
    int gray = scene_pixels[i];
    if (match_case.content == Content::kFlat) gray = 90;
    if (match_case.content == Content::kNoise) gray = random() % 256;
    if (match_case.content == Content::kHazards) {
      gray = PaintHazards(gray, i % image.view.width + hazard_disparity, i / image.view.width);
    }
    const int bytes_per_pixel = BytesPerPixel(match_case.input_format);
    uint8_t* pixel =
        &image.bytes[1 + i / image.view.width * image.view.Stride() + i % image.view.width * bytes_per_pixel];
    if (match_case.input_format == PixelFormat::kMono16) {
      const unsigned word = (gray << 8 | random() % 256) >> (16 - bit_depth);
      pixel[0] = word;
      pixel[1] = word >> 8;
    } else {
      for (int channel = 0; channel < bytes_per_pixel; ++channel) pixel[channel] = channel == 2 ? gray / 2 : gray;
    }
  }
}

// A prior within about 6 pixels of the ground truth for 7 of 8 pixels, and arbitrary for the others.
struct RandomPrior {
  RandomPrior(const SyntheticScene& scene, std::mt19937& random) {
    for (const float ground_truth : scene.disparity) {
      const int perturbed = static_cast<int>(ground_truth * kDisparityScale) + static_cast<int>(random() % 200) - 100;
      disparity.push_back(random() % 8 == 0 ? random() : perturbed);
      weight.push_back(random() % 256 >> random() % 4);
    }
  }

  std::vector<int16_t> disparity;
  std::vector<uint8_t> weight;
};

struct OutputImages {
  OutputImages(const LevelPlan& level, PixelFormat disparity_format)
      : disparity(level.width, level.height, disparity_format),
        confidence(level.width, level.height, PixelFormat::kMono8),
        grayscale{
            {{level.width, level.height, PixelFormat::kMono8}, {level.width, level.height, PixelFormat::kMono8}}} {}

  [[nodiscard]] RunOutputs GetViews(bool includes_grayscale) const {
    if (!includes_grayscale) return {disparity.view, confidence.view};
    return {disparity.view, confidence.view, std::array{grayscale[0].view, grayscale[1].view}};
  }

  MisalignedImage disparity;
  MisalignedImage confidence;
  std::array<MisalignedImage, 2> grayscale;
};

testing::AssertionResult CompareTraces(const Trace& actual, const Trace& expected, const FramePlan& plan) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << "the trace has " << actual.size() << " steps, expected " << expected.size();
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i]) continue;
    const auto [actual_value, expected_value] = std::ranges::mismatch(actual[i].values, expected[i].values);
    const Step step = expected[i].step;
    const LevelPlan& level = plan.levels[plan.UsesVolume() ? 0 : step.level];
    const auto index = static_cast<int>(actual_value - actual[i].values.begin());
    auto failure = testing::AssertionFailure();
    failure << GetStepName(step) << " differs at index " << index << " (x " << index % level.width << ", y "
            << index / level.width % level.height << ", image " << index / level.width / level.height << ")";
    if (actual_value != actual[i].values.end() && expected_value != expected[i].values.end())
      failure << ": " << *actual_value << ", expected " << *expected_value;
    return failure;
  }
  return testing::AssertionSuccess();
}

std::vector<double> GetEnergies(const IterationLog& iteration_log) {
  std::vector<double> energies;
  for (const IterationReport& report : iteration_log.reports()) energies.push_back(report.energy);
  return energies;
}

Params CopyWithRange(Params params, int min_disparity, int num_disparities) {
  params.min_disparity = min_disparity;
  params.num_disparities = num_disparities;
  return params;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const MatchCase& match_case) {
  return out << match_case.width << "x" << match_case.height << ", " << match_case.params.num_disparities.value_or(0)
             << " disparities from " << match_case.params.min_disparity << ", format "
             << static_cast<int>(match_case.input_format) << ", seed " << match_case.seed;
}

std::vector<MatchCase> MakeEdgeCases() {
  using enum PixelFormat;
  const Params balanced;
  const Params fast = PresetParams("fast");
  Params dense = balanced;
  dense.fill_holes = true;
  dense.speckle_area_px = 20;
  Params extreme = dense;  // The largest message sums that the parameter bounds permit.
  extreme.band_labels = 64;
  extreme.coarse_band_labels = 8;
  extreme.gradient_cap = 31;
  extreme.step_penalty = extreme.step_penalty_at_edge = extreme.jump_penalty = extreme.jump_penalty_at_edge = 120;
  extreme.floor_bias_percent = 100;
  extreme.border_pull = 30;
  Params wide_bands = dense;
  wide_bands.band_labels = wide_bands.coarse_band_labels = 32;
  return {{1, 1, CopyWithRange(dense, 0, 1)},
          {2, 67, CopyWithRange(dense, -5, 40)},
          {67, 1, CopyWithRange(dense, 0, 33)},
          {17, 15, CopyWithRange(dense, 0, 2), kBgr8},
          {33, 31, CopyWithRange(dense, 100, 20)},
          {63, 65, CopyWithRange(balanced, 0, 16), kRgb8},
          {64, 64, CopyWithRange(dense, 0, 17), kMono16, kFixed16},
          {128, 33, CopyWithRange(dense, -21, 50), kMono8, kFixed16},
          {129, 70, CopyWithRange(balanced, 0, 128)},
          {131, 67, CopyWithRange(fast, 3, 77), kMono16},
          {70, 130, CopyWithRange(wide_bands, -8, 45)},
          {97, 35, CopyWithRange(extreme, -30, 100), kMono8, kFloat32, Content::kNoise},
          {66, 18, CopyWithRange(dense, 0, 24), kMono8, kFloat32, Content::kFlat},
          {97, 35, CopyWithRange(extreme, -30, 100), kMono8, kFloat32, Content::kNoise, 1, kMaxPriorTruncation},
          {131, 67, CopyWithRange(fast, -3, 77), kMono8, kFloat32, Content::kScene, 1, 40},
          {601, 9, CopyWithRange(dense, -511, 1024)},
          {531, 37, CopyWithRange(dense, 0, 16)},  // Two tiles of the refinement network at half the grid's size.
          {201, 40, Params{}, kMono8, kFixed16},
          {197, 83, CopyWithRange(fast, 0, 70), kMono8, kFloat32, Content::kHazards},
          {190, 37, CopyWithRange(balanced, -5, 90), kMono16, kFixed16, Content::kHazards},
          {50, 21, CopyWithRange(dense, 0, 16), kMono16, kFloat32, Content::kScene, 4, 0, 12},
          {131, 45, CopyWithRange(balanced, 0, 40), kMono8, kFloat32, Content::kScene, 1, 0, 0, {127, 47}},
          {70, 33, CopyWithRange(dense, -3, 20), kMono16, kFixed16, Content::kScene, 7, 0, 0, {75, 40}, 5},
          {90, 17, CopyWithRange(dense, 0, 16), kRgb8, kFloat32, Content::kNoise, 1, 0, 0, {1100, 21}, 12},
          {33, 9, CopyWithRange(dense, 0, 8), kMono16, kFloat32, Content::kNoise, 4, 0, 10, {15, 3}}};
}

std::vector<MatchCase> MakeLearnedEdgeCases() {
  const Params learned = PresetParams("accurate");
  Params learned_coarse_only;
  learned_coarse_only.coarse_data_cost = DataCost::kLearned;
  return {
      {3, 2, CopyWithRange(learned, 0, 2)},
      {69, 67, CopyWithRange(learned, -3, 70), PixelFormat::kMono16},
      {40, 21, CopyWithRange(learned_coarse_only, 0, 37), PixelFormat::kMono8, PixelFormat::kFixed16, Content::kNoise}};
}

MatchCase MakeRandomCase(uint32_t seed, int max_width, int max_height) {
  std::mt19937 random(seed);
  const auto draw_int = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
  MatchCase result;
  result.seed = seed;
  result.width = draw_int(1, max_width);
  result.height = draw_int(1, max_height);
  Params& params = result.params;
  ForEachParam(params, [&]<class T>(std::string_view /*name*/, T& value, Bounds bounds) {
    if constexpr (!std::is_enum_v<T>) {
      if (draw_int(0, 1) == 0) value = draw_int(static_cast<int>(bounds.low), static_cast<int>(bounds.high));
    }
  });
  params.compensate_brightness = false;
  params.blur_sigma_px = 0;
  params.left_right_check = params.median = true;
  params = CopyWithRange(params, draw_int(-40, 10), draw_int(1, 150));
  params.band_labels = 8 << draw_int(0, 3);
  params.coarse_band_labels = 8 << draw_int(0, 3);
  params.min_margin = draw_int(0, 20);
  params.speckle_area_px = draw_int(0, 100);
  params.min_correlation = draw_int(0, 4) / 8.0;
  params.min_confidence = draw_int(0, 1) * draw_int(0, 60);
  params.min_depth_m = params.max_depth_m = 0;
  params.left_right_tolerance_px = draw_int(0, 48) / 16.0;
  result.input_format = static_cast<PixelFormat>(draw_int(0, 3));
  result.output_format = draw_int(0, 1) == 0 ? PixelFormat::kFloat32 : PixelFormat::kFixed16;
  result.content = draw_int(0, 4) == 0 ? Content::kNoise : draw_int(0, 1) == 0 ? Content::kScene : Content::kHazards;
  result.prior_truncation = draw_int(0, 2) == 0 ? draw_int(1, kMaxPriorTruncation) : 0;
  if (draw_int(0, 3) == 0) {
    result.raw_size = {draw_int(1, max_width), draw_int(1, max_height)};
    result.distortion_severity = draw_int(0, 15);
  }
  return result;
}

std::vector<MatchCase> MakeVolumeEdgeCases() {
  using enum PixelFormat;
  const Params classic = PresetParams("classic");
  const Params night = PresetParams("night");
  Params banded;  // The filters also apply to the banded solver.
  banded.blur_sigma_px = 4;
  banded.edge_filter = EdgeFilter::kSobel;
  banded.subpixel = banded.left_right_check = banded.median = false;
  Params refined;
  refined.schedule = Schedule::kSweeps;
  refined.speckle_area_px = 10;
  Params deep_pyramid = classic;
  deep_pyramid.levels = kMaxVolumeLevels;
  deep_pyramid.iterations = 16;
  Params large_radius = classic;  // The maximum number of linear envelope passes, and the largest message sums.
  large_radius.iterations = 2;
  large_radius.levels = 2;
  large_radius.smoothness_cap = 1000;
  large_radius.smoothness_weight = 0.002;
  return {{1, 1, CopyWithRange(classic, 0, 1)},
          {2, 37, CopyWithRange(classic, -1, 3)},
          {67, 1, CopyWithRange(night, 0, 33), kMono16},
          {35, 21, CopyWithRange(night, 0, 16), kBgr8},
          {131, 5, CopyWithRange(classic, 0, 128), kMono8, kFixed16},
          {270, 45, CopyWithRange(classic, 0, 8)},
          {67, 9, CopyWithRange(refined, -3, 64), kMono16},
          {70, 37, CopyWithRange(banded, 0, 40)},
          {19, 18, CopyWithRange(deep_pyramid, 0, 9), kMono8, kFloat32, Content::kFlat},
          {513, 1, CopyWithRange(large_radius, -511, 1024), kMono8, kFloat32, Content::kNoise}};
}

MatchCase MakeRandomVolumeCase(uint32_t seed, int max_width, int max_height) {
  MatchCase result = MakeRandomCase(seed, max_width, max_height);
  std::mt19937 random(~seed);
  const auto draw_int = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
  Params& params = result.params;
  params.num_disparities = draw_int(1, 1 << draw_int(3, 7));
  params.min_disparity = draw_int(-*params.num_disparities, 2);
  params.blur_sigma_px = draw_int(0, 1) * draw_int(1, 20) / 10.0;
  params.edge_filter = draw_int(0, 3) == 0 ? EdgeFilter::kSobel : EdgeFilter::kNone;
  params.schedule = static_cast<Schedule>(std::min(draw_int(2, 5), draw_int(3, 4)));
  params.levels = draw_int(1, 5);
  params.iterations = draw_int(0, 5);
  params.data_cost = static_cast<DataCost>(draw_int(1, 4));
  params.data_weight = params.data_cost == DataCost::kPotential ? draw_int(50, 500) : draw_int(1, 30) / 10.0;
  params.data_cap = draw_int(1, 255);
  params.smoothness = static_cast<SmoothnessModel>(draw_int(1, 5));
  params.smoothness_weight = draw_int(0, 30);
  params.smoothness_weight_at_edge = draw_int(0, 30);
  params.smoothness_cap = draw_int(0, 300);
  params.report_iterations = draw_int(0, 3) == 0;
  params.convergence_percent = draw_int(0, 5) == 0 ? 5 : 0;
  for (bool* const flag : {&params.subpixel, &params.left_right_check, &params.median}) *flag = draw_int(0, 1) == 0;
  return result;
}

void ExpectSameAsReference(const std::vector<Backend*>& backends, const MatchCase& match_case) {
  const auto& [width, height, params, input_format, output_format, content, seed, prior_truncation, bit_depth, raw_size,
               distortion_severity] = match_case;
  const bool has_rectification = raw_size.width > 0;
  const ImageSize input_size = has_rectification ? raw_size : ImageSize{width, height};
  const DisparityRange range{params.min_disparity, params.num_disparities.value_or(40)};
  const SyntheticScene scene = RenderSyntheticScene(
      {.width = input_size.width, .height = input_size.height, .range = range, .seed = seed, .noise_stddev = 3});
  MisalignedImage left(input_size.width, input_size.height, input_format);
  MisalignedImage right(input_size.width, input_size.height, input_format);
  std::mt19937 random(seed);
  FillImage(match_case, scene.left, 0, random, left);
  FillImage(match_case, scene.right, range.min + range.count - 2, random, right);
  const RectificationMaps maps = SyntheticMaps(input_size, {width, height}, distortion_severity);
  StereoPair pair{left.view, right.view, bit_depth};
  if (has_rectification) pair.rectification = {maps.size(), &maps};

  FramePlan plan = params.num_disparities ? PlanFrame(width, height, params, range) : PlanGrayscaleRun(width, height);
  if (prior_truncation > 0) EnablePrior(plan, prior_truncation, 1 + (prior_truncation + 127) % kMaxPriorTruncation);
  const RandomPrior prior(
      has_rectification ? RenderSyntheticScene({.width = width, .height = height, .range = range}) : scene, random);

  // Returns the energy after each iteration.
  const auto run_backend = [&](Backend& backend, const OutputImages& outputs, Trace* trace) {
    IterationLog iteration_log;
    backend.Run(plan, pair, outputs.GetViews(has_rectification),
                {.prior = {prior.disparity.data(), prior.weight.data()}, .trace = trace}, iteration_log);
    return GetEnergies(iteration_log);
  };
  const LevelPlan& output_level = plan.levels[plan.output_level];
  const OutputImages expected(output_level, output_format);
  Trace expected_trace;
  const std::vector<double> expected_energies = run_backend(*reference::MakeBackend(), expected, &expected_trace);
  for (Backend* backend : backends) {
    SCOPED_TRACE(testing::Message() << backend->GetDescription() << " on " << match_case);
    Trace trace;
    run_backend(*backend, OutputImages(output_level, output_format), &trace);
    EXPECT_TRUE(CompareTraces(trace, expected_trace, plan));
    const OutputImages actual(output_level, output_format);
    EXPECT_EQ(run_backend(*backend, actual, nullptr), expected_energies);
    EXPECT_TRUE(actual.disparity.bytes == expected.disparity.bytes);
    EXPECT_TRUE(actual.confidence.bytes == expected.confidence.bytes);
    for (const int view : {0, 1}) EXPECT_TRUE(actual.grayscale[view].bytes == expected.grayscale[view].bytes);
  }
}

}  // namespace stereobp::test
