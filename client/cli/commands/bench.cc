// `stereobp bench`: measures throughput and latency under load, or finds the stream count that meets a latency limit.
#include <print>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/workload.h"
#include "client/cli/output/console.h"
#include "proto/transport/status.h"

namespace stereobp::cli {
namespace {

// Prints one line per run, and then the largest stream count with no dropped frame and p99 <= max_latency_ms.
void PrintMaxStreamCount(Client& client, const Workload& workload, LoadOptions load, double max_latency_ms) {
  constexpr int kMaxStreamCount = 1024;
  const double rate_hz = *load.send.rate_hz;
  const int max_count = FindMaxPassingCount(kMaxStreamCount, [&](int stream_count) {
    load.stream_count = stream_count;
    try {
      const auto [statistics, elapsed] = GenerateLoad(client, workload.requests, load);
      std::println("{:4} x {:g} frames/s: {}", stream_count, rate_hz, statistics.FormatSummary(elapsed));
      return statistics.dropped_count() == 0 && statistics.ComputeLatencyPercentileMs(99) <= max_latency_ms;
    } catch (const ServiceError& error) {
      if (error.Code() != static_cast<int>(transport::StatusCode::kResourceExhausted)) throw;
      std::println("{:4} x {:g} frames/s: {}", stream_count, rate_hz, EscapeControlCharacters(error.what()));
      return false;
    }
  });
  std::println("Cameras at {:g} frames/s with p99 latency within {:g} ms and no frame dropped: {}{}", rate_hz,
               max_latency_ms, max_count, max_count == kMaxStreamCount ? " or more" : "");
}

}  // namespace

int RunBench(Client& client, const v1::Params& params, const BenchArguments& arguments) {
  Workload workload = MakeWorkload(arguments.pair_paths, arguments.synthetic_size, /*synthetic_frame_count=*/2, params);
  if (arguments.float_output) {
    for (v1::MatchRequest& request : workload.requests) request.clear_outputs();
  }
  MatchWarmUpFrame(client, workload);
  if (arguments.max_latency_ms) {
    PrintMaxStreamCount(client, workload, arguments.load, *arguments.max_latency_ms);
  } else {
    const LoadReport report = GenerateLoad(client, workload.requests, arguments.load);
    std::println("{}", report.statistics.FormatSummary(report.elapsed));
  }
  return 0;
}

}  // namespace stereobp::cli
