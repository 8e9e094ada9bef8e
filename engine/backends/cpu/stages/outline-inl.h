// Fills uniform surfaces from their outlines; see core/outline.h. Both kernels take rows of its cells, and are scalar:
// most cells are reliable, and need only one test.

struct OutlineImages {
  [[nodiscard]] int GetGray(int view, int x, int y) const { return views[view].Row(y)[x]; }
  [[nodiscard]] int GetCell(int x, int y) const { return map.Row(y)[x]; }

  int width;
  int height;
  std::array<GrayView, 2> views;
  MapView map;
};

OutlineImages GetOutlineImages(const Job& job) {
  return {job.level().width, job.level().height, job.unfiltered_gray(), job.arrays().map()};
}

HWY_FLATTEN void MatchUniformRuns(const Job& job, RowRange cell_rows, const Scratch& /*scratch*/) {
  const OutlineImages images = GetOutlineImages(job);
  const BasicImageView<UniformRun> runs = job.workspace.uniform_runs;
  for (int cell_y = cell_rows.begin; cell_y < cell_rows.end; ++cell_y) {
    const OutlineRow row(images, cell_y);
    UniformRun run;
    for (int cell_x = 0; cell_x < runs.width; ++cell_x) {
      const int x = row.GetCellCenter(cell_x);
      if (row.IsUnknown(x) && !run.Contains(x))
        run = row.MatchUniformRun(x, job.level().min_disparity, job.level().label_count);
      runs.Row(cell_y)[cell_x] = row.IsUnknown(x) ? run : UniformRun{};
    }
  }
}

HWY_FLATTEN void FillUniformRuns(const Job& job, RowRange cell_rows, const Scratch& /*scratch*/) {
  const OutlineImages images = GetOutlineImages(job);
  const BasicImageView<UniformRun> runs = job.workspace.uniform_runs;
  const auto fill_pixel = [&](int x, int y, int value) {
    images.map.Row(y)[x] = value;
    job.arrays().margin.Row(y)[x] = kOutlineMargin;
  };
  for (int cell_y = cell_rows.begin; cell_y < cell_rows.end; ++cell_y) {
    for (int cell_x = 0; cell_x < runs.width; ++cell_x) {
      FillFromOutline(
          images, cell_x, cell_y, job.level().subpixel, [&](int row) { return runs.Row(row)[cell_x]; }, fill_pixel);
    }
  }
}
