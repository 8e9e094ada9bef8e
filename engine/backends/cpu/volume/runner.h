// Executes the filter and cost-volume steps of one Backend::Run on behalf of Runner.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/backends/cpu/volume/kernels.h"
#include "engine/core/host_context.h"
#include "engine/core/thread_pool.h"
#include "engine/plan/iteration_log.h"

namespace stereobp::cpu {

class VolumeRunner {
 public:
  // Keeps a reference to each reference argument. Starts `iteration_log` if the plan uses a cost volume.
  VolumeRunner(SimdTarget target, ParallelRegion& region, Workspace& workspace, const Job& job,
               IterationLog& iteration_log);

  // Each runs one stage at the level of job.step.
  void CompensateCameraDifferences();
  void ApplyBlur();
  void DetectEdges();
  void ComputeCosts();
  void SumCosts();
  void RunInference();

  // These return the data of the level of job.step in the layout of a Snapshot.
  [[nodiscard]] std::vector<uint16_t> CopyCosts() const;
  [[nodiscard]] std::vector<uint16_t> CopyMessages() const;

 private:
  // Divides the level into equal tiles of at most the given size, and calls function(tile, thread) in parallel.
  template <class Function>
  void ForEachTile(int max_width, int max_height, const Function& function);
  // Calls function(rows, thread) in parallel for row ranges that cover the level.
  template <class Function>
  void ForEachRowRange(const Function& function);
  [[nodiscard]] HostContext MakeHostContext(SimdTarget target) const;

  void RunFilter(RowKernel kernel);
  // Restores the row padding of both views after a host filter, which does not write it.
  void ReplicateRowEnds() const;

  // Copies each pixel's messages from its parent, or sets them to zero at the coarsest level.
  void InitializeMessages(uint16_t* messages);
  // Runs the iterations on stored messages.
  void RunIterations();
  void SelectLabels(const uint16_t* messages, bool subpixel);
  // The energy of the labels that `messages` selects. Overwrites the map.
  IterationLog::Energy ComputeEnergy(const uint16_t* messages);
  void SolveOnHost();

  [[nodiscard]] std::vector<uint16_t> CopyWithoutPadding(const uint16_t* volume, int arrays_per_pixel) const;

  SimdTarget filter_target_;
  SimdTarget volume_target_;  // Determines VolumeArrays::label_pitch.
  const VolumeKernels& filter_kernels_;
  const VolumeKernels& kernels_;
  ParallelRegion& region_;
  Workspace& workspace_;
  const Job& job_;
  const VolumePlan& plan_;
  const VolumeArrays& arrays_;
  IterationLog& iteration_log_;
};

}  // namespace stereobp::cpu
