// Parses an untrusted request in time and memory that are proportional to its size.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "stereobp/v1/stereo.pb.h"

namespace stereobp::server {

// The maximum size of a request, excluding the contents of its bytes fields. Protobuf allocates many bytes of memory
// per encoded byte of small or unknown fields.
inline constexpr int kMaxEnvelopeBytes = 256 << 10;

struct DecodedRequest {
  v1::MatchRequest request;
  std::optional<std::string> error;  // Set if the request is malformed or exceeds kMaxEnvelopeBytes.
  size_t encoded_bytes = 0;
};

// Parses the concatenation of `chunks`. Image data is copied once.
DecodedRequest DecodeRequest(std::span<const std::string_view> chunks);

}  // namespace stereobp::server
