// The stages that precede the banded solver.
#include <algorithm>

#include "engine/core/pixel_arithmetic.h"
#include "engine/core/resampling.h"
#include "tests/support/reference/reference.h"

namespace stereobp::reference {
namespace {

int Average(int a, int b) { return (a + b + 1) / 2; }

int ReadPixel(const ImageView& image, int x, int y) {
  const uint8_t* bytes = GetRow(image, y) + x * BytesPerPixel(image.format);
  if (image.format == PixelFormat::kMono16) return bytes[0] + 256 * bytes[1];
  if (image.format == PixelFormat::kRgb8) return Luma(bytes[0], bytes[1], bytes[2]);
  if (image.format == PixelFormat::kBgr8) return Luma(bytes[2], bytes[1], bytes[0]);
  return bytes[0];
}

IntImage Rectify(const IntImage& raw, const RectificationMaps& maps, int view) {
  IntImage gray(maps.size().width, maps.size().height);
  for (int y = 0; y < gray.height; ++y) {
    for (int x = 0; x < gray.width; ++x) {
      const SourceRun& run = maps.Row(view, y)[x / kRunPixels];
      gray(x, y) = SampleBilinear(GetSourcePoint(run, x % kRunPixels, maps.raw_size()), raw);
    }
  }
  return gray;
}

std::vector<int> SelectBand(const IntImage& coarser_map, const LevelPlan& level, int tile_x, int tile_y) {
  constexpr int kCoarseTileSide = kTileSide / 2;
  std::vector<int> histogram(level.label_count + 2 * kHistogramFilterRadius);
  int min_label = level.label_count;
  int max_label = 0;
  for (int y = tile_y * kCoarseTileSide - kHistogramMargin; y < (tile_y + 1) * kCoarseTileSide + kHistogramMargin;
       ++y) {
    for (int x = tile_x * kCoarseTileSide - kHistogramMargin; x < (tile_x + 1) * kCoarseTileSide + kHistogramMargin;
         ++x) {
      if (!coarser_map.Contains(x, y)) continue;
      const int label = UpsampleLabel(coarser_map(x, y), level);
      histogram[label + kHistogramFilterRadius] += GetHistogramWeight(coarser_map(x, y));
      min_label = std::min(min_label, label);
      max_label = std::max(max_label, label);
    }
  }
  const auto get_rank = [&](int label) {
    return ComputeLabelRank(ComputeLabelSupport(&histogram[label + kHistogramFilterRadius]), label, min_label,
                            max_label);
  };
  std::vector<int> band(level.slot_count);
  for (int label = 0; label < level.label_count; ++label) {
    int& selected_label = band[label % level.slot_count];
    if (label < level.slot_count || get_rank(label) > get_rank(selected_label)) selected_label = label;
  }
  return band;
}

}  // namespace

std::array<IntImage, 2> ConvertToGrayscale(const StereoPair& pair) {
  std::array<IntImage, 2> views;
  for (int view = 0; view < 2; ++view) {
    const ImageView& image = view == 0 ? pair.left : pair.right;
    views[view] = IntImage(image.width, image.height);
    for (int y = 0; y < image.height; ++y) {
      for (int x = 0; x < image.width; ++x) views[view](x, y) = ReadPixel(image, x, y);
    }
  }
  const GrayMapping mapping = ComputeGrayMapping(pair);
  for (int view = 0; view < 2; ++view) {
    for (int& value : views[view].values) value = mapping.Apply(value);
    if (pair.rectification) views[view] = Rectify(views[view], *pair.rectification->maps, view);
  }
  return views;
}

IntImage Downsample(const IntImage& gray) {
  IntImage result(CeilDiv(gray.width, 2), CeilDiv(gray.height, 2));
  for (int y = 0; y < result.height; ++y) {
    const auto smooth_column = [&](int x) { return Average(gray(x, 2 * y), gray(x, 2 * y + 1)); };
    for (int x = 0; x < result.width; ++x) result(x, y) = Average(smooth_column(2 * x), smooth_column(2 * x + 1));
  }
  return result;
}

Features ComputeFeatures(const IntImage& gray, const LevelPlan& level) {
  Features features{IntImage(gray.width, gray.height), IntImage(gray.width, gray.height)};
  for (int y = 0; y < gray.height; ++y) {
    // In the units of a Sobel filter on 8-bit gray values, divided by 2^gradient_shift.
    const auto smooth_column = [&](int x) {
      return Average(Average(gray(x, y - 1), gray(x, y + 1)), gray(x, y)) >> (6 + level.gradient_shift);
    };
    for (int x = 0; x < gray.width; ++x) {
      int& census = features.census(x, y);
      for (int dy = -kCensusRadius; dy <= kCensusRadius; ++dy) {
        for (int dx = -kCensusRadius; dx <= kCensusRadius; ++dx) {
          if (IsCensusOffset(dx, dy)) census = 2 * census + (gray(x + dx, y + dy) > gray(x, y) ? 1 : 0);
        }
      }
      features.gradient(x, y) = std::clamp(smooth_column(x + 1) - smooth_column(x - 1) + 128, 0, 255);
    }
  }
  if (level.uses_learned_cost) features.descriptors = ComputeDescriptors(gray);
  return features;
}

Bands SelectBands(const IntImage& coarser_map, const LevelPlan& level) {
  Bands bands;
  for (int y = 0; y < level.tile_row_count(); ++y) {
    for (int x = 0; x < level.tile_column_count(); ++x) bands.push_back(SelectBand(coarser_map, level, x, y));
  }
  return bands;
}

}  // namespace stereobp::reference
