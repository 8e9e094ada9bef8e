// The Gaussian blur and the Sobel edge magnitude. A lane owns a pixel of a row. The compiler vectorizes the blur's
// loops.

// One pass of the separable blur. The taps of out[x] are get_taps(offset)[x] for each offset within the blur radius.
template <class GetTaps>
HWY_INLINE void BlurLine(const FilterPlan& filters, const GetTaps& get_taps, int width, uint32_t* HWY_RESTRICT sums,
                         uint16_t* HWY_RESTRICT out) {
  const uint16_t* const center = get_taps(0);
  const uint32_t center_weight = filters.blur_weights[0];
  for (int x = 0; x < width; ++x) sums[x] = center[x] * center_weight + (1 << (kBlurBits - 1));
  for (int distance = 1; distance <= filters.blur_radius; ++distance) {
    const uint16_t* const before = get_taps(-distance);
    const uint16_t* const after = get_taps(distance);
    const uint32_t weight = filters.blur_weights[distance];
    for (int x = 0; x < width; ++x) sums[x] += (before[x] + after[x]) * weight;
  }
  for (int x = 0; x < width; ++x) out[x] = sums[x] >> kBlurBits;
}

void ApplyBlur(const Job& job, RowRange rows, const Scratch& scratch) {
  const FilterPlan& filters = job.plan.filters;
  const int width = job.level().width;
  uint16_t* const line = reinterpret_cast<uint16_t*>(scratch.row_buffers + scratch.row_pitch) + kMaxBlurRadius;
  for (int view = 0; view < 2; ++view) {
    const GrayView& gray = job.arrays().gray[view];
    for (int y = rows.begin; y < rows.end; ++y) {
      BlurLine(filters, [&](int dy) { return gray.ClampedRow(y + dy); }, width, scratch.row_buffers, line);
      std::fill_n(line - kMaxBlurRadius, kMaxBlurRadius, line[0]);
      std::fill_n(line + width, kMaxBlurRadius, line[width - 1]);
      uint16_t* const out = job.workspace.filter_outputs[view].Row(y);
      BlurLine(filters, [&](int dx) { return line + dx; }, width, scratch.row_buffers, out);
      ReplicateRowEnds(out, width);
    }
  }
}

// Returns the vertical SmoothSobel of the pixels that start at (x, y).
HWY_INLINE WordVec SmoothColumns(const GrayView& gray, int x, int y) {
  return SmoothSobel(LoadU(kWords, gray.ClampedRow(y - 1) + x), LoadU(kWords, gray.Row(y) + x),
                     LoadU(kWords, gray.ClampedRow(y + 1) + x));
}

void ApplySobel(const Job& job, RowRange rows, const Scratch& /*scratch*/) {
  const int width = job.level().width;
  for (int view = 0; view < 2; ++view) {
    const GrayView gray = job.arrays().gray[view];
    for (int y = rows.begin; y < rows.end; ++y) {
      uint16_t* const out = job.workspace.filter_outputs[view].Row(y);
      for (int x = 0; x < width; x += kWordLanes) {
        const auto smooth_row = [&](int dy) {
          const uint16_t* const row = gray.ClampedRow(y + dy) + x;
          return SmoothSobel(LoadU(kWords, row - 1), Load(kWords, row), LoadU(kWords, row + 1));
        };
        Store(ComputeSobelMagnitude(SmoothColumns(gray, x - 1, y), SmoothColumns(gray, x + 1, y), smooth_row(-1),
                                    smooth_row(1), kSplat),
              kWords, out + x);
      }
      ReplicateRowEnds(out, width);
    }
  }
}
