// The Backend that runs on an NVIDIA GPU. Include this header to choose the launch configuration or to time steps on
// the device; otherwise factory.h suffices.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>

#include "engine/backends/cuda/device_frame.h"
#include "engine/backends/cuda/factory.h"
#include "engine/backends/cuda/host_filters.h"
#include "engine/backends/cuda/launch_config.h"
#include "engine/backends/cuda/runtime.h"
#include "engine/plan/backend.h"

namespace stereobp::cuda {

// A run is one CUDA graph launch, from upload to download, and one synchronization. The exceptions are runs that have
// host filters, track the energy, have very many iterations or record a trace: they enqueue each kernel separately.
// Each method that uses the GPU makes it the calling thread's current device.
class CudaBackend final : public DeviceBackend {
 public:
  // The capacity of the graph cache, which evicts the least recently used graph.
  static constexpr size_t kMaxCachedGraphs = 32;

  // `host_backend` runs the plans whose volume IsSolvedOnHost(), and supplies the thread pool and SIMD target of all
  // host stages. Throws DeviceError if `device` is unusable. Results are not verified; see matcher/backend_check.h.
  CudaBackend(int device, std::unique_ptr<Backend> host_backend, const LaunchConfig& launch_config = {});
  ~CudaBackend() override;

  void Run(const FramePlan& plan, const StereoPair& pair, const RunOutputs& outputs, const RunOptions& options,
           IterationLog& iteration_log) override;
  void EnqueueRun(const FramePlan& plan, const StereoPair& pair, const DeviceOutputs& outputs,
                  cudaStream_t stream) override;
  [[nodiscard]] MemoryUse EstimateMemory(const FramePlan& plan, PixelFormat input_format) const override;
  [[nodiscard]] MemoryUse EstimateRectificationMemory(const StereoPair& pair) const override {
    return DeviceFrame::EstimateRectificationMemory(pair);
  }
  [[nodiscard]] MemoryUse GetAllocatedMemory() const override;
  void ReleaseMemory() override;
  [[nodiscard]] std::string GetDescription() const override { return description_; }
  [[nodiscard]] ThreadPool& thread_pool() override { return host_backend_->thread_pool(); }
  [[nodiscard]] SimdTarget simd_target() const override { return host_backend_->simd_target(); }

  // The median device time of `repeat_count` launches of a graph of `steps`, without transfers. `steps` must be a
  // prefix of the plan's steps. Throws InvalidArgument if the plan cannot be captured in a graph, and DeviceError if
  // every attempt to capture it is invalidated.
  double MeasureStepsMs(const FramePlan& plan, const StereoPair& pair, std::span<const Step> steps, int repeat_count);

 private:
  struct CachedGraph {
    FrameSpec spec;
    GraphExec graph;
  };

  // Selects the device, reserves memory, uploads the rectification maps if they changed, and stages the input.
  DeviceFrame PrepareFrame(FrameSpec spec, const StereoPair& pair);
  // Launches the frame's graph if it can have one, and otherwise calls EnqueueFrame.
  void LaunchFrame(const DeviceFrame& frame, const RunOptions& options, IterationLog& iteration_log);
  // Enqueues the upload, every step and the download. Uses only options.trace and options.max_threads.
  void EnqueueFrame(const DeviceFrame& frame, const RunOptions& options, IterationLog& iteration_log);
  // Returns null if the capture was invalidated; the next frame with the same spec retries it.
  cudaGraphExec_t GetOrCaptureGraph(const DeviceFrame& frame, IterationLog& iteration_log);

  int device_;
  LaunchConfig launch_config_;
  std::string description_;
  std::unique_ptr<Backend> host_backend_;
  HostFilters host_filters_;
  Stream stream_;
  Event ordering_event_;  // Orders `stream_` and the stream of EnqueueRun's caller.
  Buffer<MemoryKind::kDevice> device_memory_;
  Buffer<MemoryKind::kPinnedHost> pinned_memory_;
  uint64_t resident_maps_id_ = 0;  // The id of the RectificationMaps in `device_memory_`, or 0.
  std::optional<std::tuple<FrameSpec, int, uint64_t>>
      staged_key_;                 // The last EnqueueRun's spec, bit depth and maps id.
  std::list<CachedGraph> graphs_;  // Most recently used first. They reference addresses in both buffers.
};

}  // namespace stereobp::cuda
