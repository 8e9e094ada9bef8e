#include "engine/plan/iteration_log.h"

#include <cmath>

namespace stereobp {

void IterationLog::Start(const VolumePlan& plan) {
  plan_ = plan;
  reports_.clear();
  start_time_ = Clock::now();
}

void IterationLog::AppendReport(Clock::time_point end_time, const Energy& energy) {
  IterationReport& report = reports_.emplace_back();
  report.energy = energy.energy / plan_.scale;
  if (energy.lower_bound) report.lower_bound = *energy.lower_bound / plan_.scale;
  report.elapsed_ms = std::chrono::duration<double, std::milli>(end_time - start_time_).count();
  start_time_ += Clock::now() - end_time;
}

bool IterationLog::HasConverged() const {
  // In the checkerboard and synchronous schedules, a message needs two iterations to reach a neighbor and return.
  const size_t period = plan_.schedule == Schedule::kSweeps ? 1 : 2;
  if (plan_.convergence_tolerance == 0 || reports_.size() <= period) return false;
  const double previous_energy = reports_[reports_.size() - 1 - period].energy;
  return std::abs(reports_.back().energy - previous_energy) <= plan_.convergence_tolerance * std::abs(previous_energy);
}

}  // namespace stereobp
