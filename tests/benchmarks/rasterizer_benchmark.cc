// Measures hulls rasterized per second on one core, for a car 10 m from a KITTI camera at every heading. The argument
// is the sample grid's step in pixels: a fit at that distance uses 5, and 1 is full resolution.
#include <benchmark/benchmark.h>

#include <cmath>
#include <format>
#include <vector>

#include "engine/planes/displets/markov_chain.h"

namespace stereobp::displets {
namespace {

void RasterizeCar(benchmark::State& state) {
  const auto step = static_cast<int>(state.range(0));
  const SampleGrid grid{.left = 410, .top = 150, .step = step, .column_count = 400 / step, .row_count = 180 / step};
  const Shape& shape = BuiltInShapes()[2];
  const DispletKernels& kernels = GetDispletKernels(SelectSimdTarget());
  Hypothesis hypothesis{.shape = &shape, .origin = {0, 1.65, 10}, .size_m = shape.size_m};
  std::vector<float> disparities(grid.cell_count());
  while (state.KeepRunning()) {
    hypothesis.yaw = std::remainder(hypothesis.yaw + 0.1F, 6.2832F);
    kernels.rasterize_hull(shape, hypothesis.ComputeTransform({}), {721, 721, 610, 173, 389}, grid, disparities);
    benchmark::DoNotOptimize(disparities.data());
  }
  state.SetItemsProcessed(state.iterations());
  state.SetLabel(std::format("{}x{}", grid.column_count, grid.row_count));
}
BENCHMARK(RasterizeCar)->Arg(5)->Arg(1)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace stereobp::displets

BENCHMARK_MAIN();
