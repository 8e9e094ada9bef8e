#include "engine/pipeline/masking.h"

#include <algorithm>
#include <cstdint>
#include <limits>

namespace stereobp::pipeline {
namespace {

using diagnostics::ValidityMask;

void InvalidateIgnoredPixels(const ImageView& ignore_mask, ValidityMask& validity) {
  for (int y = 0; y < ignore_mask.height; ++y) {
    const uint8_t* const row = GetRow(ignore_mask, y);
    const uint8_t* const row_end = row + ignore_mask.width;
    for (const uint8_t* end = row; end != row_end;) {
      const uint8_t* const begin = std::find_if(end, row_end, [](uint8_t value) { return value != 0; });
      end = std::find(begin, row_end, 0);
      validity.Invalidate(y, static_cast<int>(begin - row), static_cast<int>(end - row));
    }
  }
}

void InvalidateMapGaps(const RectificationMaps& maps, const diagnostics::MatchedFrame& matched,
                       ValidityMask& validity) {
  for (const auto& [y, begin, end] : maps.Gaps(0)) validity.Invalidate(y, begin, end);
  for (const auto& [y, begin, end] : maps.Gaps(1)) {
    // Only these columns of the left view can correspond to the gap.
    const int first = std::max(begin + matched.range.min - 1, 0);
    const int last = std::min(end + matched.range.min + matched.range.count, maps.size().width - 1);
    for (int x = first; x <= last; ++x) {
      const float right_x = static_cast<float>(x) - diagnostics::ReadDisparity(matched.disparity, x, y) + 0.5F;
      if (right_x >= static_cast<float>(begin) && right_x < static_cast<float>(end)) validity.Invalidate(y, x, x + 1);
    }
  }
}

// `begin` and `end` count elements of type T.
template <class T>
void FillSpan(const MutableImageView& image, int y, int begin, int end, T value) {
  std::fill(GetRow<T>(image, y) + begin, GetRow<T>(image, y) + end, value);
}

}  // namespace

ValidityMask FindUnobservedPixels(const camera::RectifiedFrame& rectified, const diagnostics::MatchedFrame& matched) {
  ValidityMask validity(matched.disparity.size());
  if (rectified.maps) InvalidateMapGaps(*rectified.maps, matched, validity);
  if (rectified.ignore_mask) InvalidateIgnoredPixels(*rectified.ignore_mask, validity);
  return validity;
}

void ApplyValidityMask(const ValidityMask& validity, const MatchOutputs& outputs) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  validity.ForEachInvalidSpan([&](int y, int begin, int end) {
    if (outputs.disparity.format == PixelFormat::kFixed16) {
      FillSpan(outputs.disparity, y, begin, end, kUnknownFixed16);
    } else {
      FillSpan(outputs.disparity, y, begin, end, kNan);
    }
    if (outputs.confidence) FillSpan<uint8_t>(*outputs.confidence, y, begin, end, 0);
    if (outputs.normals) FillSpan(*outputs.normals, y, 3 * begin, 3 * end, kNan);
  });
}

}  // namespace stereobp::pipeline
