// Identifies the server process that accepted a call.
#pragma once

namespace stereobp::transport {

// A server sends this header as soon as it accepts a Match or MatchStream call. The value is random and differs between
// server processes. It lets a client distinguish the loss of a server that had its frames from a failure to reach one,
// even behind a proxy.
inline constexpr char kServerIdHeader[] = "stereobp-server-id";

}  // namespace stereobp::transport
