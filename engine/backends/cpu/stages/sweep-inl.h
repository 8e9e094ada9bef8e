// Min-sum message passing along kLanes parallel lines of a block, which are either rows or columns.
//
// A byte lane owns a line, so the minimum over the slots is a running minimum and needs no cross-lane operation. A
// position is an index along the lines. Volumes are laid out as [position][slot][lane].

enum class Axis : uint8_t { kRows, kColumns };

// One vector per slot.
struct alignas(kMaxVectorBytes) SlotVectors {
  uint8_t bytes[kMaxSlots * kLanes];
};

// The inputs of a sweep, except the costs.
struct Lines {
  int length;
  int slot_count;
  bool is_banded;
  const SmoothnessTables& smoothness;
  const uint8_t* edge_classes;  // [position][lane]: the edge class between this position and the next.
  // [tile index along the lines][segment]
  const Band* bands[kTilesPerBlockSide][kSegmentCount];
  // [slot][lane]: the messages that enter the block at the first and at the last position.
  const uint8_t* border_messages[2];

  // The distance in bytes between consecutive positions of a volume.
  [[nodiscard]] ptrdiff_t pitch() const { return GetVolumePitch(slot_count) * kLanes; }
};

// Writes edge_classes[position][lane], as GetEdgeClass does. load_gray(position) returns the high bytes of the gray
// values.
template <class LoadGray>
HWY_INLINE void ClassifyEdges(int length, const LoadGray& load_gray, uint8_t* edge_classes) {
  static_assert(kContrastPerEdgeClass == 2);
  ByteVec current = load_gray(0);
  for (int position = 0; position + 1 < length; ++position) {
    const ByteVec next = load_gray(position + 1);
    const ByteVec edge_class =
        Min(AverageRound(AbsoluteDifference(current, next), Zero(kBytes)), Set(kBytes, kEdgeClassCount - 1));
    Store(edge_class, kBytes, edge_classes + position * kLanes);
    current = next;
  }
}

// Returns the label of `slot` in each segment's band, in every word lane of that segment.
HWY_INLINE WordVec LoadSlotLabels(const Band* const* bands, int slot) {
  const int first_slot = slot / kTileSide * kTileSide;
  const ByteVec index = Set(kBytes, slot - first_slot);
  const ByteVec low =
      TableLookupBytes(LoadSegments([&](int segment) { return bands[segment]->low + first_slot; }), index);
  const ByteVec high =
      TableLookupBytes(LoadSegments([&](int segment) { return bands[segment]->high + first_slot; }), index);
  return BitCast(kWords, InterleaveLower(kBytes, low, high));
}

// Sets changed[slot][lane] to 255 where two adjacent tiles assign different labels to the slot, and to 0 elsewhere.
void FindChangedSlots(const Band* const* before, const Band* const* after, int slot_count, uint8_t* changed) {
  for (int first_slot = 0; first_slot < slot_count; first_slot += kTileSide) {
    const auto load_low = [&](const Band* const* bands) {
      return LoadSegments([&](int segment) { return bands[segment]->low + first_slot; });
    };
    const auto load_high = [&](const Band* const* bands) {
      return LoadSegments([&](int segment) { return bands[segment]->high + first_slot; });
    };
    const ByteVec is_different =
        VecFromMask(kBytes, Or(Ne(load_low(before), load_low(after)), Ne(load_high(before), load_high(after))));
    for (int i = 0; i < kTileSide; ++i)
      Store(TableLookupBytes(is_different, Set(kBytes, i)), kBytes, changed + (first_slot + i) * kLanes);
  }
}

struct Penalties {
  ByteVec step_up;
  ByteVec step_down;
  ByteVec jump;
};

// Computes the messages from one position to the next. `sums` has the sender's cost plus incoming message for each
// slot, and `min_sum` is their minimum. For each slot, calls receive(byte_offset, message), which returns the
// receiver's sum and may overwrite that slot of `sums`. Returns the minimum of the receiver's sums.
template <Axis kAxis, class Receive>
HWY_INLINE ByteVec SendMessages(const uint8_t* sums, ByteVec min_sum, int slot_count, bool is_cyclic,
                                const Penalties& penalties, const Receive& receive) {
  const auto compute_message = [&](ByteVec same, ByteVec before, ByteVec after) {
    if constexpr (kAxis == Axis::kRows) return ComputeMessage(same, before, after, penalties.step_up, penalties.jump);
    return ComputeMessage(same, before, after, penalties.step_up, penalties.step_down, penalties.jump);
  };
  const auto load_normalized = [&](ptrdiff_t offset) { return Sub(Load(kBytes, sums + offset), min_sum); };
  const ptrdiff_t last_offset = (slot_count - 1) * kLanes;
  const ByteVec infinity = Set(kBytes, 255);
  ByteVec same = load_normalized(0);
  ByteVec before = is_cyclic ? load_normalized(last_offset) : infinity;
  const ByteVec after_last = is_cyclic ? same : infinity;
  ByteVec next_min_sum = infinity;
  ptrdiff_t offset = 0;
  for (; offset + kLanes < last_offset; offset += 2 * kLanes) {
    const ByteVec second = load_normalized(offset + kLanes);
    const ByteVec third = load_normalized(offset + 2 * kLanes);
    const ByteVec first_sum = receive(offset, compute_message(same, before, second));
    next_min_sum = Min(next_min_sum, Min(first_sum, receive(offset + kLanes, compute_message(second, same, third))));
    before = second;
    same = third;
  }
  if (offset < last_offset) {
    const ByteVec after = load_normalized(last_offset);
    next_min_sum = Min(next_min_sum, receive(offset, compute_message(same, before, after)));
    before = same;
    same = after;
  }
  return Min(next_min_sum, receive(last_offset, compute_message(same, before, after_last)));
}

// Passes messages along the whole lines: toward higher positions if kDirection is 1, and toward lower ones if it is -1.
// Calls visit(position, send) at each position. `visit` must call send(previous_sums, receive), whose arguments are
// those of SendMessages.
template <Axis kAxis, int kDirection, class Visitor>
HWY_INLINE void RunSweep(const Lines& lines, const Visitor& visit) {
  const SmoothnessTables& smoothness = lines.smoothness;
  const auto load_table = [](const PenaltyTable& penalties) { return LoadDup128(kBytes, penalties.data()); };
  const bool is_vertical = kAxis == Axis::kColumns;
  const ByteVec nearer_below = load_table(is_vertical ? smoothness.step_nearer_below : smoothness.step_in_row);
  const ByteVec nearer_above = load_table(is_vertical ? smoothness.step_nearer_above : smoothness.step_in_row);
  const ByteVec jump = load_table(smoothness.jump);
  const int slot_count = lines.slot_count;
  const int length = lines.length;
  const bool is_banded = lines.is_banded;
  const uint8_t* const edge_classes = lines.edge_classes;

  ByteVec min_sum = Set(kBytes, 255);
  int position = kDirection > 0 ? 0 : length - 1;
  visit(position, [&](const uint8_t* /*sums*/, const auto& receive) {
    const uint8_t* const border_messages = lines.border_messages[kDirection > 0 ? 0 : 1];
    for (ptrdiff_t offset = 0; offset < slot_count * kLanes; offset += kLanes) {
      min_sum = Min(min_sum, receive(offset, Load(kBytes, border_messages + offset)));
    }
  });
  for (position += kDirection; position >= 0 && position < length; position += kDirection) {
    const int higher_position = kDirection > 0 ? position : position + 1;
    const ByteVec edge_class = Load(kBytes, edge_classes + (higher_position - 1) * kLanes);
    const Penalties penalties = {TableLookupBytes(kDirection > 0 ? nearer_below : nearer_above, edge_class),
                                 TableLookupBytes(kDirection > 0 ? nearer_above : nearer_below, edge_class),
                                 TableLookupBytes(jump, edge_class)};
    if (!is_banded || higher_position % kTileSide != 0) {
      visit(position, [&](const uint8_t* sums, const auto& receive) {
        min_sum = SendMessages<kAxis>(sums, min_sum, slot_count, is_banded, penalties, receive);
      });
      continue;
    }
    // At a tile boundary, a slot whose label changes receives the jump penalty.
    SlotVectors changed;
    FindChangedSlots(lines.bands[higher_position / kTileSide - 1], lines.bands[higher_position / kTileSide], slot_count,
                     changed.bytes);
    visit(position, [&](const uint8_t* sums, const auto& receive) {
      min_sum = SendMessages<kAxis>(sums, min_sum, slot_count, true, penalties, [&](ptrdiff_t offset, ByteVec message) {
        return receive(offset, Max(message, And(Load(kBytes, changed.bytes + offset), penalties.jump)));
      });
    });
  }
}

// Sets each element of the volume `sums` to the cost plus the message from the previous position.
template <Axis kAxis>
HWY_NOINLINE HWY_FLATTEN void SweepForward(const Lines& lines, const uint8_t* costs, uint8_t* sums) {
  const ptrdiff_t pitch = lines.pitch();
  RunSweep<kAxis, 1>(lines, [=](int position, const auto& send) {
    const uint8_t* const cost = costs + position * pitch;
    uint8_t* const sum = sums + position * pitch;
    send(sum - pitch, [=](ptrdiff_t offset, ByteVec message) {
      const ByteVec result = Add(Load(kBytes, cost + offset), message);
      Store(result, kBytes, sum + offset);
      return result;
    });
  });
}

// Sweeps the rows from right to left, and replaces the `sums` of SweepForward with the data term of the column sweeps.
HWY_NOINLINE HWY_FLATTEN void SweepRowsBackward(const Lines& lines, const uint8_t* costs, uint8_t* sums) {
  const ptrdiff_t pitch = lines.pitch();
  SlotVectors previous;
  RunSweep<Axis::kRows, -1>(lines, [=, previous_sums = previous.bytes](int position, const auto& send) {
    const uint8_t* const position_costs = costs + position * pitch;
    uint8_t* const sum = sums + position * pitch;
    send(previous_sums, [=](ptrdiff_t offset, ByteVec message) {
      const ByteVec cost = Load(kBytes, position_costs + offset);
      const ByteVec from_left = Sub(Load(kBytes, sum + offset), cost);
      Store(AddRowMessages(cost, from_left, message, Zero(kBytes)), kBytes, sum + offset);
      const ByteVec result = Add(cost, message);
      Store(result, kBytes, previous_sums + offset);
      return result;
    });
  });
}
