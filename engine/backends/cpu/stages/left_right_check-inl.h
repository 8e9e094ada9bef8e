// The left-right consistency check, computed from the left view's beliefs alone. Each right pixel takes the disparity
// of the lowest-belief left pixel that corresponds to it, and left pixels that differ from that disparity are
// invalidated.
//
// The compiler vectorizes the first and last loops of a row with a lane per pixel. The scatter and gather are scalar.

// `keys` and `right_columns` are temporary arrays indexed by left column, and `min_keys` is one indexed by right
// column.
void CheckRow(const LevelPlan& level, const uint8_t* HWY_RESTRICT best_beliefs, uint16_t* HWY_RESTRICT cells,
              uint32_t* HWY_RESTRICT keys, uint32_t* HWY_RESTRICT right_columns, uint32_t* HWY_RESTRICT min_keys) {
  const int width = level.width;
  const int min_disparity = level.min_disparity;
  const int tolerance = level.left_right_tolerance;
  const int padded_width = CeilDiv(width, kLanes) * kLanes;
  // A key has the belief in its high half and the cell value in its low half. Columns outside the right view all map to
  // the extra index `width`.
  for (int x = 0; x < padded_width; ++x) {
    keys[x] = best_beliefs[x] << 16 | (cells[x] & kValueMask);
    right_columns[x] = std::min<uint32_t>(GetCorrespondingColumn(x, cells[x], min_disparity), width);
    min_keys[x] = std::numeric_limits<uint32_t>::max();
  }
#pragma GCC unroll 4
  for (int x = 0; x < width; ++x) min_keys[right_columns[x]] = std::min(min_keys[right_columns[x]], keys[x]);
  min_keys[width] = std::numeric_limits<uint32_t>::max();  // Exceeds the tolerance for every cell value.
#pragma GCC unroll 4
  for (int x = 0; x < width; ++x) keys[x] = min_keys[right_columns[x]];
  for (int x = 0; x < padded_width; ++x) {
    cells[x] |= Distance(static_cast<uint16_t>(keys[x]), cells[x] & kValueMask) > tolerance ? kUnreliable : 0;
  }
}

void CheckLeftRight(const Job& job, RowRange rows, const Scratch& scratch) {
  for (int y = rows.begin; y < rows.end; ++y) {
    CheckRow(job.level(), job.arrays().best.Row(y), job.arrays().map().Row(y), scratch.row_buffers,
             scratch.row_buffers + scratch.row_pitch, scratch.row_buffers + 2 * scratch.row_pitch);
  }
}
