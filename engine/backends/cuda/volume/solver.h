// The host side of the cost-volume solver: its device buffers, and the launches of the steps kCosts, kSumCosts and
// kInfer.
#pragma once

#include <array>
#include <vector>

#include "engine/backends/cuda/device_memory.h"
#include "engine/backends/cuda/volume/kernels.h"
#include "engine/plan/iteration_log.h"
#include "engine/plan/steps.h"

namespace stereobp::cuda {

// The number of a level's iterations after which the solver waits for the device and calls ReportProgress.
int GetIterationBatchSize(const VolumePlan& plan);

// The buffers that the solver shares with the other stages of a frame.
struct VolumeFrameBuffers {
  DeviceView<uint16_t> gray_views;
  DeviceView<uint16_t> unfiltered_gray_views;  // The views before any edge filter. The left one is the guide image.
  DevicePrior prior;
  DeviceView<uint32_t> features;  // Scratch memory.
  DeviceView<uint32_t> decisions;
};

// Every method must receive the plan that was passed to the constructor.
class VolumeSolver {
 public:
  VolumeSolver() = default;
  VolumeSolver(const VolumePlan& plan, const VolumeFrameBuffers& frame_buffers, BumpAllocator& allocator);

  // If the plan `tracks_energy`, synchronizes after each iteration at level 0 and records it in `iteration_log`.
  void EnqueueStep(const LaunchContext& context, const FramePlan& plan, Step step, IterationLog& iteration_log) const;

  // Appends the Snapshot values of any step except kInfer at level 0, whose result is VolumeFrameBuffers::decisions.
  void AppendSnapshotValues(cudaStream_t stream, const VolumePlan& plan, Step step,
                            std::vector<uint16_t>& values) const;

 private:
  // The buffer that holds a level's messages after `iteration`.
  [[nodiscard]] DeviceView<uint4> GetMessagesAfterIteration(const VolumePlan& plan, int level, int iteration) const;
  // The state of a level before its first iteration.
  [[nodiscard]] VolumeLevel MakeInitialLevel(const VolumePlan& plan, int level) const;
  void EnqueueInference(const LaunchContext& context, const FramePlan& plan, int level,
                        IterationLog& iteration_log) const;
  [[nodiscard]] double MeasureEnergy(const LaunchContext& context, const VolumeLevel& volume) const;

  VolumeFrameBuffers frame_buffers_;
  std::array<DeviceView<uint4>, kMaxVolumeLevels> costs_;
  std::array<std::byte*, 2> message_blocks_ = {};  // Consecutive levels or synchronous iterations alternate.
  DeviceView<unsigned long long> energy_;
};

}  // namespace stereobp::cuda
