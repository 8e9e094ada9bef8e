#include "server/base/trace_context.h"

namespace stereobp::server {

std::string ParseTraceId(std::string_view traceparent) {
  // VERSION-TRACE_ID-PARENT_ID-FLAGS, in lowercase hexadecimal.
  constexpr std::string_view kZeroHeader = "00-00000000000000000000000000000000-0000000000000000-00";
  constexpr size_t kIdOffset = 3;
  constexpr size_t kIdLength = 32;
  if (traceparent.size() < kZeroHeader.size() || traceparent[kIdOffset - 1] != '-' ||
      traceparent[kIdOffset + kIdLength] != '-') {
    return "";
  }
  const std::string_view id = traceparent.substr(kIdOffset, kIdLength);
  const bool is_hexadecimal = id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  return is_hexadecimal && id != kZeroHeader.substr(kIdOffset, kIdLength) ? std::string(id) : "";
}

}  // namespace stereobp::server
