#include "client/cli/files/visualization.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "client/cli/files/float_image.h"

namespace stereobp::cli {
namespace {

// Divides the interval from `min` to `max` equally among `colors`, which are RGB.
struct ColorScale {
  std::vector<cv::Vec3b> colors;
  double min = 0;
  double max = 1;
  double tick_step = 1;
  std::string caption;

  [[nodiscard]] cv::Vec3b GetColor(double value) const {
    if (std::isnan(value)) return {0, 0, 0};
    const auto color_count = static_cast<double>(colors.size());
    return colors[static_cast<size_t>(std::clamp((value - min) * (color_count / (max - min)), 0.0, color_count - 1))];
  }
};

// Returns the Turbo colormap without its darkest blues, which are hard to distinguish from black.
std::vector<cv::Vec3b> MakeDisparityColors() {
  std::vector<uint8_t> ramp(240);
  std::iota(ramp.begin(), ramp.end(), 256 - ramp.size());
  cv::Mat3b colors;
  cv::applyColorMap(ramp, colors, cv::COLORMAP_TURBO);
  for (cv::Vec3b& color : colors) std::swap(color[0], color[2]);
  return {colors.begin(), colors.end()};
}

// Returns the smallest of 1, 2, 5, 10, 20, ... that divides `span` into at most eight intervals.
double ComputeTickStep(double span) {
  for (int decade = 1;; decade *= 10) {
    for (const int step : {decade, 2 * decade, 5 * decade}) {
      if (span <= 8 * step) return step;
    }
  }
}

// Draws the color bar, its ticks and the caption. Lengths are multiplied by `zoom` to stay legible below a large map.
void DrawLegend(const ColorScale& scale, int zoom, cv::Mat3b legend) {
  const cv::Scalar foreground = cv::Scalar::all(235);
  const auto draw_text = [&](const std::string& text, int center_x, int baseline_y) {
    const double font_scale = 0.45 * zoom;
    const int width = cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, font_scale, zoom, nullptr).width;
    cv::putText(legend, text, {center_x - width / 2, baseline_y * zoom}, cv::FONT_HERSHEY_SIMPLEX, font_scale,
                foreground, zoom, cv::LINE_AA);
  };
  const int margin = 28 * zoom;
  const int bar_width = legend.cols - 2 * margin;
  const double span = scale.max - scale.min;
  for (int x = 0; x < bar_width; ++x) {
    legend(cv::Rect(margin + x, 8 * zoom, 1, 14 * zoom)) = scale.GetColor(scale.min + span * (x + 0.5) / bar_width);
  }
  for (auto tick = static_cast<int>(std::ceil(scale.min / scale.tick_step)); tick * scale.tick_step <= scale.max;
       ++tick) {
    const double value = tick * scale.tick_step;
    const int x = margin + static_cast<int>(std::lround((value - scale.min) / span * bar_width));
    cv::line(legend, {x, 22 * zoom}, {x, 26 * zoom}, foreground, zoom);
    draw_text(std::format("{:g}", value), x, 40);
  }
  draw_text(scale.caption, legend.cols / 2, 58);
}

Image RenderFalseColor(const Image& map, const ColorScale& scale) {
  constexpr int kLegendHeight = 66;
  constexpr int kMinWidth = 380;
  constexpr uint8_t kBackground = 40;
  const int zoom = 1 + map.width() / 1600;
  Image result({std::max(map.width(), kMinWidth), map.height() + kLegendHeight * zoom}, PixelFormat::kRgb8);
  std::fill_n(result.Row(0), result.bytes().size(), kBackground);
  cv::Mat3b canvas(result.height(), result.width(), result.Row<cv::Vec3b>(0));
  for (int y = 0; y < map.height(); ++y) {
    const auto* row = map.Row<float>(y);
    std::transform(row, row + map.width(), canvas[y], [&](float value) { return scale.GetColor(value); });
  }
  DrawLegend(scale, zoom, canvas.rowRange(map.height(), result.height()));
  return result;
}

}  // namespace

std::optional<DisparityRange> FitColorRange(const Image& disparity) {
  constexpr size_t kSampleCount = 20000;
  constexpr size_t kSamplesPerOutlier = 200;  // At each end of the range.
  constexpr int kStepPx = 4;                  // The ends are multiples of this, so similar maps get equal ranges.
  const std::span<const float> values = GetFloats(disparity);
  size_t stride = values.size() / kSampleCount + 1;
  while (std::gcd(stride, disparity.width()) != 1) ++stride;  // So that every column is sampled.
  std::vector<float> samples;
  for (size_t i = 0; i < values.size(); i += stride) {
    if (std::isfinite(values[i])) samples.push_back(values[i]);
  }
  if (samples.empty()) return std::nullopt;
  const auto select_step_count = [&](size_t rank) {
    std::ranges::nth_element(samples, samples.begin() + static_cast<ptrdiff_t>(rank));
    return std::clamp<float>(samples[rank], INT16_MIN, INT16_MAX) / kStepPx;
  };
  const size_t outlier_count = samples.size() / kSamplesPerOutlier;
  const int min = kStepPx * static_cast<int>(std::floor(select_step_count(outlier_count)));
  const int max = kStepPx * static_cast<int>(std::ceil(select_step_count(samples.size() - 1 - outlier_count)));
  return DisparityRange{.min = min, .count = std::max(max - min, kStepPx) + 1};
}

Image VisualizeDisparity(const Image& disparity, DisparityRange range) {
  const int span = std::max(range.count - 1, 1);
  return RenderFalseColor(disparity, {.colors = MakeDisparityColors(),
                                      .min = static_cast<double>(range.min),
                                      .max = static_cast<double>(range.min + span),
                                      .tick_step = ComputeTickStep(span),
                                      .caption = "disparity in pixels (black: unknown)"});
}

Image VisualizeErrors(const Image& error_ratios) {
  // The maximum is slightly above 2, so that a ratio of exactly 1 gets the last blue.
  return RenderFalseColor(error_ratios, {.colors = {{30, 60, 150},
                                                    {45, 95, 185},
                                                    {85, 140, 210},
                                                    {150, 195, 230},
                                                    {250, 205, 110},
                                                    {245, 150, 70},
                                                    {230, 90, 45},
                                                    {205, 30, 30}},
                                         .max = 2 + 1e-9,
                                         .tick_step = 0.5,
                                         .caption = "error / allowed error (black: no truth)"});
}

}  // namespace stereobp::cli
