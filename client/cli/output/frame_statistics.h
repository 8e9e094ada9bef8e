// Accumulates the outcomes and latencies of a run's frames, for the summary line of `stream`, `bench` and `demo`.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "stereobp/v1/stereo.pb.h"

namespace stereobp::cli {

class FrameStatistics {
 public:
  void AddResponse(const v1::MatchResponse& response, std::chrono::nanoseconds latency);
  // Counts a failure that no response status reports, such as an unreadable input file.
  void AddFailure() { ++failed_count_; }
  void Merge(const FrameStatistics& other);

  [[nodiscard]] size_t matched_count() const { return latencies_ms_.size(); }
  // The frames that a live stream dropped or whose deadline expired.
  [[nodiscard]] size_t dropped_count() const { return dropped_count_; }
  [[nodiscard]] size_t failed_count() const { return failed_count_; }

  // Returns the nearest-rank `percentile`, from 0 to 100, of the matched frames' latencies, or NaN if there are none.
  [[nodiscard]] double ComputeLatencyPercentileMs(double percentile) const;

  [[nodiscard]] std::string FormatSummary(std::chrono::duration<double> elapsed) const;

 private:
  std::vector<float> latencies_ms_;
  size_t dropped_count_ = 0;
  size_t failed_count_ = 0;
  uint64_t total_compute_us_ = 0;
};

}  // namespace stereobp::cli
