// The implementation of Matcher. It validates the arguments, plans the frame, runs the plan on the Backend that it
// owns, and runs the host stages around it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/plan/backend.h"
#include "stereobp/matcher.h"

namespace stereobp {

namespace planes {
class PlaneStage;
}  // namespace planes
namespace tuning {
class SelfTuner;
}  // namespace tuning

class BackendMatcher final : public Matcher {
 public:
  explicit BackendMatcher(std::unique_ptr<Backend> backend);
  ~BackendMatcher() override;

  using Matcher::Match;
  MatchSummary Match(const StereoPair& pair, const Params& params, const MatchOutputs& outputs,
                     const MatchOptions& options) override;
  void ComputeDepth(const MatchOutputs& outputs, const MatchOptions& options) override;
  [[nodiscard]] MemoryUse MemoryNeeded(const StereoPair& pair, const Params& params) const override;
  [[nodiscard]] MemoryUse MemoryHeld() const override;
  void ReleaseMemory() override;
  [[nodiscard]] std::string Description() const override { return backend_->GetDescription(); }

  [[nodiscard]] Backend& backend() { return *backend_; }

 private:
  // The temporal state for this frame, which is reset if the size or the parameters changed. Null unless
  // params.temporal is set.
  static StreamHistory::State* GetTemporalState(const StereoPair& pair, const Params& params, StreamHistory* history);
  // Runs a preliminary plan, whose disparities go to probe_disparities_.
  void RunProbe(const FramePlan& plan, const StereoPair& pair, const MatchOptions& options,
                const std::optional<std::array<MutableImageView, 2>>& grayscale);
  // Returns the explicit, default or estimated range; see plan/auto_range.h.
  DisparityRange ResolveRange(const StereoPair& pair, const Params& params, const MatchOptions& options);
  Params TuneParams(const StereoPair& pair, const Params& params, DisparityRange range, const MatchOptions& options);
  // One back-end run, or two with the plane stage between them.
  void Solve(const FramePlan& plan, const StereoPair& pair, const Params& params, RunOutputs outputs,
             const RunOptions& options);
  // Returns function(context) for a HostContext on the back end's threads.
  template <class Function>
  auto RunOnHost(std::optional<int> max_threads, const Function& function);
  [[nodiscard]] MemoryUse EstimateSolverMemory(const StereoPair& pair, const Params& params) const;

  std::unique_ptr<Backend> backend_;
  IterationLog iteration_log_;
  std::vector<int16_t> probe_disparities_;
  std::unique_ptr<tuning::SelfTuner> self_tuner_;    // Created on first use.
  std::unique_ptr<planes::PlaneStage> plane_stage_;  // Created on first use.
};

}  // namespace stereobp
