#include "engine/backends/cuda/host_filters.h"

#include "engine/backends/cuda/device_memory.h"
#include "engine/preprocess/preprocess.h"

namespace stereobp::cuda {
namespace {

// Host copies of the stacked views, followed by the filters' scratch memory. The copies have the device's pitch, so
// that each transfer is one contiguous copy.
struct HostFilterBuffers {
  HostFilterBuffers(const FramePlan& plan, int thread_count, std::byte* block) {
    const LevelPlan& level = plan.levels[0];
    BumpAllocator allocator = MakeViewAllocator(block);
    const auto allocate_stacked_view = [&] {
      const auto view = AllocateView<uint16_t>(allocator, level.width, 2 * level.height);
      return MakeView(view.data, view.width, view.height, view.pitch);
    };
    gray_views = allocate_stacked_view();
    edges = allocate_stacked_view();
    scratch = allocator.Allocate<std::byte>(0);
    total_bytes =
        allocator.used_bytes() + preprocess::ComputeScratchBytes(plan.filters, level.width, level.height, thread_count);
  }

  GrayView gray_views;
  GrayView edges;
  std::byte* scratch;
  size_t total_bytes;
};

// The host equivalent of DeviceView::SelectView.
GrayView SelectHostView(GrayView stacked, int view) {
  const int height = stacked.height / 2;
  return MakeView(stacked.Row(view * height), stacked.width, height, stacked.pitch());
}

}  // namespace

void HostFilters::RunStep(cudaStream_t stream, const FramePlan& plan, Step step, DeviceView<uint16_t> gray_views,
                          DeviceView<uint16_t> results, std::optional<int> max_threads) {
  const int thread_count = thread_pool_.thread_count();
  const HostFilterBuffers buffers(plan, thread_count, arena_.Reserve(EstimateMemoryBytes(plan)));
  ThrowIfError(cudaMemcpyAsync(buffers.gray_views.data, gray_views.data, gray_views.size_bytes(),
                               cudaMemcpyDeviceToHost, stream),
               "download the grayscale views");
  ThrowIfError(cudaStreamSynchronize(stream), "compute the grayscale views");

  const bool is_compensation = step.stage == Stage::kCompensate;
  ParallelRegion region(thread_pool_, max_threads.value_or(thread_count));
  const HostContext context{region, thread_count, buffers.scratch, simd_target_};
  if (is_compensation) {
    preprocess::CompensateCameraDifferences(plan.filters, SelectHostView(buffers.gray_views, 0),
                                            SelectHostView(buffers.gray_views, 1), context);
  } else {
    for (const int view : {0, 1}) {
      preprocess::DetectEdges(plan.filters, SelectHostView(buffers.gray_views, view),
                              SelectHostView(buffers.edges, view), context);
    }
  }
  const uint16_t* filtered = is_compensation ? buffers.gray_views.data : buffers.edges.data;
  ThrowIfError(cudaMemcpyAsync(results.data, filtered, results.size_bytes(), cudaMemcpyHostToDevice, stream),
               "upload the filtered views");
}

size_t HostFilters::EstimateMemoryBytes(const FramePlan& plan) const {
  if (!plan.filters.UsesHost()) return 0;
  return Arena::RoundUpSize(HostFilterBuffers(plan, thread_pool_.thread_count(), nullptr).total_bytes);
}

}  // namespace stereobp::cuda
