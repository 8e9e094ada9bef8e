#include "engine/backends/cuda/cuda_backend.h"

#include <algorithm>
#include <format>
#include <utility>
#include <vector>

#include "engine/core/text.h"

namespace stereobp::cuda {
namespace {

// A graph with thousands of launches takes more memory than its speedup justifies.
constexpr int kMaxGraphIterations = 256;

// Timing requires a graph, so it repeats a capture that another thread invalidated.
constexpr int kMaxCaptureAttempts = 10;

// A graph cannot contain a host synchronization, which host filters, energy tracking and batches of iterations require.
bool CanUseGraph(const FrameSpec& spec) {
  const FramePlan& plan = spec.plan;
  return (spec.reuse_features || !plan.filters.UsesHost()) && !plan.volume.tracks_energy &&
         plan.volume.iteration_count <= GetIterationBatchSize(plan.volume) &&
         plan.volume.level_count * plan.volume.iteration_count <= kMaxGraphIterations;
}

uint64_t GetMapsId(const StereoPair& pair) { return pair.rectification ? pair.rectification->maps->id() : 0; }

void CheckDeviceMemory(std::string_view name, const void* address, int device) {
  cudaPointerAttributes attributes{};
  ThrowIfError(cudaPointerGetAttributes(&attributes, address), "report the attributes of a pointer");
  if (attributes.type == cudaMemoryTypeManaged) return;
  const bool is_device_memory = attributes.type == cudaMemoryTypeDevice;
  if (is_device_memory && attributes.device == device) return;
  ThrowInvalidValue(name, is_device_memory ? std::format("memory of GPU {}", attributes.device) : "host memory",
                    std::format("memory of GPU {}", device));
}

}  // namespace

CudaBackend::CudaBackend(int device, std::unique_ptr<Backend> host_backend, const LaunchConfig& launch_config)
    : device_(device),
      launch_config_(launch_config),
      host_backend_(std::move(host_backend)),
      host_filters_(host_backend_->thread_pool(), host_backend_->simd_target()) {
  ThrowIfError(cudaSetDevice(device), std::format("initialize device {}", device).c_str());
  description_ = std::format("GPU {}, {}", device, GetDeviceName(device));
  stream_ = MakeStream();
  ordering_event_ = MakeEvent(cudaEventDisableTiming);
}

CudaBackend::~CudaBackend() {
  // Without this, the members' destructors would create a context on the thread's current device.
  cudaSetDevice(device_);
  if (staged_key_) cudaStreamSynchronize(stream_.get());
}

void CudaBackend::Run(const FramePlan& plan, const StereoPair& pair, const RunOutputs& outputs,
                      const RunOptions& options, IterationLog& iteration_log) {
  if (plan.volume.IsSolvedOnHost()) {
    return host_backend_->Run(plan, pair, outputs, options, iteration_log);
  }
  ReportProgress();
  iteration_log.Start(plan.volume);
  const DeviceFrame frame = PrepareFrame(MakeFrameSpec(plan, pair, outputs, options), pair);
  frame.StagePrior(options.prior);
  LaunchFrame(frame, options, iteration_log);
  ThrowIfError(cudaStreamSynchronize(stream_.get()), "match a frame");
  frame.CopyOutputs(outputs);
}

void CudaBackend::EnqueueRun(const FramePlan& plan, const StereoPair& pair, const DeviceOutputs& outputs,
                             cudaStream_t stream) {
  ThrowIfError(cudaSetDevice(device_), "become the current device");
  CheckDeviceMemory("left.data", pair.left.data, device_);
  CheckDeviceMemory("right.data", pair.right.data, device_);
  CheckDeviceMemory("disparity.data", outputs.disparity.data, device_);
  if (outputs.confidence) CheckDeviceMemory("confidence.data", outputs.confidence->data, device_);

  FrameSpec spec = MakeFrameSpec(plan, pair, {outputs.disparity, outputs.confidence}, {});
  spec.has_device_images = true;
  // Earlier runs may not have read their constants from pinned memory yet. With an equal key, staging changes no byte.
  const std::tuple key(spec, pair.bit_depth, GetMapsId(pair));
  if (staged_key_ != key) ThrowIfError(cudaStreamSynchronize(stream_.get()), "match a frame");
  staged_key_ = key;
  const DeviceFrame frame = PrepareFrame(spec, pair);

  EnqueueDependency(stream, stream_.get(), ordering_event_.get());
  frame.EnqueueDeviceInput(stream_.get(), pair);
  IterationLog unused_log;
  LaunchFrame(frame, {}, unused_log);
  frame.EnqueueDeviceOutputs(stream_.get(), outputs);
  EnqueueDependency(stream_.get(), stream, ordering_event_.get());
}

MemoryUse CudaBackend::EstimateMemory(const FramePlan& plan, PixelFormat input_format) const {
  if (plan.volume.IsSolvedOnHost()) return host_backend_->EstimateMemory(plan, input_format);
  const MemoryUse memory = DeviceFrame({.plan = plan, .input_format = input_format}).required_memory();
  return {memory.host_bytes + host_filters_.EstimateMemoryBytes(plan), memory.device_bytes};
}

MemoryUse CudaBackend::GetAllocatedMemory() const {
  return {pinned_memory_.size() + host_filters_.allocated_bytes() + host_backend_->GetAllocatedMemory().host_bytes,
          device_memory_.size()};
}

void CudaBackend::ReleaseMemory() {
  cudaSetDevice(device_);
  graphs_.clear();
  resident_maps_id_ = 0;
  device_memory_ = {};
  pinned_memory_ = {};
  host_filters_.ReleaseMemory();
  host_backend_->ReleaseMemory();
}

double CudaBackend::MeasureStepsMs(const FramePlan& plan, const StereoPair& pair, std::span<const Step> steps,
                                   int repeat_count) {
  if (plan.volume.IsSolvedOnHost() || !CanUseGraph({plan})) {
    throw InvalidArgument(
        std::format("plan has host stages: {}, tracks_energy: {}, and {} iterations over all levels, but device timing "
                    "requires no host stages, no energy tracking and at most {} iterations",
                    plan.volume.IsSolvedOnHost() || plan.filters.UsesHost(), plan.volume.tracks_energy,
                    plan.volume.level_count * plan.volume.iteration_count,
                    std::min(kMaxGraphIterations, plan.volume.level_count * GetIterationBatchSize(plan.volume))));
  }
  const DeviceFrame frame =
      PrepareFrame(MakeFrameSpec(plan, pair, {.disparity = {.format = PixelFormat::kFloat32}}, {}), pair);
  cudaStream_t stream = stream_.get();
  frame.EnqueueUpload(stream);
  IterationLog unused_log;
  GraphExec graph;
  for (int attempt = 0; !graph; ++attempt) {
    if (attempt == kMaxCaptureAttempts) {
      throw DeviceError(
          std::format("the GPU failed to capture a graph: {} consecutive captures were invalidated", attempt));
    }
    graph = CaptureGraph(stream, [&] {
      for (const Step step : steps) frame.EnqueueStep({stream, launch_config_}, step, unused_log);
    });
  }
  // All launches are enqueued before the synchronization, so that the device is never idle. The first is a warm-up.
  std::vector<Event> end_events(repeat_count + 1);
  std::ranges::generate(end_events, [] { return MakeEvent(cudaEventDefault); });
  for (const Event& event : end_events) {
    ThrowIfError(cudaGraphLaunch(graph.get(), stream), "launch a graph");
    ThrowIfError(cudaEventRecord(event.get(), stream), "record an event");
  }
  ThrowIfError(cudaStreamSynchronize(stream), "match a frame");
  std::vector<float> times_ms(repeat_count);
  for (int i = 0; i < repeat_count; ++i) {
    ThrowIfError(cudaEventElapsedTime(&times_ms[i], end_events[i].get(), end_events[i + 1].get()),
                 "measure the time between two events");
  }
  std::ranges::sort(times_ms);
  return times_ms[repeat_count / 2];
}

DeviceFrame CudaBackend::PrepareFrame(FrameSpec spec, const StereoPair& pair) {
  ThrowIfError(cudaSetDevice(device_), "become the current device");
  const MemoryUse required = DeviceFrame(spec).required_memory();
  if (required.device_bytes > device_memory_.size() || required.host_bytes > pinned_memory_.size()) {
    // Reallocation invalidates the graphs' addresses and everything that is resident on the device.
    graphs_.clear();
    resident_maps_id_ = 0;
    spec.reuse_features = false;
    device_memory_.Reserve(required.device_bytes);
    pinned_memory_.Reserve(required.host_bytes);
  }
  const DeviceFrame frame(spec, device_memory_.data(), pinned_memory_.data());
  const uint64_t maps_id = GetMapsId(pair);
  if (maps_id != 0 && maps_id != resident_maps_id_) frame.EnqueueMapUpload(stream_.get(), *pair.rectification->maps);
  resident_maps_id_ = maps_id;
  frame.StageInput(pair);
  return frame;
}

void CudaBackend::LaunchFrame(const DeviceFrame& frame, const RunOptions& options, IterationLog& iteration_log) {
  const bool uses_graph = options.trace == nullptr && CanUseGraph(frame.spec());
  if (cudaGraphExec_t graph = uses_graph ? GetOrCaptureGraph(frame, iteration_log) : nullptr) {
    ThrowIfError(cudaGraphLaunch(graph, stream_.get()), "launch a graph");
  } else {
    EnqueueFrame(frame, options, iteration_log);
  }
}

void CudaBackend::EnqueueFrame(const DeviceFrame& frame, const RunOptions& options, IterationLog& iteration_log) {
  frame.EnqueueUpload(stream_.get());
  const FramePlan& plan = frame.spec().plan;
  ForEachStep(plan, [&](Step step) {
    if (frame.spec().SkipsStep(step)) return;
    if (HostFilters::HandlesStep(plan, step)) {
      host_filters_.RunStep(stream_.get(), plan, step, frame.unfiltered_gray_views(),
                            step.stage == Stage::kEdges ? frame.GetMatchedGrayViews(0) : frame.unfiltered_gray_views(),
                            options.max_threads);
    } else {
      frame.EnqueueStep({stream_.get(), launch_config_}, step, iteration_log);
    }
    if (options.trace != nullptr) options.trace->push_back(frame.DownloadSnapshot(stream_.get(), step));
  });
  frame.EnqueueDownload(stream_.get());
}

cudaGraphExec_t CudaBackend::GetOrCaptureGraph(const DeviceFrame& frame, IterationLog& iteration_log) {
  const auto cached = std::ranges::find(graphs_, frame.spec(), &CachedGraph::spec);
  if (cached != graphs_.end()) {
    graphs_.splice(graphs_.begin(), graphs_, cached);
  } else {
    GraphExec graph = CaptureGraph(stream_.get(), [&] { EnqueueFrame(frame, {}, iteration_log); });
    if (!graph) return nullptr;
    if (graphs_.size() == kMaxCachedGraphs) graphs_.pop_back();
    graphs_.push_front({frame.spec(), std::move(graph)});
  }
  return graphs_.front().graph.get();
}

}  // namespace stereobp::cuda
