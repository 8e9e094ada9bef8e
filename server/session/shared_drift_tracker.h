// Shares one stream's drift tracking among the workers that match its frames concurrently.
//
// A DriftTracker serves one frame at a time, but serializing a stream's frames would leave workers idle. Each frame
// therefore runs on a copy of the newest state. The state is only a starting point, which the pipeline verifies on the
// frame's own pixels, so a copy that is a few frames old costs time but not correctness.
#pragma once

#include <cstdint>
#include <mutex>

#include "stereobp/camera.h"

namespace stereobp::server {

// Thread-safe.
class SharedDriftTracker {
 public:
  [[nodiscard]] DriftTracker GetSnapshot() const {
    const std::scoped_lock lock(mutex_);
    return tracker_;
  }

  // Stores the state after the frame `sequence_number`, unless a later frame has finished first.
  void Update(uint64_t sequence_number, const DriftTracker& tracker) {
    const std::scoped_lock lock(mutex_);
    if (sequence_number < newest_sequence_number_) return;
    newest_sequence_number_ = sequence_number;
    tracker_ = tracker;
  }

 private:
  mutable std::mutex mutex_;
  DriftTracker tracker_;
  uint64_t newest_sequence_number_ = 0;
};

}  // namespace stereobp::server
