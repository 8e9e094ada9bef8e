// The banded solver for one block, with a working set that fits the L2 cache.
//
// First, a byte lane owns a row: the costs are computed into Scratch::costs, and the two row sweeps write
// Scratch::row_sums. Those sums are transposed back into Scratch::costs. Then a byte lane owns a column, for the two
// column sweeps and the label selection. Volumes are laid out as in sweep-inl.h.

// Writes messages[slot][lane], the messages that enter kLanes lines from outside the block. get_pixel(lane) returns the
// {x, y} of the sender, which is adjacent to the block.
template <class GetPixel>
void ComputeBorderMessages(const Job& job, const Band* const* bands, const GetPixel& get_pixel,
                           uint8_t* HWY_RESTRICT messages) {
  const LevelPlan& level = job.level();
  const int slot_count = level.slot_count;
  const auto [first_x, first_y] = get_pixel(0);
  if (!level.IsBanded() || first_x < 0 || first_y < 0 || first_x >= level.width || first_y >= level.height) {
    std::fill_n(messages, slot_count * kLanes, 0);
    return;
  }
  // Two adjacent byte lanes share a pixel of the coarser level. A word lane computes their message, and the factor
  // 0x101 duplicates it into both bytes.
  HWY_ALIGN uint16_t cells[kWordLanes];
  const MapView coarser_map = job.coarser_map();
  for (int i = 0; i < kWordLanes; ++i) {
    const auto [x, y] = get_pixel(2 * i);
    cells[i] = coarser_map.ClampedRow(y / 2)[x / 2];
  }
  HWY_ALIGN uint16_t outside_labels[kWordLanes];
  HWY_ALIGN uint16_t weights[kWordLanes];
  for (int i = 0; i < kWordLanes; ++i) {
    outside_labels[i] = UpsampleLabel(cells[i], level);
    weights[i] = IsReliable(cells[i]) ? level.border_weight * 0x101 : 0;
  }
  for (int first_slot = 0; first_slot < slot_count; first_slot += kTileSide) {
    const ByteVec low = LoadSegments([&](int segment) { return bands[segment]->low + first_slot; });
    const ByteVec high = LoadSegments([&](int segment) { return bands[segment]->high + first_slot; });
    for (int i = 0; i < kTileSide && first_slot + i < slot_count; ++i) {
      const ByteVec index = Set(kBytes, i);
      const WordVec label =
          BitCast(kWords, InterleaveLower(kBytes, TableLookupBytes(low, index), TableLookupBytes(high, index)));
      const WordVec distance =
          Min(AbsoluteDifference(label, Load(kWords, outside_labels)), Set(kWords, kBorderTruncation));
      Store(BitCast(kBytes, Mul(distance, Load(kWords, weights))), kBytes, messages + (first_slot + i) * kLanes);
    }
  }
}

// The Lines for the kLanes lines that start at (x0, y0), and the arrays to which they refer. The caller fills
// `edge_classes`.
template <Axis kAxis>
struct LineGroup {
  LineGroup(const Job& job, int x0, int y0)
      : lines{.length = Min(kBlockSide, kAxis == Axis::kRows ? job.level().width - x0 : job.level().height - y0),
              .slot_count = job.level().slot_count,
              .is_banded = job.level().IsBanded(),
              .smoothness = job.level().smoothness,
              .edge_classes = edge_classes,
              .bands = {},
              .border_messages = {border_messages[0].bytes, border_messages[1].bytes}} {
    const auto get_pixel = [=](int position, int lane) {
      return kAxis == Axis::kRows ? std::pair{x0 + position, y0 + lane} : std::pair{x0 + lane, y0 + position};
    };
    for (int tile = 0; tile < kTilesPerBlockSide; ++tile) {
      for (int segment = 0; segment < kSegmentCount; ++segment) {
        const auto [x, y] = get_pixel(tile * kTileSide, segment * kTileSide);
        lines.bands[tile][segment] = &job.arrays().GetBand(x / kTileSide, y / kTileSide);
      }
    }
    for (const int end : {0, 1}) {
      const int position = end == 0 ? -1 : lines.length;
      ComputeBorderMessages(
          job, lines.bands[end * (kTilesPerBlockSide - 1)], [&](int lane) { return get_pixel(position, lane); },
          border_messages[end].bytes);
    }
  }

  Lines lines;
  HWY_ALIGN uint8_t edge_classes[kBlockSide * kLanes];
  SlotVectors border_messages[2];
};

// Sweeps the columns upward, which completes the beliefs, and writes each row's results. `sums` is the result of the
// downward sweep.
HWY_NOINLINE HWY_FLATTEN void SweepUpAndSelectLabels(const Job& job, const Lines& lines, const uint8_t* costs,
                                                     const uint8_t* sums, int x0, int y0) {
  const ptrdiff_t pitch = lines.pitch();
  SlotVectors previous;
  SlotVectors row_beliefs;
  RunSweep<Axis::kColumns, -1>(
      lines, [&, pitch, previous_sums = previous.bytes, beliefs = row_beliefs.bytes](int position, const auto& send) {
        const uint8_t* const cost = costs + position * pitch;
        const uint8_t* const sum = sums + position * pitch;
        MinimumTracker minimum = MinimumTracker::Make();
        send(previous_sums, [=, &minimum](ptrdiff_t offset, ByteVec message) {
          const ByteVec belief = SaturatedAdd(Load(kBytes, sum + offset), message);
          const ByteVec result = Add(Load(kBytes, cost + offset), message);
          minimum.Update(belief);
          Store(belief, kBytes, beliefs + offset);
          Store(result, kBytes, previous_sums + offset);
          return result;
        });
        WriteCells(job, lines.bands[position / kTileSide], beliefs, minimum, x0, y0 + position);
      });
}

void SolveBlock(const Job& job, int block_x, int block_y, const Scratch& scratch) {
  const LevelPlan& level = job.level();
  const LevelArrays& arrays = job.arrays();
  const int x0 = block_x * kBlockSide;
  const int y0 = block_y * kBlockSide;
  const int width = Min(kBlockSide, level.width - x0);
  const int height = Min(kBlockSide, level.height - y0);
  const ptrdiff_t pitch = GetVolumePitch(level.slot_count) * kLanes;
  const auto get_row_sums = [&](int top) { return scratch.row_sums + top / kLanes * kBlockSide * pitch; };

  CensusColumn census[kBlockSide];
  if (!level.uses_learned_cost) ComputeBlockFeatures(arrays.gray[0], level, block_x, block_y, census);
  const GrayView left_view = arrays.gray[0];
  HWY_ALIGN uint8_t gray[kBlockSide][kBlockSide];  // The high bytes.
  for (int y = 0; y < kBlockSide; ++y) {
    const uint16_t* row = left_view.ClampedRow(y0 + y) + x0;
    for (int x = 0; x < kBlockSide; x += kLanes) Store(LoadHighBytes(row + x), kBytes, &gray[y][x]);
  }

  BlockPrior prior;
  if (level.prior.near_truncation > 0) LoadBlockPrior(job, x0, y0, prior);

  for (int top = 0; top < height; top += kLanes) {
    LineGroup<Axis::kRows> rows(job, x0, y0 + top);
    for (int x = 0; x < width; x += kLanes)
      Transpose(&gray[top][x], kBlockSide, rows.edge_classes + x * kLanes, kLanes);
    ClassifyEdges(width, [&](int x) { return Load(kBytes, rows.edge_classes + x * kLanes); }, rows.edge_classes);
    for (int x = 0; x < width; x += kTileSide) {
      const auto compute_costs = [&](const auto* left, const auto* right) {
        ComputeTileCosts(level, left + x, right, x0 + x, top,
                         level.IsBanded() ? rows.lines.bands[x / kTileSide] : nullptr, scratch.costs + x * pitch);
      };
      if (level.uses_learned_cost) {
        compute_costs(arrays.GetDescriptors(0, block_y) + x0, arrays.GetDescriptors(1, block_y));
      } else {
        compute_costs(census, arrays.GetRightCensus(block_y));
      }
    }
    if (level.prior.near_truncation > 0) AddPriorCosts(level, prior, top, rows.lines, scratch.costs);
    SweepForward<Axis::kRows>(rows.lines, scratch.costs, get_row_sums(top));
    SweepRowsBackward(rows.lines, scratch.costs, get_row_sums(top));
  }

  // If one vector covers the block's width, the row sums are not needed after the transposition, and their memory is
  // already cached.
  uint8_t* const column_sums = kLanes == kBlockSide ? scratch.row_sums : scratch.column_sums;
  for (int left = 0; left < width; left += kLanes) {
    for (int top = 0; top < height; top += kLanes) {
      for (ptrdiff_t slot = 0; slot < level.slot_count; ++slot) {
        Transpose(get_row_sums(top) + left * pitch + slot * kLanes, pitch, scratch.costs + top * pitch + slot * kLanes,
                  pitch);
      }
    }
    LineGroup<Axis::kColumns> columns(job, x0 + left, y0);
    ClassifyEdges(height, [&](int y) { return Load(kBytes, &gray[y][left]); }, columns.edge_classes);
    SweepForward<Axis::kColumns>(columns.lines, scratch.costs, column_sums);
    SweepUpAndSelectLabels(job, columns.lines, scratch.costs, column_sums, x0 + left, y0);
  }
}
