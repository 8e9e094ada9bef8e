// Reads W3C Trace Context headers, so that log lines can be correlated with a client's traces.
#pragma once

#include <string>
#include <string_view>

namespace stereobp::server {

// Returns the 32-digit trace ID of a traceparent header, or "" if the header is malformed or the ID is all zeros.
std::string ParseTraceId(std::string_view traceparent);

}  // namespace stereobp::server
