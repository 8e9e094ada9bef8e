#include "server/session/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <map>
#include <string>
#include <vector>

#include "proto/convert/diagnostics.h"

namespace stereobp::server {
namespace {

const std::map<transport::StatusCode, const char*> kOutcomeLabels = {
    {transport::StatusCode::kOk, "ok"},
    {transport::StatusCode::kCancelled, "cancelled"},
    {transport::StatusCode::kInvalidArgument, "invalid"},
    {transport::StatusCode::kDeadlineExceeded, "expired"},
    {transport::StatusCode::kResourceExhausted, "over_limit"},
    {transport::StatusCode::kAborted, "dropped"},
    {transport::StatusCode::kInternal, "internal"},
    {transport::StatusCode::kUnavailable, "unavailable"},
};

const std::map<RejectionCause, const char*> kRejectionLabels = {
    {RejectionCause::kUnauthenticated, "unauthenticated"},
    {RejectionCause::kTooManyStreams, "too_many_streams"},
    {RejectionCause::kTooManyQueries, "too_many_queries"},
    {RejectionCause::kDraining, "draining"},
};

const std::map<EvictionCause, const char*> kEvictionLabels = {
    {EvictionCause::kIdle, "idle"},
    {EvictionCause::kNotReading, "not_reading"},
    {EvictionCause::kPeerShare, "peer_share"},
};

const std::map<ConnectionDropCause, const char*> kConnectionDropLabels = {
    {ConnectionDropCause::kEvicted, "evicted"},
    {ConnectionDropCause::kRejected, "rejected"},
};

const std::map<LatencyStage, const char*> kStageLabels = {
    {LatencyStage::kDecode, "decode"}, {LatencyStage::kQueue, "queue"}, {LatencyStage::kCompute, "compute"},
    {LatencyStage::kSend, "send"},     {LatencyStage::kTotal, "total"},
};

const prometheus::Histogram::BucketBoundaries kLatencyBucketsSeconds = {
    0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.033, 0.066, 0.125, 0.25, 0.5, 1, 2.5, 10, 60};

auto& RegisterCounterFamily(prometheus::Registry& registry, const char* name, const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

auto& RegisterGaugeFamily(prometheus::Registry& registry, const char* name, const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
}

template <class Cause>
std::map<Cause, prometheus::Counter*> RegisterCountersByCause(prometheus::Registry& registry, const char* name,
                                                              const char* help,
                                                              const std::map<Cause, const char*>& labels) {
  auto& family = RegisterCounterFamily(registry, name, help);
  std::map<Cause, prometheus::Counter*> counters;
  for (const auto& [cause, label] : labels) counters[cause] = &family.Add({{"cause", label}});
  return counters;
}

std::vector<prometheus::MetricFamily> CollectGauges(const GaugeValues& gauges) {
  prometheus::Registry registry;
  const auto add_gauge = [&](const char* name, const char* help, auto value) {
    RegisterGaugeFamily(registry, name, help).Add({}).Set(static_cast<double>(value));
  };
  add_gauge("stereobp_ready", "1 while the server accepts new calls.", gauges.is_ready);
  add_gauge("stereobp_open_streams", "Open MatchStream and Match calls.", gauges.open_stream_count);
  add_gauge("stereobp_queued_frames", "Frames waiting for a worker or for memory.", gauges.worker_pool.queued_count);
  add_gauge("stereobp_workers", "Workers in the pool.", gauges.worker_count);
  add_gauge("stereobp_busy_workers", "Workers that are matching a frame.", gauges.worker_pool.running_count);
  add_gauge("stereobp_worker_memory_bytes", "Host memory allocated or reserved by the workers.",
            gauges.worker_pool.memory.host_bytes);
  add_gauge("stereobp_device_memory_bytes", "GPU memory allocated or reserved by the workers.",
            gauges.worker_pool.memory.device_bytes);
  add_gauge("stereobp_frame_memory_bytes", "Memory reserved for requests, responses and stream histories.",
            gauges.frame_memory_bytes);
  RegisterCounterFamily(registry, "stereobp_dropped_log_lines_total", "Log lines lost to a blocked standard error.")
      .Add({})
      .Increment(static_cast<double>(gauges.dropped_log_line_count));
  return registry.Collect();
}

}  // namespace

struct Metrics::Series {
  prometheus::Registry registry;
  std::map<transport::StatusCode, prometheus::Counter*> frames;
  prometheus::Counter* invalidated_frames = nullptr;
  std::map<int, prometheus::Counter*> diagnostics;
  std::map<RejectionCause, prometheus::Counter*> rejections =
      RegisterCountersByCause(registry, "stereobp_refused_calls_total",
                              "Calls rejected before any frame was read, by cause.", kRejectionLabels);
  std::map<EvictionCause, prometheus::Counter*> evictions =
      RegisterCountersByCause(registry, "stereobp_evicted_calls_total",
                              "Calls ended because others needed their resources, by cause.", kEvictionLabels);
  std::map<ConnectionDropCause, prometheus::Counter*> connection_drops =
      RegisterCountersByCause(registry, "stereobp_dropped_connections_total",
                              "Connections closed at the connection limit, by cause.", kConnectionDropLabels);
  std::map<LatencyStage, prometheus::Histogram*> stages;
  prometheus::Counter& received_bytes =
      RegisterCounterFamily(registry, "stereobp_received_bytes_total", "Total size of received requests.").Add({});
  prometheus::Counter& sent_bytes =
      RegisterCounterFamily(registry, "stereobp_sent_bytes_total", "Total size of sent responses.").Add({});
};

const char* GetOutcomeLabel(transport::StatusCode code) { return kOutcomeLabels.at(code); }

Metrics::Metrics(const std::string& version, const std::string& backend) : series_(std::make_unique<Series>()) {
  prometheus::Registry& registry = series_->registry;
  RegisterGaugeFamily(registry, "stereobp_build_info", "Always 1; the labels describe the server.")
      .Add({{"version", version}, {"backend", backend}})
      .Set(1);
  auto& frames = RegisterCounterFamily(registry, "stereobp_frames_total", "Completed frames, by outcome.");
  for (const auto& [code, name] : kOutcomeLabels) series_->frames[code] = &frames.Add({{"outcome", name}});
  series_->invalidated_frames = &frames.Add({{"outcome", "invalidated"}});
  auto& diagnostics =
      RegisterCounterFamily(registry, "stereobp_diagnostics_total", "Diagnostics reported for frames, by code.");
  for (int code = 1; code <= v1::DiagnosticCode_MAX; ++code) {
    const std::string name = convert::GetDiagnosticName(static_cast<v1::DiagnosticCode>(code));
    series_->diagnostics[code] = &diagnostics.Add({{"code", name}});
  }
  auto& stages =
      prometheus::BuildHistogram().Name("stereobp_frame_seconds").Help("Frame latency, by stage.").Register(registry);
  for (const auto& [stage, name] : kStageLabels)
    series_->stages[stage] = &stages.Add({{"stage", name}}, kLatencyBucketsSeconds);
}

Metrics::~Metrics() = default;

void Metrics::RecordFrame(transport::StatusCode outcome) { series_->frames.at(outcome)->Increment(); }

void Metrics::RecordInvalidatedFrame() { series_->invalidated_frames->Increment(); }

void Metrics::RecordDiagnostic(v1::DiagnosticCode code) { series_->diagnostics.at(code)->Increment(); }

void Metrics::RecordRejectedCall(RejectionCause cause) { series_->rejections.at(cause)->Increment(); }

void Metrics::RecordEvictedCall(EvictionCause cause) { series_->evictions.at(cause)->Increment(); }

void Metrics::RecordDroppedConnection(ConnectionDropCause cause) { series_->connection_drops.at(cause)->Increment(); }

void Metrics::RecordReceivedBytes(size_t bytes) { series_->received_bytes.Increment(static_cast<double>(bytes)); }

void Metrics::RecordSentBytes(size_t bytes) { series_->sent_bytes.Increment(static_cast<double>(bytes)); }

void Metrics::RecordLatency(LatencyStage stage, Seconds latency) {
  series_->stages.at(stage)->Observe(latency.count());
}

std::string Metrics::FormatText(const GaugeValues& gauges) const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(series_->registry.Collect()) + serializer.Serialize(CollectGauges(gauges));
}

}  // namespace stereobp::server
