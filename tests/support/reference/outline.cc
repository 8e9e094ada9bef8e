// Fills uniform surfaces from their outlines; see engine/core/outline.h.
#include "engine/core/outline.h"

#include "tests/support/reference/reference.h"

namespace stereobp::reference {
namespace {

struct OutlineImages {
  [[nodiscard]] int GetGray(int view, int x, int y) const { return views[view](x, y); }
  [[nodiscard]] int GetCell(int x, int y) const { return map(x, y); }

  int width;
  int height;
  std::array<IntImage, 2> views;
  IntImage map;
};

}  // namespace

void FillUniformSurfaces(const std::array<IntImage, 2>& views, const LevelPlan& level, Solution& solution) {
  const OutlineImages images{level.width, level.height, views, solution.map};
  for (int cell_x = 0; cell_x < CeilDiv(level.width, kOutlineCellWidth); ++cell_x) {
    std::vector<UniformRun> runs;
    for (int cell_y = 0; cell_y < CeilDiv(level.height, kOutlineCellHeight); ++cell_y) {
      const OutlineRow row(images, cell_y);
      const int x = row.GetCellCenter(cell_x);
      runs.push_back(row.IsUnknown(x) ? row.MatchUniformRun(x, level.min_disparity, level.label_count) : UniformRun{});
    }
    for (int cell_y = 0; cell_y < std::ssize(runs); ++cell_y) {
      FillFromOutline(
          images, cell_x, cell_y, level.subpixel, [&](int row) { return runs[row]; },
          [&](int x, int y, int value) {
            solution.map(x, y) = value;
            solution.margin(x, y) = kOutlineMargin;
          });
    }
  }
}

}  // namespace stereobp::reference
