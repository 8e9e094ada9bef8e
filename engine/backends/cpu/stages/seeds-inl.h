// The seed search; see core/seeds.h.
//
// The descriptors are computed with a word lane per column. In the search, a byte lane owns one candidate column of the
// right view. The right view's descriptors are stored as nibbles, so that one byte shuffle gives the Hamming distances
// between a nibble of the left patch and kLanes candidates.

// Row n holds the Hamming distance between n and each nibble.
alignas(16) inline constexpr auto kNibbleDistances = [] {
  std::array<std::array<uint8_t, 16>, 16> distances = {};
  for (unsigned a = 0; a < 16; ++a) {
    for (unsigned b = 0; b < 16; ++b) distances[a][b] = std::popcount(a ^ b);
  }
  return distances;
}();

// Writes the descriptors of the strips in `strips`, for both views.
void ComputeSeedDescriptors(const Job& job, RowRange strips, const Scratch& /*scratch*/) {
  const SeedArrays& seeds = job.workspace.seeds;
  const int column_count = job.level().width + kSeedColumnStep;
  const Rebind<uint8_t, Words> narrow_tag;
  for (int view = 0; view < 2; ++view) {
    const GrayView gray = job.arrays().gray[view];
    for (int strip = strips.begin; strip < strips.end; ++strip) {
      const uint16_t* rows[kSeedStripHeight + 2];
      for (int i = 0; i < kSeedStripHeight + 2; ++i) rows[i] = gray.ClampedRow(strip * kSeedStripHeight + i - 1);
      uint8_t* const out = seeds.GetNibbles(view, strip);
      for (int x = 0; x < column_count; x += kWordLanes) {
        // The vertical bits, then the horizontal bits, of four rows each.
#pragma GCC unroll 2
        for (int half = 0; half < 2; ++half) {
          WordVec vertical = Zero(kWords);
          WordVec horizontal = Zero(kWords);
#pragma GCC unroll 4
          for (int i = 4 * half; i < 4 * half + 4; ++i) {
            vertical =
                IncrementIfGreater(Add(vertical, vertical), Load(kWords, rows[i] + x), Load(kWords, rows[i + 2] + x));
            horizontal = IncrementIfGreater(Add(horizontal, horizontal), Load(kWords, rows[i + 1] + x),
                                            LoadU(kWords, rows[i + 1] + x + 1));
          }
          StoreU(TruncateTo(narrow_tag, vertical), narrow_tag, out + half * seeds.pitch + x);
          StoreU(TruncateTo(narrow_tag, horizontal), narrow_tag, out + (2 + half) * seeds.pitch + x);
        }
      }
    }
  }
}

// Returns the index of the first of `count` distances that is at most `limit`, or a value of at least `count`. The
// array is followed by a vector of 255s.
HWY_INLINE int FindFirstAtMost(const uint8_t* distances, int count, int limit) {
  for (int i = 0; i < count; i += kLanes) {
    const intptr_t lane = FindFirstTrue(kBytes, IsLessOrEqual(LoadU(kBytes, distances + i), Set(kBytes, limit)));
    if (lane >= 0) return i + static_cast<int>(lane);
  }
  return count;
}

// Returns the index of the candidate that is a seed, or -1. `minima` is the minimum of `distances` in each lane.
HWY_INLINE int FindUniqueMatch(const uint8_t* distances, int count, ByteVec minima) {
  if (AllFalse(kBytes, IsLessOrEqual(minima, Set(kBytes, kMaxSeedDistance)))) return -1;
  const WordVec pairs = BitCast(kWords, minima);
  const int best = GetLane(MinOfLanes(kWords, Min(And(pairs, Set(kWords, 0xFF)), ShiftRight<8>(pairs))));
  const int limit = best + kMinSeedMargin - 1;
  const int first_close = FindFirstAtMost(distances, count, limit);
  int index = first_close;
  while (distances[index] != best) {
    if (++index > first_close + kSeedPeakRadius) return -1;
  }
  const int next = index + kSeedPeakRadius + 1;
  return FindFirstAtMost(distances + next, count - next, limit) >= count - next ? index : -1;
}

// Matches the patches of the seed columns in `columns`, at most kSeedColumnsPerTask of them. The strips are the outer
// loop, so that their right descriptors stay in the L1 cache, and each strip's distances serve two patches.
HWY_FLATTEN void MatchSeeds(const Job& job, RowRange columns, const Scratch& /*scratch*/) {
  const LevelPlan& level = job.level();
  const SeedArrays& seeds = job.workspace.seeds;
  const ptrdiff_t pitch = seeds.pitch;
  HWY_ALIGN uint8_t previous_distances[kSeedColumnsPerTask][kMaxDisparities];
  HWY_ALIGN uint8_t distances[kMaxDisparities + 2 * kLanes];
  std::memset(previous_distances, 0, sizeof(previous_distances));
  for (int strip = 0; strip <= seeds.labels.height; ++strip) {
    for (int column = columns.begin; column < columns.end; ++column) {
      // Candidate i starts at the right column first_x + i, so the labels descend.
      const int x = column * kSeedWidth;
      const int label_0_x = x - level.min_disparity;
      const int first_x = Max(label_0_x - (level.label_count - 1), 0);
      const int count = Min(label_0_x, level.width - 1) - first_x + 1;
      const uint8_t* const left = seeds.GetNibbles(0, strip) + x;
      const uint8_t* const right = seeds.GetNibbles(1, strip) + first_x;
      const auto get_offset = [pitch](int term) { return term / 2 * pitch + term % 2 * kSeedColumnStep; };
      ByteVec tables[2 * kSeedNibbleCount];
#pragma GCC unroll 8
      for (int term = 0; term < 2 * kSeedNibbleCount; ++term) {
        tables[term] = LoadDup128(kBytes, kNibbleDistances[left[get_offset(term)]].data());
      }
      uint8_t* const previous = previous_distances[column - columns.begin];
      ByteVec minima = Set(kBytes, 255);
      int i = 0;
      for (; i < count; i += kLanes) {
        ByteVec sum = Zero(kBytes);
#pragma GCC unroll 8
        for (int term = 0; term < 2 * kSeedNibbleCount; ++term) {
          sum = Add(sum, TableLookupBytes(tables[term], LoadU(kBytes, right + get_offset(term) + i)));
        }
        ByteVec total = Add(sum, Load(kBytes, previous + i));
        Store(sum, kBytes, previous + i);
        if (i + kLanes > count) total = IfThenElse(FirstN(kBytes, count - i), total, Set(kBytes, 255));
        Store(total, kBytes, distances + i);
        minima = Min(minima, total);
      }
      if (strip == 0) continue;
      Store(Set(kBytes, 255), kBytes, distances + i);
      const int index = FindUniqueMatch(distances, count, minima);
      seeds.labels.Row(strip - 1)[column] = index < 0 ? kNoSeed : label_0_x - first_x - index;
    }
  }
}
