#include "server/grpc/call_metadata.h"

#include <absl/strings/str_replace.h>
#include <grpc/grpc.h>

#include <chrono>
#include <memory>

#include "server/base/trace_context.h"

namespace stereobp::server {

std::string_view GetHeader(const grpc::CallbackServerContext& context, std::string_view name) {
  const auto entry = context.client_metadata().find({name.data(), name.size()});
  return entry == context.client_metadata().end() ? "" : std::string_view(entry->second.data(), entry->second.size());
}

CallInfo MakeCallInfo(const grpc::CallbackServerContext& context, bool is_unary) {
  CallInfo call{.is_unary = is_unary,
                .peer = absl::StrReplaceAll(context.peer(), {{"%5B", "["}, {"%5D", "]"}, {"%25", "%"}}),
                .trace_id = ParseTraceId(GetHeader(context, "traceparent"))};
  // gRPC represents "no deadline" as the maximum time point, which would overflow in AddDuration.
  const Seconds remaining_time = context.deadline() - std::chrono::system_clock::now();
  if (remaining_time < std::chrono::years(1)) call.deadline = AddDuration(Clock::now(), remaining_time);
  return call;
}

CallInfo MakeCancellableCallInfo(grpc::CallbackServerContext& context, bool is_unary) {
  CallInfo call = MakeCallInfo(context, is_unary);
  grpc_call_ref(context.c_call());
  // The status of Finish would queue behind the unread responses, and that of TryCancel has no message.
  call.cancel = [handle = std::shared_ptr<grpc_call>(context.c_call(), grpc_call_unref)](const v1::Status& status) {
    grpc_call_cancel_with_status(handle.get(), static_cast<grpc_status_code>(status.code()), status.message().c_str(),
                                 nullptr);
  };
  return call;
}

}  // namespace stereobp::server
