#include "server/session/frame_task.h"

#include <chrono>
#include <utility>

#include "proto/convert/frame.h"
#include "proto/transport/status.h"
#include "server/session/error_responses.h"

namespace stereobp::server {

FrameTask::FrameTask(const SessionContext& context, Inputs inputs, CompletionCallback on_complete)
    : context_(context),
      inputs_(std::move(inputs)),
      deadline_ms_(inputs_.request.deadline_ms()),
      on_complete_(std::move(on_complete)) {
  // The limit starts with the run. Measured from the arrival, an overloaded server would start each frame just before
  // its deadline, and finish none.
  if (deadline_ms_ > 0) max_run_time = std::chrono::milliseconds(deadline_ms_);
}

std::optional<std::string> FrameTask::Run(Matcher& matcher, int thread_count) {
  const Clock::duration queue_time = Clock::now() - inputs_.decoded_time;
  DriftTracker drift_tracker = inputs_.drift_tracker->GetSnapshot();
  const PipelineOptions options{
      .match = {.max_threads = thread_count, .history = inputs_.history ? &inputs_.history->state : nullptr},
      .buffer_pool = &context_.buffer_pool,
      .map_cache = &context_.map_cache,
      .shapes = context_.shapes,
      .drift_tracker = &drift_tracker};
  v1::MatchResponse response = convert::ProcessRequest(inputs_.request, inputs_.params, matcher, options);
  const transport::StatusCode code = transport::GetStatusCode(response.status());
  if (code == transport::StatusCode::kCancelled && !is_interrupted()) throw Cancelled();  // It was preempted.
  // The request is freed before the response is sent, so that its memory is available for the client's next request.
  v1::MatchRequest().Swap(&inputs_.request);
  inputs_.request_reservation.reset();

  response.mutable_timing()->set_queue_us(std::chrono::round<std::chrono::microseconds>(queue_time).count());
  context_.metrics.RecordLatency(LatencyStage::kQueue, queue_time);
  context_.metrics.RecordLatency(LatencyStage::kCompute, std::chrono::microseconds(response.timing().compute_us()));

  if (code == transport::StatusCode::kOk) inputs_.drift_tracker->Update(inputs_.sequence_number, drift_tracker);
  if (code == transport::StatusCode::kResourceExhausted) matcher.ReleaseMemory();
  std::optional<std::string> fatal_error;
  if (code == transport::StatusCode::kUnavailable) fatal_error = response.status().message();
  if (!is_interrupted()) on_complete_(std::move(response));
  return fatal_error;
}

void FrameTask::OnExpired(bool has_started) {
  on_complete_(has_started ? MakeExpiredWhileRunningResponse(deadline_ms_)
                           : MakeExpiredInQueueResponse(deadline_ms_, Clock::now() - inputs_.arrival_time));
}

void FrameTask::OnAborted(const std::string& reason) { on_complete_(MakeUnavailableResponse(reason)); }

}  // namespace stereobp::server
