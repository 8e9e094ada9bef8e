// Maps one run of a FramePlan to the GPU: the location of each buffer, and the launchers that each step calls.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/backends/cuda/kernels.h"
#include "engine/backends/cuda/volume/solver.h"
#include "engine/plan/backend.h"
#include "stereobp/cuda.h"

namespace stereobp::cuda {

// Everything that determines a run's launches, apart from the addresses of its two memory blocks. Runs with equal specs
// can share a CUDA graph.
struct FrameSpec {
  FramePlan plan;
  PixelFormat input_format = PixelFormat::kMono8;
  ImageSize raw_size = {};  // The size of the views before rectification; empty if they are already rectified.
  PixelFormat disparity_format = PixelFormat::kFloat32;
  bool writes_confidence = true;
  bool writes_grayscale = false;
  bool reuse_features = false;     // As in RunOptions: the grayscale views and descriptors are already on the device.
  bool has_device_images = false;  // The caller's views and outputs are in device memory, so no image is transferred.

  [[nodiscard]] bool SkipsStep(Step step) const { return reuse_features && WritesGrayscale(step.stage); }
  bool operator==(const FrameSpec&) const = default;
};

FrameSpec MakeFrameSpec(const FramePlan& plan, const StereoPair& pair, const RunOutputs& outputs,
                        const RunOptions& options);

// Lays out a frame in one block of device memory and one block of pinned host memory. It owns neither, and both may be
// null if only required_memory() is used. The sizes do not depend on `disparity_format` or `writes_confidence`.
//
//   device block:   rectification maps | grayscale views, descriptors | inputs | outputs | scratch
//   pinned block:   rectification maps | inputs | outputs
class DeviceFrame {
 public:
  explicit DeviceFrame(const FrameSpec& spec, std::byte* device_block = nullptr, std::byte* pinned_block = nullptr);

  [[nodiscard]] const FrameSpec& spec() const { return spec_; }
  [[nodiscard]] MemoryUse required_memory() const { return required_memory_; }

  // An upper bound on what the rectification of `pair` adds to required_memory().
  static MemoryUse EstimateRectificationMemory(const StereoPair& pair);

  // The maps stay valid on the device until a frame has no maps or different maps.
  void EnqueueMapUpload(cudaStream_t stream, const RectificationMaps& maps) const;

  // A run calls the next six methods in this order, and synchronizes the stream before CopyOutputs. StageInput and
  // StagePrior copy to the pinned block, and CopyOutputs copies from it.
  void StageInput(const StereoPair& pair) const;
  void StagePrior(const Prior& prior) const;
  void EnqueueUpload(cudaStream_t stream) const;
  // Accepts any step that HostFilters does not handle. Only a volume that `tracks_energy` synchronizes the stream or
  // uses `iteration_log`.
  void EnqueueStep(const LaunchContext& context, Step step, IterationLog& iteration_log) const;
  void EnqueueDownload(cudaStream_t stream) const;
  void CopyOutputs(const RunOutputs& outputs) const;

  // If spec().has_device_images, these copy the caller's views before the steps, and its outputs after them.
  void EnqueueDeviceInput(cudaStream_t stream, const StereoPair& pair) const;
  void EnqueueDeviceOutputs(cudaStream_t stream, const DeviceOutputs& outputs) const;

  // The stacked views at full resolution, before any edge filter.
  [[nodiscard]] DeviceView<uint16_t> unfiltered_gray_views() const { return levels_[0].gray_views; }
  // The stacked views from which a level's features are computed: the edge images, if the plan has an edge filter.
  [[nodiscard]] DeviceView<uint16_t> GetMatchedGrayViews(int level) const {
    return level == 0 && spec_.plan.filters.HasEdgeFilter() ? filtered_gray_views_ : levels_[level].gray_views;
  }

  // Synchronizes `stream` and downloads the result of `step`, which must be the step that was enqueued last.
  [[nodiscard]] Snapshot DownloadSnapshot(cudaStream_t stream, Step step) const;

 private:
  struct LevelBuffers {
    DeviceView<uint16_t> gray_views;
    std::array<DeviceView<uint16_t>, 2> maps;  // Each median pass reads one and writes the other.
    DeviceView<uint16_t> seeds;
    SolverBuffers solver;
    SpeckleBuffers speckles;
    ValidationBuffers validation;
    DeviceView<UniformRun> uniform_runs;
    std::array<DeviceTensor, 2> descriptor_scratch;
  };

  // The parts of the constructor, in address order.
  void AllocateResidentBuffers(BumpAllocator& allocator);
  void AllocateTransferBuffers(BumpAllocator& allocator);
  void AllocateScratchBuffers(BumpAllocator& allocator);

  [[nodiscard]] bool HasRectification() const { return spec_.raw_size.width > 0; }
  [[nodiscard]] ImageSize GetMatchedSize() const { return {spec_.plan.levels[0].width, spec_.plan.levels[0].height}; }
  void EnqueueGrayscale(const LaunchContext& context) const;
  // The buffer that holds the disparity map after `step`.
  [[nodiscard]] DeviceView<uint16_t> GetMapAfterStep(Step step) const;
  // The address in the pinned block that mirrors row y of an input or output buffer.
  template <class T>
  [[nodiscard]] std::byte* GetPinnedRow(DeviceView<T> view, int y) const {
    const ptrdiff_t device_offset = reinterpret_cast<std::byte*>(view.data + size_t{view.pitch} * y) - device_block_;
    return pinned_block_ + (device_offset - unmirrored_bytes_);
  }

  FrameSpec spec_;
  std::byte* device_block_;
  std::byte* pinned_block_;
  MemoryUse required_memory_;
  size_t unmirrored_bytes_ = 0;  // The size of the grayscale views and descriptors, which the pinned block omits.
  DeviceView<SourceRun> rectification_maps_;
  DeviceView<uint8_t> images_;
  DeviceView<GrayMapping> gray_mapping_;  // Height 0 unless the input is kMono16.
  DeviceView<int> descriptor_weights_;    // Both networks' weights are uploaded with each frame that uses them.
  RefinementBuffers refinement_;
  DevicePrior prior_;
  DeviceView<uint16_t> raw_gray_views_;
  OutputBuffers outputs_;
  DeviceView<uint16_t> filtered_gray_views_;  // First the blur's scratch memory, then the edge images.
  std::array<LevelBuffers, kMaxLevels> levels_;
  VolumeSolver volume_solver_;
};

}  // namespace stereobp::cuda
