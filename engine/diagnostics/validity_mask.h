// Records which pixels of a matched frame must be reported as unknown.
//
// A pixel is invalid if it maps to outside the raw image, is under the ignore mask, or is affected by a fault. The
// stages only mark it here; the pipeline then applies the mask to all output images at once, before it computes depth.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/core/depth.h"
#include "stereobp/image.h"

namespace stereobp::diagnostics {

// One bit per pixel. All pixels are valid at first, and nothing is allocated until one is invalidated.
class ValidityMask {
 public:
  explicit ValidityMask(ImageSize size) : size_(size), words_per_row_((size.width + kWordBits - 1) / kWordBits) {}

  // Invalidates the columns [begin, end) of row y.
  void Invalidate(int y, int begin, int end);
  void InvalidateAll();

  [[nodiscard]] bool IsValid(int x, int y) const {
    return invalid_bits_.empty() || (invalid_bits_[GetWordIndex(x, y)] >> (x % kWordBits) & 1) == 0;
  }

  // Calls visit(y, begin, end) for disjoint spans of columns [begin, end) that together cover the invalid pixels.
  template <class Visitor>
  void ForEachInvalidSpan(const Visitor& visit) const {
    if (invalid_bits_.empty()) return;
    for (int y = 0; y < size_.height; ++y) {
      for (int x = 0; x < size_.width; x += kWordBits) {
        for (uint64_t word = invalid_bits_[GetWordIndex(x, y)]; word != 0;) {
          const int begin = std::countr_zero(word);
          const int count = std::countr_one(word >> begin);
          visit(y, x + begin, x + begin + count);
          word &= ~MakeBitRange(begin, count);
        }
      }
    }
  }

 private:
  static constexpr int kWordBits = 64;

  // `count` is from 1 to kWordBits - begin.
  static constexpr uint64_t MakeBitRange(int begin, int count) { return ~uint64_t{0} >> (kWordBits - count) << begin; }

  [[nodiscard]] size_t GetWordIndex(int x, int y) const { return y * words_per_row_ + x / kWordBits; }

  ImageSize size_;
  size_t words_per_row_;
  std::vector<uint64_t> invalid_bits_;
};

// Returns the disparity at (x, y), in pixels; NaN if it is unknown. `disparity` is kFloat32 or kFixed16, and its rows
// must be aligned in memory for that type.
inline float ReadDisparity(const ImageView& disparity, int x, int y) {
  return disparity.format == PixelFormat::kFixed16 ? ConvertFixedDisparity(GetRow<int16_t>(disparity, y)[x])
                                                   : GetRow<float>(disparity, y)[x];
}

}  // namespace stereobp::diagnostics
