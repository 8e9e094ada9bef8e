// The speckle filter: union-find over horizontal runs of connected cells; see RunForest.
//
// A word lane owns a cell. The comparisons of 64 cells form a bit mask, from which scalar code extracts the runs.

HWY_INLINE Mask<Words> AreReliable(WordVec cells) { return IsLessOrEqual(cells, Set(kWords, kValueMask)); }

// The kUnreliable bit makes the difference from any reliable cell exceed the tolerance, so only one side's reliability
// is tested.
HWY_INLINE Mask<Words> AreConnected(const uint16_t* cells, const uint16_t* neighbors) {
  const WordVec values = Load(kWords, cells);
  return And(AreReliable(values),
             IsLessOrEqual(AbsoluteDifference(values, LoadU(kWords, neighbors)), Set(kWords, kComponentTolerance)));
}

HWY_INLINE int32_t FindRoot(const int32_t* parent, int32_t run) {
  // The trees are shallow, so two branch-free steps almost always reach the root.
  for (run = parent[parent[run]]; parent[run] != run;) run = parent[run];
  return run;
}

// Stores the runs of row y, starting at index `first_run`, each as its own component.
void FindRuns(const Job& job, int y, int32_t first_run) {
  const RunForest& runs = job.workspace.runs;
  const int width = job.level().width;
  const uint16_t* const cells = job.arrays().map().Row(y);
  uint64_t* const start_masks = runs.start_masks + static_cast<ptrdiff_t>(y) * job.level().block_column_count();
  uint16_t* first_x = runs.first_x + first_run;
  uint16_t* last_x = runs.last_x + first_run;
  uint64_t carry = 0;  // 1 if the cell before column x is reliable.
  for (int x = 0; x < width; x += 64) {
    const uint64_t reliable =
        ComputeCellMask(x, width, [&](int column) { return AreReliable(Load(kWords, cells + column)); });
    uint64_t connected_to_left =
        ComputeCellMask(x, width, [&](int column) { return AreConnected(cells + column, cells + column - 1); });
    if (x == 0) connected_to_left &= ~uint64_t{1};
    start_masks[x / 64] = reliable & ~connected_to_left;
    first_x = AppendBitPositions(reliable & ~connected_to_left, x, first_x);
    last_x = AppendBitPositions((reliable << 1 | carry) & ~connected_to_left, x - 1, last_x);
    carry = reliable >> 63;
  }
  if (carry != 0) *last_x = width - 1;
  const auto end_run = static_cast<int32_t>(first_x - runs.first_x);
  for (int32_t run = first_run; run < end_run; ++run) runs.parent[run] = run;
  for (int32_t run = first_run; run < end_run; ++run) runs.area[run] = runs.last_x[run] - runs.first_x[run] + 1;
  runs.row_ranges[y] = {first_run, end_run};
}

HWY_INLINE void MergeComponents(const RunForest& runs, int32_t run, int32_t run_above, int min_area) {
  int32_t smaller_root = FindRoot(runs.parent, run);
  int32_t larger_root = FindRoot(runs.parent, run_above);
  if (runs.area[smaller_root] > runs.area[larger_root]) std::swap(smaller_root, larger_root);
  // Two components that both have the minimum area need not be merged.
  if (smaller_root == larger_root || runs.area[smaller_root] >= min_area) return;
  runs.area[larger_root] += runs.area[smaller_root];
  runs.parent[smaller_root] = larger_root;
}

void MergeWithRowAbove(const Job& job, int y, const Scratch& scratch) {
  const RunForest runs = job.workspace.runs;
  const int width = job.level().width;
  const int min_area = job.level().speckle_area;
  const uint16_t* const cells = job.arrays().map().Row(y);
  const uint16_t* const cells_above = job.arrays().map().Row(y - 1);
  const uint64_t* const start_masks = runs.start_masks + static_cast<ptrdiff_t>(y) * job.level().block_column_count();
  const uint64_t* const start_masks_above = start_masks - job.level().block_column_count();
  uint32_t* const lower_runs = scratch.row_buffers;
  uint32_t* const upper_runs = scratch.row_buffers + scratch.row_pitch;
  int pair_count = 0;
  int32_t previous_run = runs.row_ranges[y].begin - 1;
  int32_t previous_run_above = runs.row_ranges[y - 1].begin - 1;
  for (int mask_index = 0; mask_index * 64 < width; ++mask_index) {
    const uint64_t starts = start_masks[mask_index];
    const uint64_t starts_above = start_masks_above[mask_index];
    const uint64_t connected = ComputeCellMask(
        mask_index * 64, width, [&](int column) { return AreConnected(cells + column, cells_above + column); });
    // Records one pair of runs for each interval of columns in which they are connected.
    pair_count += ForEachSetBit(connected & (~(connected << 1) | starts | starts_above), [=](int i, uint64_t bit) {
      lower_runs[pair_count + i] = previous_run + std::popcount(starts & (2 * bit - 1));
      upper_runs[pair_count + i] = previous_run_above + std::popcount(starts_above & (2 * bit - 1));
    });
    previous_run += std::popcount(starts);
    previous_run_above += std::popcount(starts_above);
  }
  for (int i = 0; i < pair_count; ++i) MergeComponents(runs, lower_runs[i], upper_runs[i], min_area);
}

// Each call stores its runs from an index that depends only on its first row, so concurrent calls do not overlap.
void FindComponents(const Job& job, RowRange rows, const Scratch& scratch) {
  for (int y = rows.begin; y < rows.end; ++y) {
    FindRuns(job, y,
             y == rows.begin ? y * (job.level().width + kBitBatchSize) : job.workspace.runs.row_ranges[y - 1].end);
    if (y > rows.begin) MergeWithRowAbove(job, y, scratch);
  }
}

void MarkSpeckles(const Job& job, RowRange rows, const Scratch& scratch) {
  const RunForest runs = job.workspace.runs;
  const int min_area = job.level().speckle_area;
  uint32_t* const speckle_runs = scratch.row_buffers;
  for (int y = rows.begin; y < rows.end; ++y) {
    int speckle_run_count = 0;
    for (int32_t run = runs.row_ranges[y].begin, end_run = runs.row_ranges[y].end; run < end_run; ++run) {
      speckle_runs[speckle_run_count] = run;
      speckle_run_count += runs.area[FindRoot(runs.parent, run)] < min_area ? 1 : 0;
    }
    uint16_t* const cells = job.arrays().map().Row(y);
    for (int i = 0; i < speckle_run_count; ++i) {
      const int first_x = runs.first_x[speckle_runs[i]];
      TransformCells(cells + first_x, runs.last_x[speckle_runs[i]] - first_x + 1,
                     [](auto d, auto /*index*/, auto old_values) { return Or(old_values, SignBit(d)); });
    }
  }
}
