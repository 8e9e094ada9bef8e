// The correlation and periodicity tests; see core/evidence.h. The compiler vectorizes the scalar loops.
//
// There are three passes, each over rows of correlation blocks: sums per block, tests per window, and their effect on
// the pixels. The even rows of correlation blocks also process the row of periodicity blocks that starts there.

// Writes ComputeCorrelationGradient for row y. `smoothed` is temporary, with one element of padding on each side.
HWY_INLINE void ComputeCorrelationGradients(const GrayView gray, int y, uint16_t* HWY_RESTRICT smoothed,
                                            int16_t* HWY_RESTRICT gradients) {
  const uint16_t* const above = gray.ClampedRow(y - 1);
  const uint16_t* const center = gray.Row(y);
  const uint16_t* const below = gray.ClampedRow(y + 1);
  for (int x = 0; x < gray.width; x += kWordLanes) {
    StoreU(SmoothSobel(Load(kWords, above + x), Load(kWords, center + x), Load(kWords, below + x)), kWords,
           smoothed + x);
  }
  smoothed[-1] = smoothed[0];
  smoothed[gray.width] = smoothed[gray.width - 1];
  for (int x = 0; x < gray.width; ++x) gradients[x] = ComputeCorrelationGradient(smoothed[x - 1], smoothed[x + 1]);
}

void SumCorrelationBlocks(const Job& job, int block_y, const Scratch& scratch) {
  const LevelPlan& level = job.level();
  const EvidenceArrays& evidence = job.workspace.evidence;
  const int width = level.width;
  const int block_count = evidence.products.width;
  const int min_disparity = level.min_disparity;
  auto* const words = reinterpret_cast<int16_t*>(scratch.row_buffers);
  auto* HWY_RESTRICT const smoothed = reinterpret_cast<uint16_t*>(words) + 1;
  int16_t* HWY_RESTRICT const left = words + scratch.row_pitch;
  int16_t* HWY_RESTRICT const right = words + 2 * scratch.row_pitch;
  int16_t* HWY_RESTRICT const warped = words + 3 * scratch.row_pitch;
  // Sums over the two sampled rows. They are at most 2 * 96 * 96 and 4 * 96 * 96, so they fit 16 bits.
  int16_t* HWY_RESTRICT const products = words + 4 * scratch.row_pitch;
  auto* HWY_RESTRICT const energies = reinterpret_cast<uint16_t*>(words + 5 * scratch.row_pitch);
  std::fill_n(products, block_count * kCorrelationBlockSide, 0);
  std::fill_n(energies, block_count * kCorrelationBlockSide, 0);
  int16_t* HWY_RESTRICT const totals = scratch.window_sums;
  std::fill_n(totals, block_count * kCorrelationBlockSide, 0);
  for (int y = block_y * kCorrelationBlockSide; y < Min((block_y + 1) * kCorrelationBlockSide, level.height); y += 2) {
    ComputeCorrelationGradients(job.unfiltered_gray()[0], y, smoothed, left);
    ComputeCorrelationGradients(job.unfiltered_gray()[1], y, smoothed, right);
    const uint16_t* HWY_RESTRICT const cells = job.arrays().map().Row(y);
    const auto last_x = static_cast<int16_t>(width - 1);
    for (int16_t x = 0; x <= last_x; ++x) {
      const auto right_x = static_cast<int16_t>(GetCorrespondingColumn(x, cells[x], min_disparity));
      warped[x] = std::clamp<int16_t>(right_x, 0, last_x);
    }
#pragma GCC unroll 8
    for (int x = 0; x < width; ++x) warped[x] = right[warped[x]];
    for (int x = 0; x < width; ++x) {
      products[x] += left[x] * warped[x];
      energies[x] += left[x] * left[x] + warped[x] * warped[x];
      totals[x] += left[x] + warped[x];
    }
  }
  int32_t* HWY_RESTRICT const block_products = evidence.products.Row(block_y);
  int32_t* HWY_RESTRICT const block_energies = evidence.energies.Row(block_y);
  int16_t* HWY_RESTRICT const block_totals = evidence.totals.Row(block_y);
  for (int i = 0; i < block_count; ++i) {
    block_totals[i] = totals[4 * i] + totals[4 * i + 1] + totals[4 * i + 2] + totals[4 * i + 3];
    block_products[i] = products[4 * i] + products[4 * i + 1] + products[4 * i + 2] + products[4 * i + 3];
    block_energies[i] = energies[4 * i] + energies[4 * i + 1] + energies[4 * i + 2] + energies[4 * i + 3];
  }
}

// A byte lane owns a lag.
void SumPeriodicityBlocks(const Job& job, int block_y, const Scratch& scratch) {
  const EvidenceArrays& evidence = job.workspace.evidence;
  const GrayView gray = job.unfiltered_gray()[0];
  const int half_width = CeilDiv(gray.width, 2);
  const int block_count = evidence.magnitudes.width;
  auto* HWY_RESTRICT const half = reinterpret_cast<uint16_t*>(scratch.row_buffers) + 2;
  auto* HWY_RESTRICT const gradients = reinterpret_cast<uint8_t*>(scratch.row_buffers + scratch.row_pitch);
  const int y = block_y * kPeriodicityBlockSide + kPeriodicityRowOffset;
  DownsampleRow(gray.ClampedRow(y), gray.ClampedRow(y + 1), half_width, half);
  half[-2] = half[-1] = half[0];
  half[half_width + 1] = half[half_width] = half[half_width - 1];
  // The offset makes the gradients unsigned.
  for (int x = 0; x < half_width; ++x) {
    gradients[x] = ComputePeriodicityGradient([=](int column) { return half[column]; }, x) + kMaxPeriodicityGradient;
  }
  std::fill_n(gradients + half_width, kPeriodicitySamplesPerBlock + kMaxLag, kMaxPeriodicityGradient);

  const CappedTag<uint8_t, kMaxLag> lag_tag;
  uint8_t* HWY_RESTRICT const differences = evidence.differences.Row(block_y);
  uint8_t* HWY_RESTRICT const magnitudes = evidence.magnitudes.Row(block_y);
  for (int block = 0; block < block_count; ++block) {
    const uint8_t* const samples = gradients + block * kPeriodicitySamplesPerBlock;
    for (int lag = 0; lag < kMaxLag; lag += MaxLanes(lag_tag)) {
      auto sum = Zero(lag_tag);
#pragma GCC unroll 4
      for (int i = 0; i < kPeriodicitySamplesPerBlock; ++i) {
        sum = Add(sum, AbsoluteDifference(Set(lag_tag, samples[i]), LoadU(lag_tag, samples + i + 1 + lag)));
      }
      StoreU(sum, lag_tag, differences + block * kMaxLag + lag);
    }
  }
  for (int block = 0; block < block_count; ++block) {
    int magnitude = 0;
    for (int i = 0; i < kPeriodicitySamplesPerBlock; ++i) {
      magnitude += Distance(gradients[block * kPeriodicitySamplesPerBlock + i], kMaxPeriodicityGradient);
    }
    magnitudes[block] = magnitude;
  }
}

void SumEvidenceBlocks(const Job& job, RowRange block_rows, const Scratch& scratch) {
  for (int block_y = block_rows.begin; block_y < block_rows.end; ++block_y) {
    if (job.plan.validation.min_correlation > 0) SumCorrelationBlocks(job, block_y, scratch);
    if (job.plan.validation.lag_count > 0 && block_y % 2 == 0) SumPeriodicityBlocks(job, block_y / 2, scratch);
  }
}

// Writes the sums of up to kRowCount rows of `blocks` from `first_row`, followed by `padding` zeros.
template <int kRowCount, class Block, class Sum>
HWY_INLINE void SumRows(const BasicImageView<Block> blocks, int first_row, int padding, Sum* HWY_RESTRICT sums) {
  std::fill_n(sums + blocks.width, padding, 0);
  if (blocks.height < kRowCount) {
    std::fill_n(sums, blocks.width, 0);
    for (int y = 0; y < blocks.height; ++y) {
      for (int x = 0; x < blocks.width; ++x) sums[x] += blocks.Row(y)[x];
    }
    return;
  }
  const Block* HWY_RESTRICT const row = blocks.Row(first_row);
  const ptrdiff_t pitch = blocks.pitch();
  for (int x = 0; x < blocks.width; ++x) {
    Sum sum = 0;
#pragma GCC unroll 8
    for (int i = 0; i < kRowCount; ++i) sum += row[i * pitch + x];
    sums[x] = sum;
  }
}

// Sets out[x] if any of the kWindowWidth elements of `flags` that end at x is set. `flags` is padded with zeros.
template <int kWindowWidth>
HWY_INLINE void DilateRow(const uint8_t* HWY_RESTRICT flags, int width, uint8_t* HWY_RESTRICT out) {
  for (int x = 0; x < width; ++x) {
    uint8_t any = out[x];
#pragma GCC unroll 10
    for (int i = 0; i < kWindowWidth; ++i) any |= flags[x - i];
    out[x] = any;
  }
}

void TestCorrelationWindows(const Job& job, int window_y, const Scratch& scratch) {
  const EvidenceArrays& evidence = job.workspace.evidence;
  const int block_count = evidence.products.width;
  const int min_correlation = job.plan.validation.min_correlation;
  const ptrdiff_t pitch = scratch.row_pitch / 2;
  auto* HWY_RESTRICT const products = reinterpret_cast<int32_t*>(scratch.row_buffers);
  int32_t* HWY_RESTRICT const energies = products + pitch;
  SumRows<kCorrelationWindowHeight>(evidence.products, window_y, 2 * kWideWindowWidth, products);
  SumRows<kCorrelationWindowHeight>(evidence.energies, window_y, 2 * kWideWindowWidth, energies);
  int32_t* HWY_RESTRICT const narrow_products = products + 2 * pitch;
  int32_t* HWY_RESTRICT const narrow_energies = products + 3 * pitch;
  for (int x = 0; x < block_count + kNarrowWindowWidth; ++x) {
    narrow_products[x] = products[x] + products[x + 1] + products[x + 2] + products[x + 3];
    narrow_energies[x] = energies[x] + energies[x + 1] + energies[x + 2] + energies[x + 3];
  }

  std::fill_n(products + 4 * pitch, 2 * pitch, 0);
  auto* HWY_RESTRICT const narrow_failures = reinterpret_cast<uint8_t*>(products + 4 * pitch) + kWideWindowWidth;
  auto* HWY_RESTRICT const wide_failures = reinterpret_cast<uint8_t*>(products + 5 * pitch) + kWideWindowWidth;
  uint8_t* HWY_RESTRICT const weights = evidence.weights.Row(window_y);
  const int narrow_count = CountWindows(block_count, kNarrowWindowWidth);
  for (int x = 0; x < narrow_count; ++x) {
    narrow_failures[x] = FailsNarrowWindowTest({narrow_products[x], narrow_energies[x]}, min_correlation);
  }
  for (int x = 0; x < narrow_count && job.needs_margin; ++x) {
    weights[x] = ComputeCorrelationWeight({narrow_products[x], narrow_energies[x]});
  }
  const int wide_count = CountWindows(block_count, kWideWindowWidth);
  int16_t* HWY_RESTRICT const totals = scratch.window_sums;  // A column of blocks sums to at most 64 * 2 * 96.
  SumRows<kCorrelationWindowHeight>(evidence.totals, window_y, kWideWindowWidth, totals);
  for (int x = 0; x < wide_count; ++x) {
    int total = 0;
#pragma GCC unroll 8
    for (int i = 0; i < kWideWindowWidth; ++i) total += totals[x + i];
    wide_failures[x] = FailsWideWindowTest({narrow_products[x] + narrow_products[x + kNarrowWindowWidth],
                                            narrow_energies[x] + narrow_energies[x + kNarrowWindowWidth]},
                                           total, min_correlation);
  }
  uint8_t* const uncorrelated = evidence.uncorrelated.Row(window_y);
  std::fill_n(uncorrelated, block_count, 0);
  DilateRow<kNarrowWindowWidth>(narrow_failures, block_count, uncorrelated);
  DilateRow<kWideWindowWidth>(wide_failures, block_count, uncorrelated);
}

// A word lane owns a lag, and the window's sums slide along the row.
void TestPeriodicityWindows(const Job& job, int window_y, const Scratch& scratch) {
  const EvidenceArrays& evidence = job.workspace.evidence;
  const int block_count = evidence.magnitudes.width;
  auto* HWY_RESTRICT const differences = scratch.window_sums;
  auto* HWY_RESTRICT const magnitudes = reinterpret_cast<int16_t*>(scratch.row_buffers);
  SumRows<kPeriodicityWindowHeight>(evidence.differences, window_y, kPeriodicityWindowWidth * kMaxLag, differences);
  SumRows<kPeriodicityWindowHeight>(evidence.magnitudes, window_y, kPeriodicityWindowWidth, magnitudes);
  uint8_t* const periodic = evidence.periodic.Row(window_y);
  std::fill_n(periodic, block_count, 0);

  const RebindToSigned<Words> lag_tag;
  constexpr int kVectorCount = kMaxLag / kWordLanes;
  Vec<decltype(lag_tag)> sums[kVectorCount];
  for (auto& sum : sums) sum = Zero(lag_tag);
  int magnitude = 0;
  const int window_count = CountWindows(block_count, kPeriodicityWindowWidth);
  for (int x = 1 - kPeriodicityWindowWidth; x < window_count; ++x) {
    const int last_x = x + kPeriodicityWindowWidth - 1;
    magnitude += magnitudes[last_x];
    for (int i = 0; i < kVectorCount; ++i) {
      sums[i] = Add(sums[i], Load(lag_tag, differences + last_x * kMaxLag + i * kWordLanes));
    }
    if (x < 0) continue;
    const auto find_lags_below = [&](int limit) {
      uint8_t bytes[sizeof(uint32_t) + 8];
      for (int i = 0; i < kVectorCount; ++i) {
        StoreMaskBits(lag_tag, Lt(sums[i], Set(lag_tag, limit)), bytes + i * kWordLanes / 8);
      }
      return LoadPixel<uint32_t>(bytes, 0);
    };
    auto minima = sums[0];
    for (int i = 1; i < kVectorCount; ++i) minima = Min(minima, sums[i]);
    const int similar_limit = GetMaxSimilarDifference(magnitude) + 1;
    if (IsTextured(magnitude) && !AllFalse(lag_tag, Lt(minima, Set(lag_tag, similar_limit))) &&
        IsPeriodic(~find_lags_below(GetMinDissimilarDifference(magnitude)), find_lags_below(similar_limit),
                   job.plan.validation.lag_count)) {
      std::fill_n(periodic + x, Min(kPeriodicityWindowWidth + kPeriodicityExtension, block_count - x), 1);
    }
    magnitude -= magnitudes[x];
    for (int i = 0; i < kVectorCount; ++i) {
      sums[i] = Sub(sums[i], Load(lag_tag, differences + x * kMaxLag + i * kWordLanes));
    }
  }
}

void TestEvidenceWindows(const Job& job, RowRange block_rows, const Scratch& scratch) {
  const EvidenceArrays& evidence = job.workspace.evidence;
  for (int y = block_rows.begin; y < block_rows.end; ++y) {
    if (y < evidence.uncorrelated.height) TestCorrelationWindows(job, y, scratch);
    if (y % 2 == 0 && y / 2 < evidence.periodic.height) TestPeriodicityWindows(job, y / 2, scratch);
  }
}

// Writes the union of the rows of `windows` that cover the block row `block_y`.
HWY_INLINE void MergeWindowRows(const BasicImageView<uint8_t> windows, int block_y, int window_height,
                                uint8_t* HWY_RESTRICT out) {
  for (int y = Max(block_y - window_height + 1, 0); y <= Min(block_y, windows.height - 1); ++y) {
    const uint8_t* HWY_RESTRICT const row = windows.Row(y);
    for (int x = 0; x < windows.width; ++x) out[x] |= row[x];
  }
}

// Clears the elements of `uncorrelated` for which IsBlockConfirmed holds. `sums` is temporary.
HWY_INLINE void ExemptConfirmedBlocks(const EvidenceArrays& evidence, int block_y, int32_t* HWY_RESTRICT sums,
                                      uint8_t* HWY_RESTRICT uncorrelated) {
  const int block_count = evidence.products.width;
  const int top = Max(block_y - kConfirmationRadius, 0);
  const int row_count = Min(block_y + kConfirmationRadius + 1, evidence.products.height) - top;
  int32_t* HWY_RESTRICT const products = sums;
  int32_t* HWY_RESTRICT const energies = sums + block_count;
  const auto sum_column = [&](const BasicImageView<int32_t>& blocks, int32_t* out) {
    SumRows<2 * kConfirmationRadius + 1>(MakeView(blocks.Row(top), block_count, row_count), 0, 0, out);
  };
  sum_column(evidence.products, products);
  sum_column(evidence.energies, energies);
  for (int x = 0; x < block_count; ++x) uncorrelated[x] &= IsBlockConfirmed({products[x], energies[x]}) ? 0 : 1;
}

void ApplyEvidence(const Job& job, RowRange block_rows, const Scratch& scratch) {
  const EvidenceArrays& evidence = job.workspace.evidence;
  const ValidationPlan& validation = job.plan.validation;
  const int width = job.level().width;
  const int height = job.level().height;
  const int block_count = CeilDiv(width, kCorrelationBlockSide);
  const int min_confidence = validation.min_confidence;
  auto* HWY_RESTRICT const uncorrelated = reinterpret_cast<uint8_t*>(scratch.row_buffers);
  uint8_t* HWY_RESTRICT const periodic = uncorrelated + scratch.row_pitch;
  // These two have one element per pixel, and are written a block at a time.
  auto* HWY_RESTRICT const pixel_weights = uncorrelated + 2 * scratch.row_pitch;
  auto* HWY_RESTRICT const pixel_flags = reinterpret_cast<uint16_t*>(scratch.row_buffers + scratch.row_pitch);
  for (int block_y = block_rows.begin; block_y < block_rows.end; ++block_y) {
    std::fill_n(uncorrelated, block_count + 1, 0);
    std::fill_n(periodic, block_count, 0);
    MergeWindowRows(evidence.uncorrelated, block_y, kCorrelationWindowHeight, uncorrelated);
    if (validation.min_correlation > 0) {
      ExemptConfirmedBlocks(evidence, block_y, reinterpret_cast<int32_t*>(scratch.row_buffers + 2 * scratch.row_pitch),
                            uncorrelated);
    }
    MergeWindowRows(evidence.periodic, block_y / 2, kPeriodicityWindowHeight, periodic);
    for (int x = 0; x < CeilDiv(block_count, 2); ++x) {
      uncorrelated[2 * x] |= periodic[x];
      uncorrelated[2 * x + 1] |= periodic[x];
    }
    WriteRow(pixel_flags, block_count,
             [&](int x) { return uncorrelated[x] != 0 ? uint64_t{0x0001'0001'0001'0001} * kUnreliable : 0; });
    const bool scales_margin = job.needs_margin && validation.min_correlation > 0;
    if (scales_margin) {
      const uint8_t* const weights =
          evidence.weights.Row(GetCenteredWindow(block_y, evidence.products.height, kCorrelationWindowHeight));
      WriteRow(pixel_weights, block_count,
               [&](int x) { return 0x01010101U * weights[GetCenteredWindow(x, block_count, kNarrowWindowWidth)]; });
    }
    for (int y = block_y * kCorrelationBlockSide; y < Min((block_y + 1) * kCorrelationBlockSide, height); ++y) {
      uint16_t* HWY_RESTRICT const cells = job.arrays().map().Row(y);
      uint8_t* HWY_RESTRICT const margins = job.arrays().margin.Row(y);
      for (int x = 0; x < width; ++x) cells[x] |= pixel_flags[x];
      if (scales_margin) {
        for (int x = 0; x < width; ++x) margins[x] = ApplyCorrelationWeight(margins[x], pixel_weights[x]);
      }
      if (min_confidence > 0) {
        for (int x = 0; x < width; ++x) cells[x] |= ComputeConfidence(0, margins[x]) < min_confidence ? kUnreliable : 0;
      }
    }
  }
}
