// Tests change detection against precomputed values.
#include "engine/temporal/change_detector.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace stereobp::test {
namespace {

// In a single row of 16 cells, cell 8 brightens by one gray level per frame. The row is replicated above and below, so
// that cell is a third of each 3x3 neighborhood that contains it. The activity therefore exceeds the threshold of half
// a gray level in every second frame, in cells 7 to 9, and dilation adds cells 6 and 10.
TEST(ChangeDetector, AccumulatesDriftAndMarksNeighboringCells) {
  temporal::ChangeDetector detector({64, 4});
  detector.ResetReference();
  for (int level = 1; level <= 6; ++level) {
    const MutableImageView input = detector.GetInputView();
    for (int y = 0; y < 4; ++y) std::fill_n(GetRow(input, y) + 32, 4, level);
    detector.DetectChanges(/*max_noise=*/0);
    for (int x = 0; x < 16; ++x) {
      EXPECT_EQ(detector.GetChangedRow(0)[x], level % 2 == 0 && x >= 6 && x <= 10 ? 1 : 0)
          << "level " << level << ", cell " << x;
    }
  }
}

}  // namespace
}  // namespace stereobp::test
