// Converts the input views to 16-bit grayscale, and builds the image pyramid. A lane owns a pixel of a row. The
// compiler vectorizes the scalar loops.

// `mapping` applies only to kMono16 input.
void ConvertRowToGray(const uint8_t* HWY_RESTRICT in, PixelFormat format, int width, GrayMapping mapping,
                      uint16_t* HWY_RESTRICT out) {
  if (format == PixelFormat::kMono8) {
    for (int x = 0; x < width; ++x) out[x] = in[x] << 8;
  } else if (format == PixelFormat::kMono16) {
    // GrayMapping::Apply in 16-bit arithmetic.
    const uint16_t offset = mapping.offset;
    const uint16_t factor = 1 << mapping.shift;
    const uint16_t max_value = 0xFFFF >> mapping.shift;
    for (int x = 0; x < width; ++x) {
      out[x] = std::min<uint16_t>(std::max(LoadPixel<uint16_t>(in, x), offset) - offset, max_value) * factor;
    }
  } else if (format == PixelFormat::kRgb8) {
    for (int x = 0; x < width; ++x) out[x] = Luma(in[3 * x], in[3 * x + 1], in[3 * x + 2]) << 8;
  } else {
    for (int x = 0; x < width; ++x) out[x] = Luma(in[3 * x + 2], in[3 * x + 1], in[3 * x]) << 8;
  }
  ReplicateRowEnds(out, width);
}

// Writes row y of one view to RunOutputs::grayscale, if that is set.
void WriteGrayOutputRow(const Job& job, int view, int y) {
  if (!job.outputs.grayscale) return;
  const int width = job.level().width;
  const uint16_t* HWY_RESTRICT const gray = job.arrays().gray[view].Row(y);
  uint8_t* HWY_RESTRICT const out = GetRow((*job.outputs.grayscale)[view], y);
  for (int x = 0; x < width; ++x) out[x] = gray[x] >> 8;
}

void ConvertToGray(const Job& job, RowRange rows, const Scratch& /*scratch*/) {
  for (int view = 0; view < 2; ++view) {
    const ImageView& image = view == 0 ? job.pair.left : job.pair.right;
    for (int y = rows.begin; y < rows.end; ++y) {
      ConvertRowToGray(GetRow(image, y), image.format, image.width, job.gray_mapping, job.arrays().gray[view].Row(y));
      WriteGrayOutputRow(job, view, y);
    }
  }
}

// Writes `width` pixels, and up to a vector more, of the next coarser level from two rows of the finer one.
HWY_INLINE void DownsampleRow(const uint16_t* top, const uint16_t* bottom, int width, uint16_t* out) {
  for (int x = 0; x < width; x += kWordLanes) {
    const WordVec top_first = Load(kWords, top + 2 * x);
    const WordVec top_second = Load(kWords, top + 2 * x + kWordLanes);
    const WordVec bottom_first = Load(kWords, bottom + 2 * x);
    const WordVec bottom_second = Load(kWords, bottom + 2 * x + kWordLanes);
    StoreU(Average2x2(ConcatEven(kWords, top_second, top_first), ConcatOdd(kWords, top_second, top_first),
                      ConcatEven(kWords, bottom_second, bottom_first), ConcatOdd(kWords, bottom_second, bottom_first)),
           kWords, out + x);
  }
}

void Downsample(const Job& job, RowRange rows, const Scratch& /*scratch*/) {
  const int width = job.level().width;
  for (int view = 0; view < 2; ++view) {
    const GrayView& finer = job.workspace.levels[job.step.level - 1].gray[view];
    for (int y = rows.begin; y < rows.end; ++y) {
      uint16_t* out = job.arrays().gray[view].Row(y);
      DownsampleRow(finer.Row(2 * y), finer.ClampedRow(2 * y + 1), width, out);
      ReplicateRowEnds(out, width);
    }
  }
}
