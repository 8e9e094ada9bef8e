// The 3x3 median of the disparity map, with taps job.step.stride pixels apart. A word lane owns a pixel of a row.
//
// If kGuided is set, a tap whose guide value differs from the center's by more than median_contrast is replaced by the
// center's disparity.

template <bool kGuided>
void ApplyMedianToRow(const Job& job, int y) {
  const LevelArrays& arrays = job.arrays();
  const int width = job.level().width;
  const int stride = job.step.stride;
  const uint16_t* cells[3];
  const uint16_t* guide_rows[3];
  for (int i = 0; i < 3; ++i) {
    cells[i] = arrays.map().ClampedRow(y + (i - 1) * stride);
    guide_rows[i] = job.workspace.guide.ClampedRow(y + (i - 1) * stride);
  }
  uint16_t* const out = arrays.maps[1].Row(y);
  const WordVec max_contrast = Set(kWords, job.level().median_contrast);
  const WordVec value_mask = Set(kWords, kValueMask);
  for (int x = 0; x < width; x += kWordLanes) {
    const WordVec cell = Load(kWords, cells[1] + x);
    const WordVec gray = Load(kWords, guide_rows[1] + x);
    const WordVec min_gray = SaturatedSub(gray, max_contrast);
    const WordVec gray_range = Sub(SaturatedAdd(gray, max_contrast), min_gray);
    const auto load_tap = [&](int row, int dx) {
      const WordVec value = LoadU(kWords, cells[row] + x + dx);
      if (!kGuided) return And(value, value_mask);
      return And(
          IfThenElse(IsLessOrEqual(Sub(LoadU(kWords, guide_rows[row] + x + dx), min_gray), gray_range), value, cell),
          value_mask);
    };
    const auto sort_column = [&](int dx) { return SortThree(load_tap(0, dx), load_tap(1, dx), load_tap(2, dx)); };
    const WordVec median = MedianOfNine(
        sort_column(-stride), SortThree(load_tap(0, 0), And(cell, value_mask), load_tap(2, 0)), sort_column(stride));
    Store(Or(median, AndNot(value_mask, cell)), kWords, out + x);
  }
  ReplicateRowEnds(out, width);
}

HWY_FLATTEN void ApplyMedian(const Job& job, RowRange rows, const Scratch& /*scratch*/) {
  for (int y = rows.begin; y < rows.end; ++y) {
    if (job.step.stride > 1) {
      ApplyMedianToRow<true>(job, y);
    } else {
      ApplyMedianToRow<false>(job, y);
    }
  }
}
