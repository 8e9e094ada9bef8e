// Records the energy and elapsed time after each full-resolution iteration, and detects convergence.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "engine/plan/volume_plan.h"

namespace stereobp {

class IterationLog {
 public:
  // In the integer cost units of the VolumePlan.
  struct Energy {
    double energy = 0;
    std::optional<double> lower_bound = {};
  };

  // Clears the reports and starts the clock.
  void Start(const VolumePlan& plan);

  // Call after each full-resolution iteration. If the plan `tracks_energy`, records the Energy that compute_energy()
  // returns, excluding its run time from the elapsed time. Returns true if the solver has converged and should stop.
  template <class ComputeEnergy>
  bool FinishIteration(const ComputeEnergy& compute_energy) {
    if (!plan_.tracks_energy) return false;
    const Clock::time_point end_time = Clock::now();
    AppendReport(end_time, compute_energy());
    return HasConverged();
  }

  [[nodiscard]] const std::vector<IterationReport>& reports() const { return reports_; }

 private:
  using Clock = std::chrono::steady_clock;

  void AppendReport(Clock::time_point end_time, const Energy& energy);
  [[nodiscard]] bool HasConverged() const;

  VolumePlan plan_;
  Clock::time_point start_time_;
  std::vector<IterationReport> reports_;
};

}  // namespace stereobp
