// The pixels at which a hull is rasterized. Subsampling bounds the cost of evaluating a hypothesis for a large vehicle.
#pragma once

#include <array>
#include <cstddef>

#include "engine/core/scalar_arithmetic.h"
#include "engine/planes/partial_sums.h"

namespace stereobp::displets {

// Cell (column, row) is pixel (left + column * step, top + row * step) of the left view. Its index in a buffer is
// row * pitch() + column.
struct SampleGrid {
  static constexpr int kMaxCellCount = 3072;  // The capacity of a GridBuffer.

  int left = 0;
  int top = 0;
  int step = 1;
  int column_count = 0;
  int row_count = 0;

  [[nodiscard]] int pitch() const { return CeilDiv(column_count, planes::kLaneCount) * planes::kLaneCount; }
  // Includes the padding of each row.
  [[nodiscard]] size_t cell_count() const { return static_cast<size_t>(pitch()) * row_count; }

  // Calls visit(buffer index, x, y) for each cell.
  template <class Visitor>
  void ForEachCell(const Visitor& visit) const {
    for (int row = 0; row < row_count; ++row) {
      for (int column = 0; column < column_count; ++column)
        visit(row * pitch() + column, left + column * step, top + row * step);
    }
  }
};

// One value per cell.
using GridBuffer = std::array<float, SampleGrid::kMaxCellCount>;

}  // namespace stereobp::displets
