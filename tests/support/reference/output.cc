// Conversion to the formats of RunOutputs.
#include <cstring>
#include <limits>

#include "engine/core/pixel_arithmetic.h"
#include "tests/support/reference/reference.h"

namespace stereobp::reference {
namespace {

template <class T>
void WritePixel(const MutableImageView& image, int x, int y, T value) {
  std::memcpy(GetRow(image, y) + x * sizeof(T), &value, sizeof(T));
}

}  // namespace

void WriteGrayscale(const IntImage& gray, const MutableImageView& output) {
  for (int y = 0; y < gray.height; ++y) {
    for (int x = 0; x < gray.width; ++x) WritePixel<uint8_t>(output, x, y, gray(x, y) >> 8);
  }
}

void WriteOutputs(const Solution& solution, const LevelPlan& level, bool fill_holes, const RunOutputs& outputs) {
  for (int y = 0; y < level.height; ++y) {
    for (int x = 0; x < level.width; ++x) {
      const int cell = solution.map(x, y);
      const bool is_known = fill_holes || IsReliable(cell);
      const int fixed = (cell & kValueMask) + level.min_disparity * kDisparityScale;
      if (outputs.disparity.format == PixelFormat::kFixed16) {
        WritePixel<int16_t>(outputs.disparity, x, y, is_known ? fixed : kUnknownFixed16);
      } else {
        const float disparity = static_cast<float>(fixed) / kDisparityScale;
        WritePixel(outputs.disparity, x, y, is_known ? disparity : std::numeric_limits<float>::quiet_NaN());
      }
      if (outputs.confidence) {
        WritePixel<uint8_t>(*outputs.confidence, x, y, ComputeConfidence(cell, solution.margin(x, y)));
      }
    }
  }
}

}  // namespace stereobp::reference
