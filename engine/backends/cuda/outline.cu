// Fills uniform surfaces from their outlines; see core/outline.h. A thread owns one of its cells.
#include "engine/backends/cuda/kernel_support.cuh"

namespace stereobp::cuda {
namespace {

struct OutlineImages {
  __device__ __forceinline__ int GetGray(int view, int x, int y) const {
    return gray_views.SelectView(view).Read(x, y);
  }
  __device__ __forceinline__ int GetCell(int x, int y) const { return map.At(x, y); }

  int width;
  int height;
  DeviceView<uint16_t> gray_views;
  DeviceView<uint16_t> map;
};

__global__ void __launch_bounds__(kMaxBlockThreads, 1)
    MatchUniformRuns(const OutlineImages images, int min_disparity, int label_count, DeviceView<UniformRun> runs) {
  ForEachPixel(runs.width, runs.height, [&](int cell_x, int cell_y) {
    const OutlineRow row(images, cell_y);
    const int x = row.GetCellCenter(cell_x);
    runs.At(cell_x, cell_y) = row.IsUnknown(x) ? row.MatchUniformRun(x, min_disparity, label_count) : UniformRun{};
  });
}

__global__ void __launch_bounds__(kMaxBlockThreads, 1)
    FillUniformRuns(const OutlineImages images, bool subpixel, DeviceView<UniformRun> runs,
                    DeviceView<uint32_t> decisions) {
  ForEachPixel(runs.width, runs.height, [&](int cell_x, int cell_y) {
    FillFromOutline(
        images, cell_x, cell_y, subpixel, [&](int row) { return runs.At(cell_x, row); },
        [&](int x, int y, int value) {
          images.map.At(x, y) = value;
          decisions.At(x, y) = ReplaceMargin(decisions.At(x, y), kOutlineMargin);
        });
  });
}

}  // namespace

void LaunchOutlineFill(const LaunchContext& context, const LevelPlan& level, DeviceView<uint16_t> gray_views,
                       DeviceView<UniformRun> runs, DeviceView<uint16_t> map, DeviceView<uint32_t> decisions) {
  const OutlineImages images{level.width, level.height, gray_views, map};
  LaunchContext cell_context = context;
  cell_context.config.rows_per_thread = 1;  // There are too few cells to fill the GPU otherwise.
  LaunchOverPixels(cell_context, runs.width, runs.height, 1, MatchUniformRuns, images, level.min_disparity,
                   level.label_count, runs);
  LaunchOverPixels(cell_context, runs.width, runs.height, 1, FillUniformRuns, images, level.subpixel, runs, decisions);
}

}  // namespace stereobp::cuda
