#include "client/cpp/remote/pacer.h"

#include <algorithm>

#include "proto/transport/status.h"

namespace stereobp::client {
namespace {

// The number of dispatch times used for the prediction. With fewer, one slow frame makes the prediction too late.
constexpr size_t kDispatchHistoryLength = 9;
// The maximum gap between sends, as a fraction of the shortest dispatch interval. It is below 1 so that the stream
// detects server capacity that has become available.
constexpr double kMaxGapPerDispatchInterval = 0.8;
// The maximum gap between sends, as a multiple of the compute time. It bounds the latency that pacing adds.
constexpr double kMaxGapPerComputeTime = 1.2;
// The next dispatch is predicted between kEarliestDispatchFactor times the shortest recent interval and
// kLatestDispatchFactor times the longest.
constexpr double kEarliestDispatchFactor = 0.92;
constexpr double kLatestDispatchFactor = 1.02;
// Once in this many dispatches, a frame is sent just after a dispatch, to detect whether the rate has increased.
constexpr uint64_t kDispatchesPerProbe = 16;

Pacer::Clock::duration ScaleDuration(Pacer::Clock::duration duration, double factor) {
  return std::chrono::duration_cast<Pacer::Clock::duration>(duration * factor);
}

}  // namespace

void Pacer::RecordSubmission(Clock::time_point now) {
  predicted_submission_time_ = now + (now - last_submission_time_);
  last_submission_time_ = now;
}

void Pacer::RecordResponse(uint64_t sequence_number, Clock::time_point send_time, const v1::MatchResponse& response) {
  const transport::StatusCode code = transport::GetStatusCode(response.status());
  if (code == transport::StatusCode::kAborted) overload_end_count_ = matched_count_ + 2 * kDispatchesPerProbe;
  if (code != transport::StatusCode::kOk) return;
  ++matched_count_;
  // Two consecutive frames were matched, so the server is not overloaded.
  if (sequence_number == last_matched_sequence_number_ + 1) dispatch_times_.clear();
  last_matched_sequence_number_ = sequence_number;
  if (dispatch_times_.size() == kDispatchHistoryLength) dispatch_times_.pop_front();
  dispatch_times_.push_back(send_time + std::chrono::microseconds(response.timing().queue_us()));
  last_compute_time_ = std::chrono::microseconds(response.timing().compute_us());
}

Pacer::Clock::time_point Pacer::ComputeSendTime() const {
  if (dispatch_times_.size() < kDispatchHistoryLength || matched_count_ >= overload_end_count_) return {};
  Clock::duration min_interval = Clock::duration::max();
  Clock::duration max_interval = {};
  for (size_t i = 1; i < dispatch_times_.size(); ++i) {
    min_interval = std::min(min_interval, dispatch_times_[i] - dispatch_times_[i - 1]);
    max_interval = std::max(max_interval, dispatch_times_[i] - dispatch_times_[i - 1]);
  }
  Clock::time_point last_dispatch_time = dispatch_times_.back();
  // A dispatch is reported only when its response arrives, so a later one may already have occurred.
  const bool has_unreported_dispatch =
      last_submission_time_ > last_dispatch_time + ScaleDuration(max_interval, kLatestDispatchFactor) &&
      last_send_time_ > last_dispatch_time + min_interval / 2;
  if (has_unreported_dispatch && matched_count_ % kDispatchesPerProbe != 0) last_dispatch_time += min_interval;
  const Clock::duration gap = std::min(ScaleDuration(min_interval, kMaxGapPerDispatchInterval),
                                       ScaleDuration(last_compute_time_, kMaxGapPerComputeTime));
  const Clock::time_point send_time =
      std::max(last_dispatch_time + ScaleDuration(min_interval, kEarliestDispatchFactor), last_send_time_ + gap);
  return predicted_submission_time_ > send_time ? Clock::time_point() : send_time;
}

}  // namespace stereobp::client
