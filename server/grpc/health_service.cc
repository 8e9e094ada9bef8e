#include "server/grpc/health_service.h"

#include <format>
#include <optional>
#include <utility>

#include "server/grpc/reactors.h"
#include "stereobp/v1/stereo.grpc.pb.h"

namespace stereobp::server {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

// Returns nullopt if the request is malformed.
std::optional<std::string> ParseServiceName(const std::string& request_bytes) {
  HealthCheckRequest request;
  if (!request.ParseFromString(request_bytes)) return std::nullopt;
  return request.service();
}

std::string SerializeServingStatus(HealthCheckResponse::ServingStatus status) {
  HealthCheckResponse response;
  response.set_status(status);
  return response.SerializeAsString();
}

}  // namespace

// Sends the current status and then each change, until the call is cancelled. It starts operations while holding the
// mutex, which is safe because gRPC never runs a reactor's callbacks synchronously.
class HealthServiceImpl::WatchReactor final : public RawStreamReactor {
 public:
  WatchReactor(HealthServiceImpl& health, QueryLimiter::Registration registration)
      : health_(health), registration_(std::move(registration)) {
    StartRead(&buffer_);
  }

  // Requires the mutex.
  void WriteStatusIfChanged() {
    const ServingStatus status = health_.GetServingStatus(service_name_);
    if (is_writing_ || is_finished_ || status == written_status_) return;
    is_writing_ = true;
    written_status_ = status;
    buffer_ = CopyToByteBuffer(SerializeServingStatus(status));
    StartWrite(&buffer_);
  }

 private:
  void OnReadDone(bool ok) override {
    std::optional<std::string> service_name = ok ? CopyQueryBytes(buffer_).and_then(ParseServiceName) : std::nullopt;
    const std::scoped_lock lock(health_.mutex_);
    if (!service_name) return FinishOnce(MakeInvalidQueryStatus(buffer_.Length()));
    service_name_ = std::move(*service_name);
    health_.watchers_.insert(this);
    WriteStatusIfChanged();
  }
  void OnWriteDone(bool ok) override {
    const std::scoped_lock lock(health_.mutex_);
    is_writing_ = false;
    ok ? WriteStatusIfChanged() : FinishOnce();
  }
  void OnCancel() override {
    const std::scoped_lock lock(health_.mutex_);
    FinishOnce();
  }
  void OnDone() override {
    {
      const std::scoped_lock lock(health_.mutex_);
      health_.watchers_.erase(this);
    }
    delete this;
  }

  void FinishOnce(const grpc::Status& status = grpc::Status::CANCELLED) {
    if (!std::exchange(is_finished_, true)) Finish(status);
  }

  HealthServiceImpl& health_;
  const QueryLimiter::Registration registration_;
  std::string service_name_;
  std::optional<ServingStatus> written_status_;
  grpc::ByteBuffer buffer_;  // Holds the request and then each response.
  bool is_writing_ = false;
  bool is_finished_ = false;
};

HealthServiceImpl::HealthServiceImpl(QueryLimiter& limiter) {
  ServeMethodAsStream("Check", [this, &limiter](grpc::CallbackServerContext* context) {
    return MakeQueryReactor(limiter, *context, /*is_unary=*/true,
                            [this](const std::string& request_bytes) { return HandleCheck(request_bytes); });
  });
  ServeMethodAsStream("Watch", [this, &limiter](grpc::CallbackServerContext* context) -> RawStreamReactor* {
    auto registration = limiter.RegisterCall(*context);
    if (!registration) return MakeRejectionReactor(registration.error());
    return new WatchReactor(*this, std::move(*registration));
  });
}

void HealthServiceImpl::SetNotServing() {
  const std::scoped_lock lock(mutex_);
  is_serving_ = false;
  for (WatchReactor* watcher : watchers_) watcher->WriteStatusIfChanged();
}

QueryResult HealthServiceImpl::HandleCheck(const std::string& request_bytes) {
  const std::optional<std::string> service_name = ParseServiceName(request_bytes);
  if (!service_name) return std::unexpected(MakeInvalidQueryStatus(request_bytes.size()));
  const std::scoped_lock lock(mutex_);
  const ServingStatus status = GetServingStatus(*service_name);
  if (status != HealthCheckResponse::SERVICE_UNKNOWN) return SerializeServingStatus(status);
  // The name is truncated, because the status must fit in the client's limit on metadata size.
  return std::unexpected(
      grpc::Status(grpc::NOT_FOUND, std::format(R"(service is "{:.200}", but must be "" or "{}")", *service_name,
                                                v1::StereoService::service_full_name())));
}

HealthServiceImpl::ServingStatus HealthServiceImpl::GetServingStatus(const std::string& service_name) const {
  if (!service_name.empty() && service_name != v1::StereoService::service_full_name()) {
    return HealthCheckResponse::SERVICE_UNKNOWN;
  }
  return is_serving_ ? HealthCheckResponse::SERVING : HealthCheckResponse::NOT_SERVING;
}

}  // namespace stereobp::server
