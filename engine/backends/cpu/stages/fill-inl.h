// Fills each hole from the reliable cells at its two ends in the row; see CountOccludedPixels. A word lane owns a cell.

void FillHoles(const Job& job, RowRange rows, const Scratch& scratch) {
  const int width = job.level().width;
  auto* const boundaries = reinterpret_cast<uint16_t*>(scratch.row_buffers);  // Alternating start and end columns.
  for (int y = rows.begin; y < rows.end; ++y) {
    uint16_t* const cells = job.arrays().map().Row(y);
    uint16_t* boundaries_end = boundaries;
    uint64_t carry = 0;
    for (int x = 0; x < width; x += 64) {
      const uint64_t hole_mask =
          ComputeCellMask(x, width, [&](int column) { return Not(AreReliable(Load(kWords, cells + column))); });
      boundaries_end = AppendBitPositions(hole_mask ^ (hole_mask << 1 | carry), x, boundaries_end);
      carry = hole_mask >> 63;
    }
    if (carry != 0) *boundaries_end++ = width;
    for (const uint16_t* hole = boundaries; hole != boundaries_end; hole += 2) {
      const int start = hole[0];
      const int end = hole[1];
      if (end - start == width) break;  // A row without reliable cells is unchanged.
      const int left = cells[start > 0 ? start - 1 : end];
      const int right = end < width ? cells[end] : left;
      TransformCells(cells + start, end - start, [&](auto d, auto index, auto /*old_values*/) {
        const auto is_occluded = Lt(index, Set(d, CountOccludedPixels(left, right)));
        return Or(IfThenElse(is_occluded, Set(d, left), Set(d, Max(left, right))), SignBit(d));
      });
    }
    ReplicateRowEnds(cells, width);
  }
}
