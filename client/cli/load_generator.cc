#include "client/cli/load_generator.h"

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

#include "client/cli/messages.h"

namespace stereobp::cli {
namespace {

using Clock = std::chrono::steady_clock;

// `phase` delays all send times by that fraction of the frame period.
FrameStatistics RunLoadStream(Client& client, std::span<const v1::MatchRequest> requests, const SendOptions& options,
                              double phase, Clock::time_point start, Clock::time_point end) {
  const auto get_send_time = [&](uint64_t frame_id) {
    return start + options.GetSendOffset(static_cast<double>(frame_id) + phase);
  };
  const std::unique_ptr<Stream> stream = client.OpenStream(options.stream);
  FrameStatistics statistics;
  SendAndReceive(
      *stream,
      [&] {
        for (uint64_t frame_id = 0; get_send_time(frame_id) < end && (frame_id == 0 || Clock::now() < end);
             ++frame_id) {
          v1::MatchRequest request = requests[frame_id % requests.size()];
          request.set_frame_id(frame_id);
          request.set_deadline_ms(options.deadline_ms);
          std::this_thread::sleep_until(get_send_time(frame_id));
          stream->Send(std::move(request));
        }
      },
      [&](const FrameResult& result) {
        const v1::MatchResponse& response = result.response;
        if (!WasDropped(response)) CheckStatus(response);
        statistics.AddResponse(response,
                               options.rate_hz ? Clock::now() - get_send_time(response.frame_id()) : result.latency);
      });
  return statistics;
}

}  // namespace

LoadReport GenerateLoad(Client& client, std::span<const v1::MatchRequest> requests, const LoadOptions& options) {
  const Clock::time_point start = Clock::now();
  const auto end = start + std::chrono::round<Clock::duration>(std::chrono::duration<double>(options.duration_s));
  std::vector<std::future<FrameStatistics>> streams;
  streams.reserve(options.stream_count);
  for (int i = 0; i < options.stream_count; ++i) {
    streams.push_back(std::async(std::launch::async, RunLoadStream, std::ref(client), requests, options.send,
                                 static_cast<double>(i) / options.stream_count, start, end));
  }
  LoadReport report;
  for (std::future<FrameStatistics>& stream : streams) report.statistics.Merge(stream.get());
  report.elapsed = std::max(Clock::now(), end) - start;
  return report;
}

int FindMaxPassingCount(int max_count, const std::function<bool(int)>& passes) {
  int max_passing = 0;
  int min_failing = max_count + 1;
  while (min_failing - max_passing > 1) {
    const int count =
        min_failing > max_count ? std::clamp(2 * max_passing, 1, max_count) : (max_passing + min_failing) / 2;
    (passes(count) ? max_passing : min_failing) = count;
  }
  return max_passing;
}

void SendAndReceive(Stream& stream, const std::function<void()>& send_frames,
                    const std::function<void(FrameResult)>& handle_result) {
  std::future<void> sender = std::async(std::launch::async, [&] {
    try {
      send_frames();
    } catch (...) {
      stream.Close();
      throw;
    }
    stream.Close();
  });
  try {
    while (std::optional<FrameResult> result = stream.Receive()) handle_result(std::move(*result));
  } catch (...) {
    stream.Cancel();
    throw;
  }
  sender.get();
}

}  // namespace stereobp::cli
