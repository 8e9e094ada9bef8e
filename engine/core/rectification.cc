#include "stereobp/rectification.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <format>
#include <limits>
#include <string>

#include "engine/core/resampling.h"
#include "engine/core/text.h"

namespace stereobp {
namespace {

using Knot = RectificationMaps::Knot;

// The longest run, in pixels of the raw view, whose steps fit int16_t.
constexpr float kMaxRunLength = (std::numeric_limits<int16_t>::max() - 1.0F) / kSourceOne * kRunPixels;

// One coordinate of a run, in units of 1 / kSourceOne pixels.
struct Line {
  int start = 0;
  int step = 0;

  [[nodiscard]] int min_position() const { return std::min(start, start + (kRunPixels - 1) * step); }
  [[nodiscard]] int max_position() const { return std::max(start, start + (kRunPixels - 1) * step); }
  [[nodiscard]] bool IsInside(int pixel, int image_extent) const {
    const int from_edge = start + pixel * step + kSourceOne / 2;
    return from_edge >= 0 && from_edge <= image_extent * kSourceOne;
  }
  // The start of a window of `size` samples that contains both taps of every pixel, or -1 if there is none.
  [[nodiscard]] int FindWindow(int image_extent, int size) const {
    const int first = std::min(min_position() >> kSourceBits, image_extent - size);
    return first >= 0 && (max_position() >> kSourceBits) + 1 < first + size ? first : -1;
  }
};

Line MakeLine(float from, float to) {
  return {static_cast<int>(std::lround(from * kSourceOne)),
          static_cast<int>(std::lround((to - from) * kSourceOne / kRunPixels))};
}

// A line along the border, for a run entirely outside the raw view. It ends before the last sample so that it fits a
// window.
Line MakeBorderLine(float from, float to, int image_extent) {
  const float last = std::max(static_cast<float>(image_extent) - 1.125F, 0.0F);
  return MakeLine(std::clamp(from, 0.0F, last), std::clamp(to, 0.0F, last));
}

bool AreRepresentable(Knot from, Knot to) {
  const auto is_representable = [](float a, float b) {
    return std::abs(a) < 4 * kMaxImageSide && std::abs(b - a) < kMaxRunLength;
  };
  return is_representable(from.x, to.x) && is_representable(from.y, to.y);
}

struct FittedRun {
  SourceRun run;
  unsigned inside_mask = 0;  // Bit i is set if pixel i lies inside the raw view.
};

FittedRun FitRun(Knot from, Knot to, ImageSize raw) {
  Line x;
  Line y;
  unsigned inside_mask = 0;
  if (AreRepresentable(from, to)) {
    x = MakeLine(from.x, to.x);
    y = MakeLine(from.y, to.y);
    for (int i = 0; i < kRunPixels; ++i)
      inside_mask |= (x.IsInside(i, raw.width) && y.IsInside(i, raw.height) ? 1U : 0U) << i;
    if (inside_mask == 0) {
      x = MakeBorderLine(from.x, to.x, raw.width);
      y = MakeBorderLine(from.y, to.y, raw.height);
    }
  }
  const int window_x = x.FindWindow(raw.width, kWindowColumns);
  const int window_y = y.FindWindow(raw.height, kWindowRows);
  return {{.x = x.start,
           .y = y.start,
           .step_x = static_cast<int16_t>(x.step),
           .step_y = static_cast<int16_t>(y.step),
           .window_x = static_cast<int16_t>(window_y < 0 ? -1 : window_x),
           .window_y = static_cast<int16_t>(std::max(window_y, 0))},
          inside_mask};
}

void AddToGaps(int x, int y, std::vector<RectificationMaps::Gap>& gaps) {
  if (gaps.empty() || gaps.back().y != y || gaps.back().end != x) gaps.push_back({y, x, x});
  ++gaps.back().end;
}

uint64_t GenerateMapsId() {
  static std::atomic<uint64_t> last_id = 0;
  return ++last_id;
}

}  // namespace

RectificationMaps::RectificationMaps(ImageSize raw, ImageSize rectified,
                                     const std::array<std::span<const Knot>, 2>& knots)
    : raw_(raw), size_(rectified), id_(GenerateMapsId()) {
  CheckRange("rectification map raw.width", raw.width, 1, kMaxImageSide);
  CheckRange("rectification map raw.height", raw.height, 1, kMaxImageSide);
  CheckRange("rectification map rectified.width", rectified.width, 1, kMaxImageSide);
  CheckRange("rectification map rectified.height", rectified.height, 1, kMaxImageSide);
  const size_t pitch = KnotsPerRow(size_.width);
  runs_.reserve(size_t{2} * size_.height * RunsPerRow(size_.width));
  for (int view = 0; view < 2; ++view) {
    if (knots[view].size() != pitch * size_.height) {
      ThrowInvalidValue(std::format("rectification map knots[{}].size()", view), std::to_string(knots[view].size()),
                        std::to_string(pitch * size_.height));
    }
    for (int y = 0; y < size_.height; ++y) {
      const size_t row_end = runs_.size() + RunsPerRow(size_.width);
      const Knot* knot = &knots[view][y * pitch];
      for (int x = 0; x < size_.width; x += kRunPixels, ++knot) {
        const auto [run, inside_mask] = FitRun(knot[0], knot[1], raw_);
        runs_.push_back(run);
        for (int i = 0; i < std::min(kRunPixels, size_.width - x); ++i) {
          if ((inside_mask >> i & 1) == 0) AddToGaps(x + i, y, gaps_[view]);
        }
      }
      runs_.resize(row_end);
    }
  }
}

}  // namespace stereobp
