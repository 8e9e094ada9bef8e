// The connection settings that the server and the client library must share, for compatibility or for throughput.
// Header-only, and independent of gRPC's headers.
#pragma once

#include <array>
#include <string_view>

namespace stereobp::transport {

// A call sends its bearer token in this metadata header, with the value kTokenPrefix + token.
inline constexpr std::string_view kTokenHeader = "authorization";
inline constexpr std::string_view kTokenPrefix = "Bearer ";

// Each endpoint pings an idle peer at this interval, and closes the connection if the ping is not acknowledged within
// the timeout.
inline constexpr int kKeepaliveIntervalMs = 20'000;
inline constexpr int kKeepaliveTimeoutMs = 20'000;

// An integer gRPC channel argument. The names are defined in grpc_types.h.
struct ChannelSetting {
  const char* name;
  int value;
};

// The client passes these to ChannelArguments::SetInt, and the server to ServerBuilder::AddChannelArgument.
inline constexpr std::array kChannelSettings = {
    ChannelSetting{"grpc.keepalive_time_ms", kKeepaliveIntervalMs},
    ChannelSetting{"grpc.keepalive_timeout_ms", kKeepaliveTimeoutMs},
    ChannelSetting{"grpc.keepalive_permit_without_calls", 1},
    // The stream of a paused camera carries only pings. By default, gRPC limits pings without data at the sender, and
    // closes the connection at the receiver.
    ChannelSetting{"grpc.http2.max_pings_without_data", 0},
    ChannelSetting{"grpc.http2.max_ping_strikes", 0},
    // A whole image fits in one HTTP/2 frame, in one write and in the stream's flow-control window.
    ChannelSetting{"grpc.http2.max_frame_size", (16 << 20) - 1},
    ChannelSetting{"grpc.http2.write_buffer_size", 4 << 20},
    ChannelSetting{"grpc.http2.lookahead_bytes", 4 << 20},
};

}  // namespace stereobp::transport
