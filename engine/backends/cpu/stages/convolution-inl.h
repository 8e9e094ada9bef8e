// One layer of a network on one tile; see networks/network.h.
//
// A 32-bit lane owns a pixel and holds a quad. Activations are laid out as
// [quad][kNetworkPixelCount], where pixel (x, y) of the tile including its border has the index y * kNetworkSide + x.
// A vector may span the end of one row and the start of the next; its results beyond the row's width are never used.

using Ints = Repartition<int32_t, Bytes>;
using IntVec = Vec<Ints>;
inline constexpr Ints kInts;
inline constexpr int kIntLanes = kLanes / 4;

// Whether a lane accumulates two 16-bit sums, as convolution.h describes, rather than one 32-bit sum.
inline constexpr bool kUses16BitSums = HWY_TARGET != HWY_AVX3_DL;

// Adds the four products of each lane's bytes to `partial`. The inputs are below 128, so the sum of two products fits
// 16 bits.
HWY_INLINE IntVec AddProducts(IntVec partial, IntVec inputs, IntVec weights) {
#if HWY_TARGET == HWY_AVX3_DL
  // With the intrinsic, GCC may copy the accumulator before and after the instruction, which halves the throughput.
  asm("vpdpbusd %2, %1, %0" : "+v"(partial.raw) : "v"(inputs.raw), "v"(weights.raw));
  return partial;
#else
  const Repartition<int16_t, Bytes> shorts;
#if HWY_TARGET == HWY_AVX3
  const Vec<decltype(shorts)> pairs{_mm512_maddubs_epi16(inputs.raw, weights.raw)};
#elif HWY_TARGET == HWY_AVX2
  const Vec<decltype(shorts)> pairs{_mm256_maddubs_epi16(inputs.raw, weights.raw)};
#else
  const auto extend_even = [&](IntVec v) { return ShiftRight<8>(ShiftLeft<8>(BitCast(shorts, v))); };
  const auto extend_odd = [&](IntVec v) { return ShiftRight<8>(BitCast(shorts, v)); };
  const auto pairs = Add(Mul(extend_even(inputs), extend_even(weights)), Mul(extend_odd(inputs), extend_odd(weights)));
#endif
  return BitCast(kInts, Add(BitCast(shorts, partial), pairs));
#endif
}

// Converts a result of AddProducts to one 32-bit sum per lane.
HWY_INLINE IntVec WidenSums(IntVec partial) {
#if HWY_TARGET == HWY_AVX3_DL
  return partial;
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_madd_epi16(partial.raw, _mm256_set1_epi16(1))};
#else
  return Add(ShiftRight<16>(ShiftLeft<16>(partial)), ShiftRight<16>(partial));
#endif
}

// The register tile: its partial sums, for kTileOutputCount outputs of kTileVectorCount vectors, fill the registers.
inline constexpr int kTileOutputCount = kLanes == 64 ? 8 : 4;
inline constexpr int kTileVectorCount = kLanes == 64 ? 3 : 2;
// The outputs that are stored together: two quads, or one descriptor byte.
inline constexpr int kStoredOutputCount = networks::kOutputGroupSize;

using OutputGroup = PackedConvolution<kTileOutputCount>;
using PackedLayer = std::vector<OutputGroup>;
using Sums = IntVec[kTileVectorCount][kStoredOutputCount];

std::vector<PackedLayer> PackNetwork(const networks::Network& network) {
  std::vector<PackedLayer> layers;
  layers.reserve(network.layers.size());
  for (const networks::Layer& layer : network.layers) {
    layers.push_back(OutputGroup::PackLayer(network.words, layer, kUses16BitSums));
  }
  return layers;
}

// Calls visit(vector, output) for each element of the register tile, unrolled.
template <class Visitor>
HWY_INLINE void ForEachSum(const Visitor& visit) {
#pragma GCC unroll 24
  for (int i = 0; i < kTileVectorCount * kTileOutputCount; ++i) visit(i % kTileVectorCount, i / kTileVectorCount);
}

// Computes one register tile for the pixels that start at `inputs`, and stores it in `sums` from index `first_output`.
HWY_INLINE void SumProducts(const OutputGroup& group, const int32_t* inputs, Sums& sums, int first_output) {
  ForEachSum([&](int v, int i) { sums[v][first_output + i] = Set(kInts, group.biases[i]); });
  const OutputGroup::Term* term = group.terms.data();
  for (const OutputGroup::Batch& batch : group.batches) {
    IntVec partial[kTileVectorCount][kTileOutputCount];
    ForEachSum([&](int v, int i) { partial[v][i] = kUses16BitSums ? Set(kInts, batch.initial_sums[i]) : Zero(kInts); });
#pragma GCC unroll 1
    for (int remaining = batch.term_count; remaining > 0; --remaining, ++term) {
      ForEachSum([&](int v, int i) {
        const IntVec values = LoadU(kInts, inputs + term->input_offset + v * kIntLanes);
        partial[v][i] = AddProducts(partial[v][i], values, Set(kInts, term->weights[i]));
      });
    }
    ForEachSum(
        [&](int v, int i) { sums[v][first_output + i] = Add(sums[v][first_output + i], WidenSums(partial[v][i])); });
    if (!kUses16BitSums) break;
  }
}

// Evaluates `layer` for vectors that cover `size`, and calls store_sums(first_output, pixel_index, sums) for each
// vector and each kStoredOutputCount outputs.
template <class StoreSums>
HWY_INLINE void Convolve(const PackedLayer& layer, const int32_t* inputs, ImageSize size, const StoreSums& store_sums) {
  const OutputGroup* const groups = layer.data();
  const int output_count = static_cast<int>(layer.size()) * kTileOutputCount;
  const auto skip_row_end = [&](int pixel_index) {
    return pixel_index % kNetworkSide < size.width ? pixel_index : CeilDiv(pixel_index, kNetworkSide) * kNetworkSide;
  };
  for (int pixel_index = 0; pixel_index < size.height * kNetworkSide;
       pixel_index = skip_row_end(pixel_index + kTileVectorCount * kIntLanes)) {
    for (int first_output = 0; first_output < output_count; first_output += kStoredOutputCount) {
      Sums sums;
#pragma GCC unroll 2
      for (int i = 0; i < kStoredOutputCount; i += kTileOutputCount)
        SumProducts(groups[(first_output + i) / kTileOutputCount], inputs + pixel_index, sums, i);
#pragma GCC unroll 3
      for (int v = 0; v < kTileVectorCount; ++v) store_sums(first_output, pixel_index + v * kIntLanes, sums[v]);
    }
  }
}

// Clamps four channels to the range of an activation, and packs them into quads.
HWY_INLINE IntVec PackActivations(IntVec first, IntVec second, IntVec third, IntVec fourth) {
#if HWY_TARGET == HWY_AVX2
  // Saturating packs clamp to 127, and leave each segment's bytes ordered by channel.
  const __m256i bytes =
      _mm256_packs_epi16(_mm256_packs_epi32(first.raw, second.raw), _mm256_packs_epi32(third.raw, fourth.raw));
  const __m256i order =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
  return {_mm256_shuffle_epi8(_mm256_max_epi8(bytes, _mm256_setzero_si256()), order)};
#else
  const auto clamp = [](IntVec v) { return Min(Max(v, Zero(kInts)), Set(kInts, networks::kMaxActivation)); };
  return Or(Or(clamp(first), ShiftLeft<8>(clamp(second))),
            Or(ShiftLeft<16>(clamp(third)), ShiftLeft<24>(clamp(fourth))));
#endif
}

// Writes the layer's activations as quads.
HWY_NOINLINE HWY_FLATTEN void RunHiddenLayer(const PackedLayer& layer, const int32_t* inputs, ImageSize size,
                                             int32_t* outputs) {
  Convolve(layer, inputs, size, [&](int first_output, int pixel_index, const IntVec* sums) {
    const OutputGroup* const groups = &layer[static_cast<size_t>(first_output) / kTileOutputCount];
    const auto rescale = [&](int i) {
      return ShiftRightSame(sums[i], groups[i / kTileOutputCount].shifts[i % kTileOutputCount]);
    };
#pragma GCC unroll 2
    for (int i = 0; i < kStoredOutputCount; i += 4) {
      const IntVec quad = PackActivations(rescale(i), rescale(i + 1), rescale(i + 2), rescale(i + 3));
      StoreU(quad, kInts, outputs + (first_output + i) / 4 * kNetworkPixelCount + pixel_index);
    }
  });
}
