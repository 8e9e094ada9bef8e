// Cross-lane operations on vectors whose word lanes hold consecutive labels of one pixel.

inline constexpr int kMaxLabelVectors = kMaxDisparities / kWordLanes;

// Returns a vector with `value` in every lane. It is the `broadcast` argument of plan/volume_arithmetic-inl.h.
struct Splat {
  HWY_INLINE WordVec operator()(int value) const { return Set(kWords, static_cast<uint16_t>(value)); }
};
inline constexpr Splat kSplat;

// Returns the lanes from kOffset of the concatenation of `low` and `high`. kOffset must be 1 or kWordLanes - 1.
template <int kOffset>
HWY_INLINE WordVec ConcatShift(WordVec low, WordVec high) {
#if HWY_TARGET == HWY_AVX3
  // Highway 1.0 has no cross-segment permutation of 16-bit lanes.
  return WordVec{_mm512_permutex2var_epi16(low.raw, Iota(kWords, kOffset).raw, high.raw)};
#elif HWY_TARGET == HWY_AVX2
  const WordVec middle = ConcatLowerUpper(kWords, high, low);
  return kOffset == 1 ? CombineShiftRightBytes<2>(kWords, middle, low)
                      : CombineShiftRightBytes<14>(kWords, high, middle);
#else
  return CombineShiftRightBytes<2 * kOffset>(kWords, high, low);
#endif
}

// ConcatShift for any run-time offset below kWordLanes.
HWY_INLINE WordVec ConcatShiftBy(int offset, WordVec low, WordVec high) {
#if HWY_TARGET == HWY_AVX3
  return WordVec{_mm512_permutex2var_epi16(low.raw, Add(Iota(kWords, 0), kSplat(offset)).raw, high.raw)};
#else
  if constexpr (kWordLanes > 8) (offset < 8 ? high : low) = ConcatLowerUpper(kWords, high, low);
  // The byte shuffles operate within segments, and return 0 for an index whose most significant bit is set.
  const ByteVec index = Add(And(Iota(kBytes, 0), Set(kBytes, 15)), Set(kBytes, offset % 8 * 2));
  const ByteVec low_index = Or(index, ShiftLeft<3>(And(index, Set(kBytes, 16))));
  return BitCast(kWords, Or(TableLookupBytesOr0(BitCast(kBytes, low), low_index),
                            TableLookupBytesOr0(BitCast(kBytes, high), Sub(index, Set(kBytes, 16)))));
#endif
}

// Lane i of the result is the minimum over all lanes of vectors[i % 4]. The four combined reductions cost little more
// than one.
HWY_INLINE WordVec ReduceMin4(const WordVec (&vectors)[4]) {
  const Repartition<uint32_t, Words> pairs;
  const Repartition<uint64_t, Words> quads;
  const auto reduce_pair = [&](auto d, WordVec a, WordVec b) {
    return Min(BitCast(kWords, InterleaveLower(d, BitCast(d, a), BitCast(d, b))),
               BitCast(kWords, InterleaveUpper(d, BitCast(d, a), BitCast(d, b))));
  };
  WordVec minima =
      reduce_pair(pairs, reduce_pair(kWords, vectors[0], vectors[1]), reduce_pair(kWords, vectors[2], vectors[3]));
  minima = Min(minima, BitCast(kWords, Shuffle01(BitCast(quads, minima))));
#if HWY_TARGET == HWY_AVX3
  minima = Min(minima, SwapAdjacentBlocks(minima));
#endif
  if constexpr (kWordLanes > 8) minima = Min(minima, ConcatLowerUpper(kWords, minima, minima));
  return minima;
}

// Broadcasts the minimum with `index`, from 0 to 3, of a result of ReduceMin4.
HWY_INLINE WordVec BroadcastMinimum(WordVec minima, int index) {
  return TableLookupBytes(minima, kSplat(0x0100 + 0x0202 * index));
}

// Returns kPaddingCost in the lanes of a pixel's last vector that are beyond the last label, and 0 in the others.
HWY_INLINE WordVec MakePaddingCosts(const Job& job) {
  const int used_lane_count =
      job.plan.volume.label_count - static_cast<int>(job.workspace.volume.label_pitch) + kWordLanes;
  return IfThenZeroElse(FirstN(kWords, used_lane_count), kSplat(kPaddingCost));
}
