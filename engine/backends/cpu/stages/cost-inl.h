// The matching costs of kLanes rows of a block. A byte lane owns a row, so a segment owns the rows of one tile. The
// cost volume is laid out as [column][slot][lane].

// Returns the costs of matching the column `left`, from row `top`, with a right column. load_right(i) loads that
// column's descriptor byte i, or its gradient for i == kDescriptorBytes.
template <class Column, class LoadRight>
HWY_INLINE ByteVec ComputeCost(const Column& left, int top, const LoadRight& load_right, ByteVec gradient_cap) {
  ByteVec hamming_distance = Zero(kBytes);
#pragma GCC unroll 8
  for (int byte_index = 0; byte_index < Column::kDescriptorBytes; ++byte_index) {
    hamming_distance =
        Add(hamming_distance,
            PopulationCount(Xor(Load(kBytes, left.descriptor[byte_index] + top), load_right(byte_index))));
  }
  const ByteVec gradient =
      ComputeGradientCost(Load(kBytes, left.gradient + top), load_right(Column::kDescriptorBytes), gradient_cap);
  if constexpr (std::is_same_v<Column, CensusColumn>) return ComputeCensusCost(hamming_distance, gradient);
  return ComputeDescriptorCost(hamming_distance, gradient, Set(kBytes, kMaxDescriptorCost));
}

// Computes the costs of kTileSide columns, starting at x0. `left` points at column x0 and `right` at column 0.
// `top` is the first row within the block. `bands` has one Band per segment, or is null if each slot equals its label.
template <class Column>
HWY_FLATTEN void ComputeTileCosts(const LevelPlan& level, const Column* HWY_RESTRICT left,
                                  const Column* HWY_RESTRICT right, int x0, int top, const Band* const* bands,
                                  uint8_t* HWY_RESTRICT costs) {
  const ByteVec gradient_cap = Set(kBytes, level.gradient_cap);
  const int slot_count = level.slot_count;
  const ptrdiff_t pitch = GetVolumePitch(slot_count) * kLanes;
  const auto get_right_column = [&](int label) {
    return right + Clamp(x0 - level.min_disparity - label, -kTileSide, level.width);
  };
  for (int slot = 0; slot < slot_count; ++slot) {
    const uint8_t* right_columns[kSegmentCount];
    bool is_uniform = true;
    for (int segment = 0; segment < kSegmentCount; ++segment) {
      right_columns[segment] =
          reinterpret_cast<const uint8_t*>(get_right_column(bands == nullptr ? slot : bands[segment]->GetLabel(slot))) +
          top;
      is_uniform &= right_columns[segment] == right_columns[0];
    }
    const auto store_costs = [&](const auto& load) {
#pragma GCC unroll 2
      for (int x = 0; x < kTileSide; ++x) {
        const auto load_right = [&](int index) { return load(x * sizeof(Column) + index * kBlockSide); };
        Store(ComputeCost(left[x], top, load_right, gradient_cap), kBytes, costs + slot * kLanes + x * pitch);
      }
    };
    // If all segments have the same label in this slot, a single load replaces one load per segment.
    if (is_uniform) {
      store_costs([&](size_t offset) { return Load(kBytes, right_columns[0] + offset); });
    } else {
      store_costs([&](size_t offset) {
        return LoadSegments([&](int segment) { return right_columns[segment] + segment * kTileSide + offset; });
      });
    }
  }
}
