// The interface between the matcher and the hardware: a back end executes the steps of a FramePlan.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "engine/core/simd.h"
#include "engine/core/thread_pool.h"
#include "engine/plan/iteration_log.h"
#include "engine/plan/prior.h"
#include "engine/plan/steps.h"

namespace stereobp {

// The host buffers that a run writes. They may have any stride and alignment.
struct RunOutputs {
  MutableImageView disparity;                       // kFloat32 or kFixed16, with the size of the plan's output level.
  std::optional<MutableImageView> confidence = {};  // kMono8, with the same size.
  std::optional<std::array<MutableImageView, 2>> grayscale = {};  // kMono8. The rectified views at full resolution.
};

struct RunOptions {
  std::optional<int> max_threads = {};  // As in MatchOptions.
  Prior prior = {};                     // Read only if the plan HasPrior().
  // The previous run had the same pair and the same plan except for the prior, fill_holes and the validation, so its
  // grayscale views and features may be reused. RunOutputs::grayscale must be unset.
  bool reuse_features = false;
  Trace* trace = nullptr;  // If set, receives a Snapshot of each step.
};

// Every implementation produces bit-identical results. It owns its working memory, which grows to fit the largest run.
// Methods are called from one thread at a time, unless they state otherwise.
class Backend {
 public:
  virtual ~Backend() = default;

  // Executes ForEachStep(plan) and returns when the outputs are written. The arguments must be valid. A cost-volume
  // solver starts `iteration_log` and records its iterations there.
  virtual void Run(const FramePlan& plan, const StereoPair& pair, const RunOutputs& outputs, const RunOptions& options,
                   IterationLog& iteration_log) = 0;

  // The memory that Run requires for `plan`, excluding rectification and RunOutputs::grayscale. Thread-safe.
  [[nodiscard]] virtual MemoryUse EstimateMemory(const FramePlan& plan, PixelFormat input_format) const = 0;
  // The additional memory that Run requires for a pair with a rectification. Thread-safe.
  [[nodiscard]] virtual MemoryUse EstimateRectificationMemory(const StereoPair& pair) const = 0;

  [[nodiscard]] virtual MemoryUse GetAllocatedMemory() const = 0;
  virtual void ReleaseMemory() = 0;

  // As Matcher::Description.
  [[nodiscard]] virtual std::string GetDescription() const = 0;

  // The threads and the instruction set for the stages that the matcher runs on the host between runs.
  [[nodiscard]] virtual ThreadPool& thread_pool() = 0;
  [[nodiscard]] virtual SimdTarget simd_target() const = 0;
};

}  // namespace stereobp
