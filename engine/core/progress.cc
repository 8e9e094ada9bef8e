#include "stereobp/progress.h"

#include <utility>

namespace stereobp {
namespace {

thread_local ProgressMonitor* current_monitor = nullptr;

}  // namespace

ProgressScope::ProgressScope(ProgressMonitor* monitor) : outer_monitor_(std::exchange(current_monitor, monitor)) {}

ProgressScope::~ProgressScope() { current_monitor = outer_monitor_; }

ProgressMonitor* ProgressScope::GetCurrentMonitor() { return current_monitor; }

void ReportProgress() {
  if (current_monitor != nullptr && !current_monitor->OnProgress()) throw Cancelled();
}

}  // namespace stereobp
