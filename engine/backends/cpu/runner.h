// Executes the steps of one Backend::Run: partitions each step into tasks, and runs its kernel on a thread pool.
#pragma once

#include "engine/backends/cpu/kernels.h"
#include "engine/backends/cpu/volume/runner.h"
#include "engine/core/thread_pool.h"

namespace stereobp::cpu {

class Runner {
 public:
  // Keeps a reference to each reference argument except `options`. `workspace` must have been laid out for `plan` and
  // `target`, and be followed by the memory for RawChannels. If options.trace is set, the steps also compute the values
  // that only TakeSnapshot reads.
  Runner(SimdTarget target, ParallelRegion& region, Workspace& workspace, const FramePlan& plan, const StereoPair& pair,
         const RunOutputs& outputs, const RunOptions& options, IterationLog& iteration_log);

  // Steps must be passed in the order of ForEachStep.
  void RunStep(Step step);

  // Returns the result of the most recent step.
  [[nodiscard]] Snapshot TakeSnapshot() const;

 private:
  // Calls function(rows, thread) in parallel for row ranges that cover `height` rows.
  template <class Function>
  void ForEachRowRange(int height, int rows_per_task, const Function& function);
  void RunOnRange(RowKernel kernel, int count, int count_per_task);
  void RunOnRows(RowKernel kernel, int rows_per_task = 8);
  void RunOnBlocks(BlockKernel kernel);
  void ConvertToGray();
  void MarkSpeckles();
  void ComputeTensors(int first_tensor, int last_tensor);

  const Kernels& kernels_;
  ParallelRegion& region_;
  Workspace& workspace_;
  bool is_traced_;
  Job job_;
  VolumeRunner volume_runner_;
};

}  // namespace stereobp::cpu
