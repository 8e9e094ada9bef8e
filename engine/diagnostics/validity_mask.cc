#include "engine/diagnostics/validity_mask.h"

#include <algorithm>

namespace stereobp::diagnostics {

void ValidityMask::Invalidate(int y, int begin, int end) {
  if (begin < end && invalid_bits_.empty()) invalid_bits_.resize(words_per_row_ * size_.height);
  for (int x = begin; x < end;) {
    const int first_bit = x % kWordBits;
    const int count = std::min(end - x, kWordBits - first_bit);
    invalid_bits_[GetWordIndex(x, y)] |= MakeBitRange(first_bit, count);
    x += count;
  }
}

void ValidityMask::InvalidateAll() {
  for (int y = 0; y < size_.height; ++y) Invalidate(y, 0, size_.width);
}

}  // namespace stereobp::diagnostics
