// Times each step of the CPU back end within whole frames, so that the cache contents are realistic.
#include <benchmark/benchmark.h>

#include <string>

#include "engine/backends/cpu/runner.h"
#include "engine/core/arena.h"
#include "stereobp/synthetic.h"
#include "tests/benchmarks/timing.h"

namespace stereobp::test {
namespace {

void TimeStep(benchmark::State& state, const SyntheticScene& scene, const FramePlan& plan, Step timed_step) {
  const int thread_count = AvailableCores();
  const SimdTarget target = SelectSimdTarget();
  Image disparity({scene.width, scene.height}, PixelFormat::kFloat32);
  const StereoPair pair = scene.Pair();
  const RunOutputs outputs{disparity.mutable_view()};
  const RunOptions options;
  Arena arena;
  std::byte* const memory = arena.Reserve(cpu::Workspace(plan, thread_count, target, nullptr).size_bytes());
  ThreadPool pool(thread_count);
  ParallelRegion region(pool, thread_count);
  while (state.KeepRunning()) {
    cpu::Workspace workspace(plan, thread_count, target, memory);
    IterationLog iteration_log;
    cpu::Runner runner(target, region, workspace, plan, pair, outputs, options, iteration_log);
    ForEachStep(plan, [&](Step step) {
      const double elapsed_ms = MeasureMs([&] { runner.RunStep(step); });
      if (step == timed_step) state.SetIterationTime(elapsed_ms / 1000);
    });
  }
}

}  // namespace
}  // namespace stereobp::test

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const stereobp::DisparityRange range{0, 128};
  const auto scene = stereobp::RenderSyntheticScene({.width = 1242, .height = 375, .range = range, .noise_stddev = 6});
  for (const std::string preset : {"balanced", "fast"}) {
    const auto plan = stereobp::PlanFrame(scene.width, scene.height, stereobp::PresetParams(preset), range);
    ForEachStep(plan, [&](stereobp::Step step) {
      benchmark::RegisterBenchmark((preset + "/" + GetStepName(step)).c_str(), stereobp::test::TimeStep, scene, plan,
                                   step)
          ->UseManualTime()
          ->Iterations(50)
          ->Unit(benchmark::kMicrosecond);
    });
  }
  benchmark::RunSpecifiedBenchmarks();
}
