// The census transform and horizontal gradient of one block.
//
// They are computed with a word lane per column, and then transposed into CensusColumns, because the row sweeps use a
// byte lane per row.

struct WordFeatures {
  WordVec census;
  WordVec gradient;
};

// `rows` points at the five rows of the census window.
HWY_INLINE WordFeatures ComputeWordFeatures(const uint16_t* const* rows, int x, int gradient_shift) {
  const WordVec census = ComputeCensus([&](int dy) { return rows[kCensusRadius + dy]; }, x);
  const auto smooth_column = [&](int column) {
    const WordVec sum =
        SmoothSobel(LoadU(kWords, rows[1] + column), LoadU(kWords, rows[2] + column), LoadU(kWords, rows[3] + column));
    return ShiftRightSame(sum, 6 + gradient_shift);
  };
  return {census,
          Min(SaturatedSub(Add(smooth_column(x + 1), Set(kWords, 128)), smooth_column(x - 1)), Set(kWords, 255))};
}

// Writes the kBlockSide elements of `columns`. `gray` is passed by value so that stores cannot alias it.
void ComputeBlockFeatures(const GrayView gray, const LevelPlan& level, int block_x, int block_y,
                          CensusColumn* columns) {
  static_assert(kCensusRadius == 2);
  constexpr int kPrefetchDistance = 8;  // In rows.
  constexpr int kPixelsPerCacheLine = 32;
  const int x0 = block_x * kBlockSide;
  const int y0 = block_y * kBlockSide;
  const int gradient_shift = level.gradient_shift;
  for (int top = 0; top < kBlockSide && y0 + top < level.height; top += kLanes) {
    for (int left = 0; left < kBlockSide && x0 + left < level.width; left += kLanes) {
      HWY_ALIGN uint8_t channels[3][kLanes][kLanes];  // The census's low and high bytes, and the gradient.
      const uint16_t* rows[5];
      for (int i = 1; i < 5; ++i) rows[i] = gray.ClampedRow(y0 + top + i - 1 - kCensusRadius);
      for (int y = 0; y < kLanes; ++y) {
        for (int i = 0; i < 4; ++i) rows[i] = rows[i + 1];
        rows[4] = gray.ClampedRow(y0 + top + y + kCensusRadius);
        // The hardware prefetcher does not follow this vertical access pattern.
        const uint16_t* const prefetch_address = gray.ClampedRow(y0 + top + y + kPrefetchDistance) + x0 + left;
        for (int x = 0; x <= kLanes; x += kPixelsPerCacheLine) hwy::Prefetch(prefetch_address + x);
        const WordFeatures first = ComputeWordFeatures(rows, x0 + left, gradient_shift);
        const WordFeatures second = ComputeWordFeatures(rows, x0 + left + kWordLanes, gradient_shift);
        Store(PackLowBytes(first.census, second.census), kBytes, channels[0][y]);
        Store(PackHighBytes(first.census, second.census), kBytes, channels[1][y]);
        Store(PackLowBytes(first.gradient, second.gradient), kBytes, channels[2][y]);
      }
      auto* const out = reinterpret_cast<uint8_t*>(columns + left) + top;
      for (int channel = 0; channel < 3; ++channel) {
        Transpose(&channels[channel][0][0], kLanes, out + channel * kBlockSide, sizeof(CensusColumn));
      }
    }
  }
}
