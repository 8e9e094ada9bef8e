// Rectifies a pair by bilinear sampling through its RectificationMaps.
//
// A vector segment owns a SourceRun, and a word lane owns one pixel of that run. The segment loads the four 16-byte
// rows of the run's source window, from which byte shuffles select the taps. No gather instruction is needed.

static_assert(sizeof(SourceRun) == kTileSide && kWindowColumns == kTileSide && kWindowRows == 4);

void SplitRawChannels(const Job& job, RowRange rows, const Scratch& /*scratch*/) {
  constexpr int kChunkSize = 1024;
  uint16_t padded[kChunkSize + 2 * kMaxMedianStride];
  uint16_t* const words = padded + kMaxMedianStride;
  for (int view = 0; view < 2; ++view) {
    const ImageView& image = view == 0 ? job.pair.left : job.pair.right;
    for (int y = rows.begin; y < rows.end; ++y) {
      for (int first = 0; first < image.width; first += kChunkSize) {
        const int count = Min(kChunkSize, image.width - first);
        ConvertRowToGray(GetRow(image, y) + first * BytesPerPixel(image.format), image.format, count, job.gray_mapping,
                         words);
        uint8_t* const high = job.raw_channels.GetRow(view, 0, y) + first;
        for (int x = 0; x < count; ++x) high[x] = words[x] >> 8;
        if (job.raw_channels.channel_count == 1) continue;
        uint8_t* const low = job.raw_channels.GetRow(view, 1, y) + first;
        for (int x = 0; x < count; ++x) low[x] = words[x];
      }
    }
  }
}

// The 8-bit channels of one raw view; see RawChannels.
struct RawView {
  const uint8_t* high;
  const uint8_t* low;  // Null if all low bytes are 0.
  ptrdiff_t pitch;
  ImageSize size;
};

// The four taps of each pixel in one channel. In a lane, the low byte is the left tap and the high byte is the right
// tap.
struct Taps {
  WordVec upper;
  WordVec lower;
};

// `window_offsets` has the offset of each segment's window in `channel`. Within that window, `columns` has the columns
// of each pixel's left and right taps as two bytes, and `rows` has the row of its upper taps, from 0 to 2.
HWY_INLINE Taps FetchTaps(const uint8_t* channel, ptrdiff_t pitch, const ptrdiff_t* window_offsets, WordVec columns,
                          WordVec rows) {
  const auto fetch_row = [&](int row) {
    const ByteVec window = LoadSegments([&](int segment) { return channel + row * pitch + window_offsets[segment]; });
    return TableLookupBytes(window, columns);
  };
  const WordVec second = fetch_row(1);
  const WordVec third = fetch_row(2);
  const auto in_first = Eq(rows, Zero(kWords));
  const auto in_second = Eq(rows, Set(kWords, 1));
  return {IfThenElse(in_first, fetch_row(0), IfThenElse(in_second, second, third)),
          IfThenElse(in_first, second, IfThenElse(in_second, third, fetch_row(3)))};
}

// InterpolateLinear for vectors, with the fraction in the high byte of each lane.
HWY_INLINE WordVec InterpolateLanes(WordVec a, WordVec b, WordVec fraction) {
  return Add(Sub(a, MulHigh(a, fraction)), MulHigh(b, fraction));
}

// Samples kSegmentCount runs. The result is unspecified for a run that has no window.
template <bool kHasLowBytes>
HWY_INLINE WordVec SampleWindows(const RawView& raw, const SourceRun* runs) {
  ptrdiff_t window_offsets[kSegmentCount];
#pragma GCC unroll 4
  for (int i = 0; i < kSegmentCount; ++i) window_offsets[i] = runs[i].window_y * raw.pitch + Max(runs[i].window_x, 0);
  // The eight words of a SourceRun are x (two), y (two), step_x, step_y, window_x and window_y. A position relative to
  // the window fits 16 bits, so the high words of x and y are not needed.
  const WordVec fields = LoadU(kWords, reinterpret_cast<const uint16_t*>(runs));
  const WordVec pixel_index = And(Iota(kWords, 0), Set(kWords, kRunPixels - 1));
  const auto get_position = [&](WordVec start, WordVec step, WordVec window_origin) {
    return Sub(Add(start, Mul(pixel_index, step)), ShiftLeft<kSourceBits>(window_origin));
  };
  const WordVec x = get_position(Broadcast<0>(fields), Broadcast<4>(fields), Broadcast<6>(fields));
  const WordVec y = get_position(Broadcast<2>(fields), Broadcast<5>(fields), Broadcast<7>(fields));
  const WordVec high_byte_mask = Set(kWords, 0xFF00);
  const WordVec columns = Add(Or(ShiftRight<8>(x), And(x, high_byte_mask)), Set(kWords, 0x0100));
  const WordVec rows = ShiftRight<8>(y);

  const Taps high = FetchTaps(raw.high, raw.pitch, window_offsets, columns, rows);
  const Taps low =
      kHasLowBytes ? FetchTaps(raw.low, raw.pitch, window_offsets, columns, rows) : Taps{Zero(kWords), Zero(kWords)};
  const auto interpolate_row = [&](WordVec high_taps, WordVec low_taps) {
    return InterpolateLanes(Or(ShiftLeft<8>(high_taps), AndNot(high_byte_mask, low_taps)),
                            Or(And(high_taps, high_byte_mask), ShiftRight<8>(low_taps)), ShiftLeft<8>(x));
  };
  return InterpolateLanes(interpolate_row(high.upper, low.upper), interpolate_row(high.lower, low.lower),
                          ShiftLeft<8>(y));
}

// The scalar fallback for a run that has no window.
HWY_NOINLINE void SampleRun(const RawView& raw, const SourceRun& run, uint16_t* out) {
  for (int i = 0; i < kRunPixels; ++i) {
    out[i] = SampleBilinear(GetSourcePoint(run, i, raw.size), [&](int x, int y) {
      return raw.high[y * raw.pitch + x] << 8 | (raw.low == nullptr ? 0 : raw.low[y * raw.pitch + x]);
    });
  }
}

template <bool kHasLowBytes>
void RectifyRow(const RawView raw, const SourceRun* HWY_RESTRICT runs, int width, uint16_t* HWY_RESTRICT out) {
  const bool has_windows = raw.size.width >= kWindowColumns && raw.size.height >= kWindowRows;
  for (int x = 0; x < width; x += kWordLanes, runs += kSegmentCount) {
    if (has_windows) Store(SampleWindows<kHasLowBytes>(raw, runs), kWords, out + x);
#pragma GCC unroll 4
    for (int i = 0; i < kSegmentCount; ++i) {
      if (HWY_UNLIKELY(runs[i].window_x < 0)) SampleRun(raw, runs[i], out + x + i * kRunPixels);
    }
  }
  ReplicateRowEnds(out, width);
}

void Rectify(const Job& job, RowRange rows, const Scratch& /*scratch*/) {
  const RectificationMaps& maps = *job.pair.rectification->maps;
  const RawChannels& channels = job.raw_channels;
  for (int view = 0; view < 2; ++view) {
    const ImageView& image = view == 0 ? job.pair.left : job.pair.right;
    const RawView raw{.high = channels.channel_count > 0 ? channels.GetRow(view, 0, 0) : GetRow(image, 0),
                      .low = channels.channel_count > 1 ? channels.GetRow(view, 1, 0) : nullptr,
                      .pitch = channels.channel_count > 0 ? image.width : static_cast<ptrdiff_t>(image.Stride()),
                      .size = maps.raw_size()};
    const auto rectify_row = raw.low == nullptr ? RectifyRow<false> : RectifyRow<true>;
    for (int y = rows.begin; y < rows.end; ++y) {
      rectify_row(raw, maps.Row(view, y), maps.size().width, job.arrays().gray[view].Row(y));
      WriteGrayOutputRow(job, view, y);
    }
  }
}
