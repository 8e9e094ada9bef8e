// Seeds: sparse full-resolution matches over the whole disparity range, which keep thin and small near objects.
//
// The banded solver evaluates only the labels that the coarser level found, and a pole a few pixels wide does not exist
// at that level. So patches of 4x16 pixels, on a grid of 4x8 pixels, are matched against every label by the Hamming
// distance of 64 intensity comparisons. A patch with a close and unique match is a seed. If a neighboring seed confirms
// it, and it is nearer than the coarser level's result, its label is added to the bands of the tiles around it.
//
// A strip is 8 rows. For each column x, a strip has two descriptor bytes, in which bit i belongs to its row y = 8s + i:
//   vertical:    gray(x, y - 1) > gray(x, y + 1)
//   horizontal:  gray(x, y) > gray(x + 1, y)
// The patch of seed (column, row) is both bytes of the columns 4 * column and 4 * column + 2, in the strips `row` and
// `row + 1`. It is compared with the patches that start at a column inside the right view.
#pragma once

#include "engine/core/scalar_arithmetic.h"

namespace stereobp {

inline constexpr int kSeedWidth = 4;
inline constexpr int kSeedStripHeight = 8;
inline constexpr int kSeedColumnStep = 2;  // The distance between a patch's two descriptor columns.

// The value of a grid position without a seed. Other values are labels. It is not adjacent to any label.
inline constexpr int kNoSeed = 0x7FFF;

// The best label is the highest one with the minimum distance. It is a seed if that distance is at most
// kMaxSeedDistance, and is at least kMinSeedMargin below that of every label more than kSeedPeakRadius away.
inline constexpr int kMaxSeedDistance = 12;
inline constexpr int kMinSeedMargin = 6;
inline constexpr int kSeedPeakRadius = 2;

// A seed is added to a band only if it exceeds the coarser level's label by more than this.
inline constexpr int kMinSeedExcess = 3;

// The seeds that a tile of 16x16 pixels considers: those whose patches overlap it, and one more on each side.
struct SeedWindow {
  static constexpr int kWidth = 6;
  static constexpr int kHeight = 5;

  int left;
  int top;
};

constexpr SeedWindow GetSeedWindow(int tile_x, int tile_y) { return {4 * tile_x - 1, 2 * tile_y - 2}; }

// The center of a seed's patch in the next coarser level. It may be outside that level, and must then be clamped.
constexpr int GetSeedCoarseX(int column) { return 2 * column + 1; }
constexpr int GetSeedCoarseY(int row) { return 4 * row + 4; }

// Whether a seed whose patch does not overlap this one agrees with it. get_seed(column, row) must return kNoSeed
// outside the grid.
template <class GetSeed>
constexpr bool IsSeedConfirmed(int column, int row, int label, const GetSeed& get_seed) {
  return Distance(get_seed(column - 1, row), label) <= 1 || Distance(get_seed(column + 1, row), label) <= 1 ||
         Distance(get_seed(column, row - 2), label) <= 1 || Distance(get_seed(column, row + 2), label) <= 1;
}

// The labels within this distance of a tile's nearest seed replace the labels in their slots.
constexpr int GetSeedLabelRadius(int slot_count) { return slot_count <= 8 ? 1 : 2; }

}  // namespace stereobp
