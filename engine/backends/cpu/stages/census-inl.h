// The census transform, for the banded solver and the cost-volume solver. A word lane owns a pixel of a row.

// Returns count + 1 in the lanes where a > b. With AVX-512 mask registers this is a masked addition. Otherwise a true
// mask lane is -1, which is subtracted.
HWY_INLINE WordVec IncrementIfGreater(WordVec count, WordVec a, WordVec b) {
  if constexpr (kLanes == 64) return IfThenElse(Gt(a, b), Add(count, Set(kWords, 1)), count);
  return Sub(count, VecFromMask(kWords, Gt(a, b)));
}

// Returns the census transform of the pixels that start at column x. get_row(dy) returns the gray row at the vertical
// offset dy.
template <class GetOffsetRow>
HWY_INLINE WordVec ComputeCensus(const GetOffsetRow& get_row, int x) {
  const WordVec center = Load(kWords, get_row(0) + x);
  WordVec census = Zero(kWords);
#pragma GCC unroll 25
  for (int tap = 0; tap < 25; ++tap) {
    const int dx = tap % 5 - kCensusRadius;
    const int dy = tap / 5 - kCensusRadius;
    if (IsCensusOffset(dx, dy))
      census = IncrementIfGreater(Add(census, census), LoadU(kWords, get_row(dy) + x + dx), center);
  }
  return census;
}
