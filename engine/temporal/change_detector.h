// Detects where a view has changed by more than its noise.
//
// The image is divided into cells of 4x4 pixels and compared with a reference image, which holds each cell's pixels
// from the last frame in which that cell changed. A slow drift therefore accumulates until it is detected.
//
// A cell's activity is the mean magnitude of the 2x2-averaged difference from the reference, over the 3x3 cells around
// it. A cell is active if its activity exceeds the thresholds from two noise estimates:
//   local    the same measure with checkerboard signs in each 2x2 block, which responds equally to white noise but
//            hardly to motion
//   global   the lower quartile of all cells' activity, which captures noise that demosaicing or rectification has
//            smoothed
// A cell has changed if it or one of its eight neighbors is active.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "stereobp/image.h"

namespace stereobp::temporal {

inline constexpr int kCellSize = 4;

class ChangeDetector {
 public:
  explicit ChangeDetector(ImageSize size);

  // The heap memory that a detector allocates.
  static size_t ComputeBytes(ImageSize size);

  // The kMono8 buffer to which the caller writes each frame's view before calling one of the next two methods.
  MutableImageView GetInputView();

  // Copies the input to the reference and marks every cell as changed.
  void ResetReference();

  // Marks the cells that have changed and copies them to the reference. The global threshold is limited to `max_noise`
  // gray levels.
  void DetectChanges(double max_noise);

  // One element per cell of row `cell_y`: 1 if the cell has changed, otherwise 0.
  [[nodiscard]] const uint16_t* GetChangedRow(int cell_y) const {
    return &changed_[static_cast<size_t>(cell_y) * column_count_];
  }

 private:
  void MeasureCellRow(int cell_y);
  [[nodiscard]] int EstimateNoiseActivity() const;
  void SumNeighborhoods(std::vector<uint16_t>& cells);
  void UpdateReference();

  ImageSize size_;
  int column_count_;  // In cells.
  int row_count_;
  // Images with two 8-bit pixels per element, zero-padded to a multiple of the cell size.
  std::vector<uint16_t> input_;
  std::vector<uint16_t> reference_;
  // One element per cell.
  std::vector<uint16_t> activity_;
  std::vector<uint16_t> changed_;  // Holds the checkerboard sums during DetectChanges.
  std::vector<uint16_t> temporary_;
};

}  // namespace stereobp::temporal
