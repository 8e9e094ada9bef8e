// Selects the label with the minimum belief for kLanes pixels of a row, and writes their cells, best beliefs and
// margins. A byte lane owns a column. `beliefs` is laid out as [slot][lane].

// Tracks the minimum of the beliefs that Update receives in slot order. Ties resolve to the lowest slot.
struct MinimumTracker {
  ByteVec belief;
  ByteVec slot;
  ByteVec before;  // The beliefs of slot - 1 and slot + 1.
  ByteVec after;

  ByteVec next_slot;
  ByteVec previous_belief;
  Mask<Bytes> was_unchanged;  // Set if the previous slot did not lower the minimum.

  // A factory function, because the compiler does not apply the instruction set's target attributes to an implicit
  // constructor.
  static HWY_INLINE MinimumTracker Make() {
    const ByteVec zero = Zero(kBytes);
    return {Set(kBytes, 255), zero, zero, zero, zero, zero, Eq(zero, zero)};
  }

  HWY_INLINE void Update(ByteVec next_belief) {
    const ByteVec new_minimum = Min(belief, next_belief);
    const Mask<Bytes> is_unchanged = Eq(new_minimum, belief);
    after = IfThenElse(was_unchanged, after, next_belief);
    before = IfThenElse(is_unchanged, before, previous_belief);
    slot = IfThenElse(is_unchanged, slot, next_slot);
    belief = new_minimum;
    previous_belief = next_belief;
    was_unchanged = is_unchanged;
    next_slot = Add(next_slot, Set(kBytes, 1));
  }
};

// Returns the minimum belief outside `best_slot` and its two adjacent slots.
HWY_INLINE ByteVec FindSecondBest(const uint8_t* beliefs, ByteVec best_slot, int slot_count, bool is_cyclic) {
  const ByteVec one = Set(kBytes, 1);
  const ByteVec slot_mask = Set(kBytes, is_cyclic ? slot_count - 1 : 255);
  ByteVec relative_slot = Sub(one, best_slot);  // 0, 1 and 2 for the three excluded slots.
  ByteVec second_best = Set(kBytes, 255);
#pragma GCC unroll 4
  for (int slot = 0; slot < slot_count; ++slot, relative_slot = Add(relative_slot, one)) {
    second_best = Min(second_best, IfThenElse(IsLessOrEqual(And(relative_slot, slot_mask), Set(kBytes, 2)),
                                              Set(kBytes, 255), Load(kBytes, beliefs + slot * kLanes)));
  }
  return second_best;
}

// Returns the absolute value of ComputeSubpixelOffset, by binary long division.
HWY_INLINE ByteVec ComputeSubpixelDistance(ByteVec best, ByteVec before, ByteVec after, int weight) {
  // There is no byte multiplication, so the even and odd bytes are scaled separately as words.
  const WordVec excess = BitCast(kWords, Sub(Min(before, after), best));
  const auto scale = [&](WordVec value) {
    return ShiftRight<kSubpixelWeightBits>(
        Add(Mul(value, Set(kWords, weight)), Set(kWords, (1 << kSubpixelWeightBits) - 1)));
  };
  const WordVec scaled_excess = Or(scale(And(excess, Set(kWords, 0xFF))), ShiftLeft<8>(scale(ShiftRight<8>(excess))));
  ByteVec remainder = AbsoluteDifference(before, after);
  const ByteVec slope = Add(remainder, BitCast(kBytes, scaled_excess));
  ByteVec quotient = Zero(kBytes);
#pragma GCC unroll 4
  for (int bit = 0; bit < kFractionBits; ++bit) {
    const ByteVec complement = Sub(slope, remainder);
    const Mask<Bytes> is_bit_set = IsLessOrEqual(complement, remainder);
    remainder = IfThenElse(is_bit_set, Sub(remainder, complement), Add(remainder, remainder));
    quotient = Sub(Add(quotient, quotient), VecFromMask(kBytes, is_bit_set));
  }
  return IfThenZeroElse(Eq(before, after), AverageRound(quotient, Zero(kBytes)));
}

// Writes the results of the kLanes pixels that start at (x, y). `bands` has one Band per segment.
HWY_INLINE void WriteCells(const Job& job, const Band* const* bands, const uint8_t* beliefs,
                           const MinimumTracker& minimum, int x, int y) {
  const LevelPlan& level = job.level();
  const LevelArrays& arrays = job.arrays();
  const int slot_count = level.slot_count;
  const ByteVec zero = Zero(kBytes);
  ByteVec before = minimum.before;
  ByteVec after = minimum.after;
  ByteVec label_low = minimum.slot;
  ByteVec label_high = zero;
  // MinimumTracker does not treat the slots as cyclic, and does not set `after` if all beliefs are 255.
  const Mask<Bytes> is_first_slot = Eq(minimum.slot, zero);
  if (level.IsBanded()) {
    before = IfThenElse(is_first_slot, Load(kBytes, beliefs + (slot_count - 1) * kLanes), before);
    after = IfThenElse(is_first_slot, Load(kBytes, beliefs + kLanes), after);
    after = IfThenElse(Eq(minimum.slot, Set(kBytes, slot_count - 1)), Load(kBytes, beliefs), after);
    const ByteVec index_in_segment = And(minimum.slot, Set(kBytes, kTileSide - 1));
    for (int first_slot = 0; first_slot < slot_count; first_slot += kTileSide) {
      const Mask<Bytes> is_in_segment = Eq(Sub(minimum.slot, index_in_segment), Set(kBytes, first_slot));
      const ByteVec low = LoadSegments([&](int segment) { return bands[segment]->low + first_slot; });
      const ByteVec high = LoadSegments([&](int segment) { return bands[segment]->high + first_slot; });
      label_low = IfThenElse(is_in_segment, TableLookupBytes(low, index_in_segment), label_low);
      label_high = IfThenElse(is_in_segment, TableLookupBytes(high, index_in_segment), label_high);
    }
  }
  const int last_label = level.label_count - 1;
  const Mask<Bytes> is_range_limit =
      Or(Eq(Or(label_low, label_high), zero),
         And(Eq(label_low, Set(kBytes, last_label & 255)), Eq(label_high, Set(kBytes, last_label >> 8))));
  const ByteVec offset =
      level.subpixel ? IfThenZeroElse(is_range_limit,
                                      ComputeSubpixelDistance(minimum.belief, before, after, level.subpixel_weight))
                     : zero;
  const Mask<Bytes> is_negative = AndNot(Eq(offset, zero), IsLessOrEqual(before, after));

  // The low and high bytes of the cell: label * kDisparityScale plus or minus the offset.
  const ByteVec low = Add(ShiftLeft<kFractionBits>(label_low), IfThenElse(is_negative, Sub(zero, offset), offset));
  const Mask<Bytes> has_borrow = And(is_negative, Eq(And(label_low, Set(kBytes, 15)), zero));
  ByteVec high = Add(Or(ShiftRight<kFractionBits>(label_low), ShiftLeft<kFractionBits>(label_high)),
                     VecFromMask(kBytes, has_borrow));
  if (job.needs_margin) {
    const ByteVec margin = Sub(FindSecondBest(beliefs, minimum.slot, slot_count, level.IsBanded()), minimum.belief);
    high =
        Or(high, IfThenZeroElse(IsLessOrEqual(Set(kBytes, level.min_margin), margin), Set(kBytes, kUnreliable >> 8)));
    Store(margin, kBytes, arrays.margin.Row(y) + x);
  }
  StoreInterleaved2(low, high, kBytes, reinterpret_cast<uint8_t*>(arrays.map().Row(y) + x));
  Store(minimum.belief, kBytes, arrays.best.Row(y) + x);
}
