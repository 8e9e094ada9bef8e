// The vector types and the data movement that several stages share.
//
// A word is 16 bits. A segment is a 128-bit part of a vector. Its 16 byte lanes are the range of a byte shuffle, and
// correspond to the side of one tile.

using Bytes = CappedTag<uint8_t, kMaxVectorBytes>;
using Words = Repartition<uint16_t, Bytes>;
using ByteVec = Vec<Bytes>;
using WordVec = Vec<Words>;

inline constexpr Bytes kBytes;
inline constexpr Words kWords;
inline constexpr int kLanes = MaxLanes(kBytes);
inline constexpr int kWordLanes = kLanes / 2;
inline constexpr int kSegmentCount = kLanes / kTileSide;
static_assert(kSegmentCount >= 1 && kTileSide == 16);

// Segment i of the result is the 16 bytes at get_address(i).
template <class GetAddress, class D = Bytes>
HWY_INLINE Vec<D> LoadSegments(const GetAddress& get_address, D d = {}, int first = 0) {
  if constexpr (MaxLanes(D{}) == kTileSide) {
    return LoadU(d, get_address(first));
  } else {
    constexpr int kHalf = MaxLanes(D{}) / kTileSide / 2;
    return Combine(d, LoadSegments(get_address, Half<D>{}, first + kHalf), LoadSegments(get_address, Half<D>{}, first));
  }
}

// Returns row + pitch. The empty asm statement makes the result opaque to GCC, which would otherwise precompute the
// address of every row and spill the addresses to the stack.
template <class Byte>
HWY_INLINE Byte* AdvanceRow(Byte* row, ptrdiff_t pitch) {
  row += pitch;
  asm("" : "+r"(row));
  return row;
}

// Transposes a matrix of kLanes x kLanes bytes. The destination rows must be vector-aligned.
HWY_INLINE void Transpose(const uint8_t* source, ptrdiff_t source_pitch, uint8_t* destination,
                          ptrdiff_t destination_pitch) {
  for (int strip = 0; strip < kLanes; strip += kTileSide) {
    // The loads transpose the 16x16 submatrices with respect to each other. Four rounds of interleaving then transpose
    // each submatrix within its segment.
    ByteVec rows[kTileSide];
    const uint8_t* row = source + strip;
#pragma GCC unroll 16
    for (int i = 0; i < kTileSide; ++i, row = AdvanceRow(row, source_pitch)) {
      rows[i] = LoadSegments([&](int segment) { return row + segment * kTileSide * source_pitch; });
    }
#pragma GCC unroll 4
    for (int round = 0; round < 4; ++round) {
      ByteVec interleaved[kTileSide];
#pragma GCC unroll 8
      for (int i = 0; i < kTileSide / 2; ++i) {
        interleaved[2 * i] = InterleaveLower(kBytes, rows[i], rows[i + kTileSide / 2]);
        interleaved[2 * i + 1] = InterleaveUpper(kBytes, rows[i], rows[i + kTileSide / 2]);
      }
#pragma GCC unroll 16
      for (int i = 0; i < kTileSide; ++i) rows[i] = interleaved[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < kTileSide; ++i, destination = AdvanceRow(destination, destination_pitch))
      Store(rows[i], kBytes, destination);
  }
}

// These two return one byte of each word of `first`, followed by one byte of each word of `second`.
HWY_INLINE ByteVec PackLowBytes(WordVec first, WordVec second) {
  return ConcatEven(kBytes, BitCast(kBytes, second), BitCast(kBytes, first));
}

HWY_INLINE ByteVec PackHighBytes(WordVec first, WordVec second) {
  return ConcatOdd(kBytes, BitCast(kBytes, second), BitCast(kBytes, first));
}

HWY_INLINE ByteVec LoadHighBytes(const uint16_t* words) {
  return PackHighBytes(Load(kWords, words), Load(kWords, words + kWordLanes));
}

// The mask of the lanes in which a <= b. Without AVX-512, this is faster than an unsigned comparison.
template <class V>
HWY_INLINE auto IsLessOrEqual(V a, V b) {
  return Eq(Min(a, b), a);
}

// Returns one bit for each of the 64 cells that start at column x. predicate(column) returns the mask of the vector of
// cells that starts at `column`. Bits at or beyond `width` are 0.
template <class Predicate>
HWY_INLINE uint64_t ComputeCellMask(int x, int width, const Predicate& predicate) {
  uint8_t bytes[16];
#pragma GCC unroll 8
  for (int i = 0; i < 64; i += kWordLanes) StoreMaskBits(kWords, predicate(x + i), bytes + i / 8);
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, sizeof(bits));
  return width - x >= 64 ? bits : bits & ((uint64_t{1} << (width - x)) - 1);
}

// Calls visit(i, bit) for each set bit in ascending order, where `bit` has only that bit set, and returns their count.
// It pads the calls to a multiple of kBitBatchSize with bit == 0, because a loop with a varying iteration count causes
// a branch misprediction every time.
template <class Visitor>
HWY_INLINE int ForEachSetBit(uint64_t bits, const Visitor& visit) {
  const int count = std::popcount(bits);
  int first = 0;
  do {
#pragma GCC unroll 8
    for (int i = 0; i < kBitBatchSize; ++i, bits &= bits - 1) visit(first + i, bits & -bits);
    first += kBitBatchSize;
  } while (first < count);
  return count;
}

// Appends x plus the index of each set bit to `positions`, and returns the new end. Overwrites up to kBitBatchSize
// elements after that end.
HWY_INLINE uint16_t* AppendBitPositions(uint64_t bits, int x, uint16_t* positions) {
  return positions + ForEachSetBit(bits, [=](int i, uint64_t bit) { positions[i] = x + std::countr_zero(bit); });
}

// Replicates the first and last elements of `row` kMaxMedianStride times into its padding.
HWY_INLINE void ReplicateRowEnds(uint16_t* row, int width) {
  const FixedTag<uint16_t, kMaxMedianStride> padding_tag;
  StoreU(Set(padding_tag, row[0]), padding_tag, row - kMaxMedianStride);
  StoreU(Set(padding_tag, row[width - 1]), padding_tag, row + width);
}

// Replaces `count` cells with transform(tag, indices, old_values). It is optimized for short runs, which take one
// vector and no branch. Up to one vector of following cells is rewritten with unchanged values.
template <class Transform>
HWY_INLINE void TransformCells(uint16_t* cells, int count, const Transform& transform) {
  const CappedTag<int16_t, 16> d;
  auto* const words = reinterpret_cast<int16_t*>(cells);
  for (int i = 0; i < count; i += MaxLanes(d)) {
    const auto index = Add(Iota(d, 0), Set(d, i));
    const auto old_values = LoadU(d, words + i);
    StoreU(IfThenElse(Lt(index, Set(d, count)), transform(d, index, old_values), old_values), d, words + i);
  }
}
