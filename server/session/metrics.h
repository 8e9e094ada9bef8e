// The Prometheus metrics of the server. docs/operations.md describes each series.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "proto/transport/status.h"
#include "server/base/clock.h"
#include "server/base/connection_acceptor.h"
#include "server/scheduling/worker_pool.h"
#include "server/session/eviction_policy.h"

namespace stereobp::server {

enum class LatencyStage : uint8_t { kDecode, kQueue, kCompute, kSend, kTotal };
enum class RejectionCause : uint8_t { kUnauthenticated, kTooManyStreams, kTooManyQueries, kDraining };

// The state of the server at the time of a scrape.
struct GaugeValues {
  bool is_ready = false;
  int worker_count = 0;
  int open_stream_count = 0;
  WorkerPoolStats worker_pool;
  size_t frame_memory_bytes = 0;
  size_t dropped_log_line_count = 0;
};

// Returns the value of the `outcome` label for a frame with this status code.
const char* GetOutcomeLabel(transport::StatusCode code);

// Thread-safe. Every series exists from startup, and no label contains text from a client.
class Metrics {
 public:
  Metrics(const std::string& version, const std::string& backend);
  ~Metrics();

  // Each frame is recorded by exactly one of these two. An invalidated frame has the status OK, but no known pixel.
  void RecordFrame(transport::StatusCode outcome);
  void RecordInvalidatedFrame();
  void RecordDiagnostic(v1::DiagnosticCode code);
  void RecordRejectedCall(RejectionCause cause);
  void RecordEvictedCall(EvictionCause cause);
  void RecordDroppedConnection(ConnectionDropCause cause);
  void RecordReceivedBytes(size_t bytes);
  void RecordSentBytes(size_t bytes);
  void RecordLatency(LatencyStage stage, Seconds latency);

  // Returns all series in Prometheus's text exposition format.
  [[nodiscard]] std::string FormatText(const GaugeValues& gauges) const;

 private:
  struct Series;
  const std::unique_ptr<Series> series_;
};

}  // namespace stereobp::server
