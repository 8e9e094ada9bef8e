// The learned descriptor of one block; see networks/descriptor.h. Activations are laid out as in convolution-inl.h.

// Writes the descriptors as [descriptor byte][kNetworkPixelCount].
HWY_NOINLINE HWY_FLATTEN void RunLastLayer(const PackedLayer& layer, const int32_t* inputs, ImageSize size,
                                           uint8_t* descriptor_bytes) {
  Convolve(layer, inputs, size, [&](int first_output, int pixel_index, const IntVec* sums) {
    IntVec bits = Zero(kInts);
#pragma GCC unroll 8
    for (int i = 0; i < kStoredOutputCount; ++i)
      bits = Or(bits, IfThenElseZero(Gt(sums[i], Zero(kInts)), Set(kInts, 1 << i)));
    const Rebind<uint8_t, Ints> bytes;
    StoreU(DemoteTo(bytes, bits), bytes, descriptor_bytes + first_output / 8 * kNetworkPixelCount + pixel_index);
  });
}

// Writes the network's input for `row_count` rows, starting at (x0, y0). `gray` is passed by value so that stores
// cannot alias it.
void ComputeSoftCensus(const GrayView gray, int x0, int y0, int row_count, int32_t* HWY_RESTRICT quads) {
  constexpr int kPaddedWidth = CeilDiv(kNetworkSide, 16) * 16;
  for (int y = 0; y < row_count; ++y) {
    const uint16_t* const center = gray.ClampedRow(y0 + y) + x0;
    for (int quad = 0; quad < networks::kInputChannelCount / 4; ++quad) {
      const uint16_t* taps[4];
      for (int i = 0; i < 4; ++i) {
        const auto [dx, dy] = networks::GetInputOffset(4 * quad + i);
        taps[i] = gray.ClampedRow(y0 + y + dy) + x0 + dx;
      }
      int32_t* const out = quads + quad * kNetworkPixelCount + y * kNetworkSide;
      for (int x = 0; x < kPaddedWidth; ++x) {
        const auto get_input = [&](int i) { return networks::ComputeSoftSign(taps[i][x], center[x]) << 8 * i; };
        out[x] = get_input(0) | get_input(1) | get_input(2) | get_input(3);
      }
    }
  }
}

// Writes the descriptors and gradients of one view to the kBlockSide elements of `columns`.
void ComputeBlockDescriptors(const Job& job, int view, int block_x, int block_y, const Scratch& scratch,
                             LearnedColumn* columns) {
  constexpr int kRadius = networks::kConvolutionRadius;
  static const std::vector<PackedLayer> layers = PackNetwork(networks::GetDescriptorNetwork());
  const GrayView& gray = job.arrays().gray[view];
  const int row_count = Min(kBlockSide, gray.height - block_y * kBlockSide);
  const int width = Min(kBlockSide, job.level().width - block_x * kBlockSide);
  const auto add_border = [&](int border_px) { return ImageSize{width + 2 * border_px, row_count + 2 * border_px}; };
  // Consecutive layers alternate between two buffers.
  const auto [even_buffer, odd_buffer] = scratch.activations;
  ComputeSoftCensus(gray, block_x * kBlockSide - kRadius, block_y * kBlockSide - kRadius, row_count + 2 * kRadius,
                    even_buffer);
  RunHiddenLayer(layers[0], even_buffer, add_border(kRadius), odd_buffer);
  RunHiddenLayer(layers[1], odd_buffer, add_border(kRadius - 1), even_buffer);
  RunHiddenLayer(layers[2], even_buffer, add_border(0), odd_buffer);
  auto* const descriptor_bytes = reinterpret_cast<uint8_t*>(even_buffer);
  RunLastLayer(layers[3], odd_buffer, add_border(0), descriptor_bytes);

  for (int byte_index = 0; byte_index < LearnedColumn::kDescriptorBytes; ++byte_index) {
    for (int top = 0; top < row_count; top += kLanes) {
      for (int left = 0; left < kBlockSide; left += kLanes) {
        Transpose(descriptor_bytes + byte_index * kNetworkPixelCount + top * kNetworkSide + left, kNetworkSide,
                  columns[left].descriptor[byte_index] + top, sizeof(LearnedColumn));
      }
    }
  }
  CensusColumn census[kBlockSide];
  ComputeBlockFeatures(gray, job.level(), block_x, block_y, census);
  for (int x = 0; x < kBlockSide; ++x) std::memcpy(columns[x].gradient, census[x].gradient, kBlockSide);
}

// The kernel of Stage::kFeatures. The left view's census transform is not stored, because the solver recomputes it
// cheaply. Descriptors are stored for both views, so that a second run with RunOptions::reuse_features can use them.
void ComputeFeatures(const Job& job, int block_x, int block_y, const Scratch& scratch) {
  const LevelPlan& level = job.level();
  const LevelArrays& arrays = job.arrays();
  const int x0 = block_x * kBlockSide;
  const auto replicate_end_columns = [&](auto* columns) {
    if (block_x == 0) std::fill(columns - kTileSide, columns, columns[0]);
    if (block_x == level.block_column_count() - 1)
      std::fill_n(columns + level.width, kTileSide, columns[level.width - 1]);
  };
  if (level.uses_learned_cost) {
    for (const int view : {0, 1})
      ComputeBlockDescriptors(job, view, block_x, block_y, scratch, arrays.GetDescriptors(view, block_y) + x0);
    replicate_end_columns(arrays.GetDescriptors(1, block_y));
  } else {
    ComputeBlockFeatures(arrays.gray[1], level, block_x, block_y, arrays.GetRightCensus(block_y) + x0);
    replicate_end_columns(arrays.GetRightCensus(block_y));
  }
}
