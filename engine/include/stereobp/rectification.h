// Maps each pixel of a rectified pair to its source position in the raw pair.
//
// Lens distortion varies slowly, so each row is divided into runs of 8 pixels, and each run is approximated by a
// straight line in the raw view. The error is at most a few hundredths of a pixel. The maps take 2 bytes per pixel, and
// the CPU can fetch all bilinear taps of a run with four loads and no gather.
//
// stereobp/pipeline.h builds these maps from a calibration. Use this header directly only for a custom lens model.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "stereobp/image.h"

namespace stereobp {

inline constexpr int kRunPixels = 8;
inline constexpr int kSourceBits = 8;  // Source positions are in units of 1/256 pixel.
inline constexpr int kWindowColumns = 16;
inline constexpr int kWindowRows = 4;

// Pixel i of the run is sampled at (x + i * step_x, y + i * step_y), clamped to the raw view.
struct alignas(16) SourceRun {
  int32_t x = 0;
  int32_t y = 0;
  int16_t step_x = 0;
  int16_t step_y = 0;
  // The top left corner of a kWindowColumns x kWindowRows window of the raw view that contains every tap of the run.
  // window_x is -1 if there is no such window.
  int16_t window_x = 0;
  int16_t window_y = 0;
};

// Immutable, so matchers may share it. View 0 is the left view, and view 1 is the right view.
class RectificationMaps {
 public:
  // A source position in pixels of the raw view. NaN if the lens model has no projection for it.
  struct Knot {
    float x = 0;
    float y = 0;
  };
  // The columns [begin, end) of row y.
  struct Gap {
    int y = 0;
    int begin = 0;
    int end = 0;
  };

  static constexpr int KnotsPerRow(int width) { return (width + kRunPixels - 1) / kRunPixels + 1; }
  // Rows are padded to a multiple of 64 pixels with runs that sample the raw view's first pixel.
  static constexpr int RunsPerRow(int width) { return (width + 63) / 64 * 64 / kRunPixels; }
  // The approximate memory use of maps with this rectified size.
  static constexpr size_t Bytes(ImageSize size) {
    return 2 * (RunsPerRow(size.width) * sizeof(SourceRun) + 4 * sizeof(Gap)) * size.height;
  }

  // For each view and row, `knots` holds KnotsPerRow source positions, for the columns 0, 8, 16 and so on. Throws
  // InvalidArgument if a size is out of range or the knot count is wrong.
  RectificationMaps(ImageSize raw, ImageSize rectified, const std::array<std::span<const Knot>, 2>& knots);

  [[nodiscard]] ImageSize raw_size() const { return raw_; }
  [[nodiscard]] ImageSize size() const { return size_; }
  // A nonzero identifier that only copies of this object share.
  [[nodiscard]] uint64_t id() const { return id_; }
  // The left view's rows, followed by the right view's.
  [[nodiscard]] std::span<const SourceRun> runs() const { return runs_; }
  [[nodiscard]] const SourceRun* Row(int view, int y) const {
    return &runs_[(static_cast<size_t>(view) * size_.height + y) * RunsPerRow(size_.width)];
  }
  // The pixels whose source lies outside the raw view, in row order. They receive the value of its border.
  [[nodiscard]] std::span<const Gap> Gaps(int view) const { return gaps_[view]; }

 private:
  ImageSize raw_;
  ImageSize size_;
  uint64_t id_;
  std::vector<SourceRun> runs_;
  std::array<std::vector<Gap>, 2> gaps_;
};

// Instructs a matcher to rectify a pair before matching it.
struct Rectification {
  ImageSize size;                           // The size of the rectified views.
  const RectificationMaps* maps = nullptr;  // Must have that size. May be null for Matcher::MemoryNeeded.
};

}  // namespace stereobp
