#include "client/cli/output/frame_statistics.h"

#include <gtest/gtest.h>

#include "proto/transport/status.h"

namespace stereobp::cli {
namespace {

TEST(FrameStatistics, ComputesNearestRankPercentilesOfMatchedFrames) {
  FrameStatistics statistics;
  for (int latency_ms = 200; latency_ms >= 1; --latency_ms) {
    statistics.AddResponse({}, std::chrono::milliseconds(latency_ms));
  }
  statistics.AddResponse(transport::MakeErrorResponse(transport::MakeStatus(transport::StatusCode::kAborted, "")),
                         std::chrono::seconds(9));
  EXPECT_EQ(
      statistics.FormatSummary(std::chrono::seconds(4)),
      "200 frames matched, 1 dropped in 4.00 s: 50.0 frames/s, latency p50 100.0 ms, p99 198.0 ms, compute 0.00 ms");
}

}  // namespace
}  // namespace stereobp::cli
