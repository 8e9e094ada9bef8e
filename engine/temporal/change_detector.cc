#include "engine/temporal/change_detector.h"

#include <algorithm>
#include <array>

#include "engine/core/scalar_arithmetic.h"

namespace stereobp::temporal {
namespace {

constexpr int kElementsPerCell = kCellSize * kCellSize / 2;

// The activity of a uniform change by one gray level: the pixel count of 3x3 cells. The maximum activity fits 16 bits.
constexpr int kActivityPerGrayLevel = 9 * kCellSize * kCellSize;
// A larger checkerboard sum is not sensor noise, but fine texture that has moved.
constexpr int kMaxWhiteNoise = 8 * kActivityPerGrayLevel;

// The magnitudes of two sums of the differences in a 2x2 block.
struct BlockDifference {
  int16_t uniform_sum;
  int16_t checkerboard_sum;
};

// Each argument holds two horizontally adjacent pixels.
BlockDifference CompareBlock(uint16_t upper, uint16_t lower, uint16_t reference_upper, uint16_t reference_lower) {
  const int16_t main_diagonal = (upper & 255) - (reference_upper & 255) + (lower >> 8) - (reference_lower >> 8);
  const int16_t anti_diagonal = (upper >> 8) - (reference_upper >> 8) + (lower & 255) - (reference_lower & 255);
  const auto get_magnitude = [](int16_t value) { return std::max<int16_t>(value, -value); };
  return {get_magnitude(main_diagonal + anti_diagonal), get_magnitude(main_diagonal - anti_diagonal)};
}

size_t CountCells(ImageSize size) {
  return static_cast<size_t>(CeilDiv(size.width, kCellSize)) * CeilDiv(size.height, kCellSize);
}

}  // namespace

ChangeDetector::ChangeDetector(ImageSize size)
    : size_(size),
      column_count_(CeilDiv(size.width, kCellSize)),
      row_count_(CeilDiv(size.height, kCellSize)),
      input_(CountCells(size) * kElementsPerCell),
      reference_(input_.size()),
      activity_(CountCells(size)),
      changed_(CountCells(size)),
      temporary_(CountCells(size)) {}

size_t ChangeDetector::ComputeBytes(ImageSize size) {
  return CountCells(size) * (2 * kElementsPerCell + 3) * sizeof(uint16_t);
}

MutableImageView ChangeDetector::GetInputView() {
  return {input_.data(), size_.width, size_.height, static_cast<size_t>(column_count_) * kCellSize};
}

void ChangeDetector::ResetReference() {
  reference_ = input_;
  std::ranges::fill(changed_, 1);
}

// Writes each cell's uniform sum to activity_ and its checkerboard sum to changed_.
void ChangeDetector::MeasureCellRow(int cell_y) {
  const int column_count = column_count_;
  const size_t first_cell = static_cast<size_t>(cell_y) * column_count;
  const uint16_t* const input = &input_[first_cell * kElementsPerCell];
  const uint16_t* const reference = &reference_[first_cell * kElementsPerCell];
  const ptrdiff_t pitch = 2 * column_count;
  BlockDifference half_cells[kMaxImageSide / 2];  // Each covers 2 columns and 4 rows.
  for (int x = 0; x < pitch; ++x) {
    const BlockDifference top = CompareBlock(input[x], input[x + pitch], reference[x], reference[x + pitch]);
    const BlockDifference bottom =
        CompareBlock(input[x + 2 * pitch], input[x + 3 * pitch], reference[x + 2 * pitch], reference[x + 3 * pitch]);
    half_cells[x] = {static_cast<int16_t>(top.uniform_sum + bottom.uniform_sum),
                     static_cast<int16_t>(top.checkerboard_sum + bottom.checkerboard_sum)};
  }
  for (int x = 0; x < column_count; ++x) {
    activity_[first_cell + x] = half_cells[2 * x].uniform_sum + half_cells[2 * x + 1].uniform_sum;
    changed_[first_cell + x] = half_cells[2 * x].checkerboard_sum + half_cells[2 * x + 1].checkerboard_sum;
  }
}

// Returns the lower quartile of the activity of a sample of the cells, with a resolution of 1/16 gray level.
int ChangeDetector::EstimateNoiseActivity() const {
  constexpr int kBinWidth = kActivityPerGrayLevel / 16;
  constexpr int kSampleStride = 3;
  std::array<int, 1024> histogram = {};
  int sample_count = 0;
  for (int y = 0; y < row_count_; y += kSampleStride) {
    for (int x = 0; x < column_count_; x += kSampleStride) {
      const int activity = activity_[y * column_count_ + x];
      // A uniform cell with zero activity is saturated or masked, so it carries no information about the noise.
      const uint16_t* const pixels = &input_[(static_cast<size_t>(y) * kCellSize * column_count_ + x) * 2];
      if (activity == 0 && pixels[0] == pixels[1] && pixels[0] == pixels[6 * column_count_]) continue;
      ++histogram[std::min<size_t>(activity / kBinWidth, histogram.size() - 1)];
      ++sample_count;
    }
  }
  int bin = 0;
  for (int cumulative_count = histogram[0]; 4 * cumulative_count < sample_count;) cumulative_count += histogram[++bin];
  return bin * kBinWidth;
}

// Replaces each cell with the sum of its 3x3 neighborhood, replicating the border cells.
void ChangeDetector::SumNeighborhoods(std::vector<uint16_t>& cells) {
  const int last_x = column_count_ - 1;
  const auto get_row = [&](std::vector<uint16_t>& values, int y) {
    return &values[Clamp(y, 0, row_count_ - 1) * column_count_];
  };
  for (int y = 0; y < row_count_; ++y) {
    const uint16_t* const row = get_row(cells, y);
    uint16_t* const output = get_row(temporary_, y);
    for (int x = 1; x < last_x; ++x) output[x] = row[x - 1] + row[x] + row[x + 1];
    for (const int x : {0, last_x}) output[x] = row[Max(x - 1, 0)] + row[x] + row[Min(x + 1, last_x)];
  }
  for (int y = 0; y < row_count_; ++y) {
    const uint16_t* const rows[] = {get_row(temporary_, y - 1), get_row(temporary_, y), get_row(temporary_, y + 1)};
    uint16_t* const output = get_row(cells, y);
    for (int x = 0; x <= last_x; ++x) output[x] = rows[0][x] + rows[1][x] + rows[2][x];
  }
}

// Copies the changed cells from the input to the reference, without branches.
void ChangeDetector::UpdateReference() {
  const int column_count = column_count_;
  for (int y = 0; y < row_count_ * kCellSize; ++y) {
    const uint16_t* const changed = GetChangedRow(y / kCellSize);
    const uint16_t* const input = &input_[static_cast<size_t>(y) * column_count * 2];
    uint16_t* __restrict const reference = &reference_[static_cast<size_t>(y) * column_count * 2];
    for (int x = 0; x < column_count; ++x) {
      for (const int i : {2 * x, 2 * x + 1}) reference[i] ^= (reference[i] ^ input[i]) & -changed[x];
    }
  }
}

void ChangeDetector::DetectChanges(double max_noise) {
  for (int y = 0; y < row_count_; ++y) MeasureCellRow(y);
  SumNeighborhoods(activity_);
  SumNeighborhoods(changed_);
  const uint16_t global_threshold =
      Min(2 * EstimateNoiseActivity(), static_cast<int>(max_noise * kActivityPerGrayLevel));
  std::ranges::transform(activity_, changed_, changed_.begin(), [=](uint16_t activity, uint16_t checkerboard_sum) {
    const uint16_t local_threshold =
        kActivityPerGrayLevel / 2 + std::min<uint16_t>(checkerboard_sum, kMaxWhiteNoise) * 3 / 2;
    return activity > std::max(local_threshold, global_threshold);
  });
  // Dilates the active cells by one cell.
  SumNeighborhoods(changed_);
  for (uint16_t& cell : changed_) cell = cell != 0 ? 1 : 0;
  UpdateReference();
}

}  // namespace stereobp::temporal
