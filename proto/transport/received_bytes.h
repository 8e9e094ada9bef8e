// A received message before parsing, in a form that code without gRPC headers can hold. See framing.h.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

namespace stereobp::transport {

struct ReceivedBytes {
  std::vector<std::string_view> chunks;  // Their concatenation is the serialized message.
  std::shared_ptr<const void> owner;     // Keeps the memory of `chunks` alive.
};

}  // namespace stereobp::transport
