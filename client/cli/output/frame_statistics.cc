#include "client/cli/output/frame_statistics.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include "client/cli/messages.h"

namespace stereobp::cli {

void FrameStatistics::AddResponse(const v1::MatchResponse& response, std::chrono::nanoseconds latency) {
  if (IsOk(response)) {
    latencies_ms_.push_back(std::chrono::duration<float, std::milli>(latency).count());
    total_compute_us_ += response.timing().compute_us();
  } else {
    ++(WasDropped(response) ? dropped_count_ : failed_count_);
  }
}

void FrameStatistics::Merge(const FrameStatistics& other) {
  latencies_ms_.append_range(other.latencies_ms_);
  dropped_count_ += other.dropped_count_;
  failed_count_ += other.failed_count_;
  total_compute_us_ += other.total_compute_us_;
}

double FrameStatistics::ComputeLatencyPercentileMs(double percentile) const {
  if (latencies_ms_.empty()) return std::numeric_limits<double>::quiet_NaN();
  std::vector<float> latencies = latencies_ms_;
  const auto rank = static_cast<ptrdiff_t>(std::ceil(percentile * static_cast<double>(latencies.size()) / 100));
  const auto nth = latencies.begin() + std::max<ptrdiff_t>(rank, 1) - 1;
  std::ranges::nth_element(latencies, nth);
  return *nth;
}

std::string FrameStatistics::FormatSummary(std::chrono::duration<double> elapsed) const {
  std::string summary = std::format("{} frames matched", matched_count());
  if (dropped_count_ > 0) summary += std::format(", {} dropped", dropped_count_);
  if (failed_count_ > 0) summary += std::format(", {} failed", failed_count_);
  summary += std::format(" in {:.2f} s", elapsed.count());
  if (matched_count() == 0) return summary;
  const auto frame_count = static_cast<double>(matched_count());
  return summary + std::format(": {:.1f} frames/s, latency p50 {:.1f} ms, p99 {:.1f} ms, compute {:.2f} ms",
                               frame_count / elapsed.count(), ComputeLatencyPercentileMs(50),
                               ComputeLatencyPercentileMs(99),
                               static_cast<double>(total_compute_us_) / 1000 / frame_count);
}

}  // namespace stereobp::cli
