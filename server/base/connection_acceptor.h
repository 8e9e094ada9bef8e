// Accepts the connections of all listeners, and bounds their number.
//
// gRPC 1.51 has no connection limit, and its own listener stops permanently after one failed accept call. At the limit,
// this class closes an idle connection for each new one: the oldest of the host that has the most.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "server/base/listener.h"

namespace stereobp::server {

enum class ConnectionDropCause : uint8_t {
  kEvicted,   // An idle connection was closed for a new one.
  kRejected,  // A new connection was closed, because no other could be.
};

class ConnectionAcceptor {
 public:
  // Takes ownership of a connected, non-blocking socket, and must close it soon after it is shut down.
  using Handler = std::function<void(int descriptor)>;
  struct Endpoint {
    Listener listener;
    Handler handler;
  };
  // The callbacks, like the handlers, run on the acceptor's thread. See peer.h for the notation of peers.
  struct Options {
    // Counts all descriptors of the process. RLIMIT_NOFILE, less a reserve, applies if it is lower.
    int max_descriptor_count = 0;
    std::function<std::set<std::string>()> get_busy_peers;  // Their connections are never evicted.
    std::function<void(ConnectionDropCause, const std::string& peer)> on_drop;
  };

  // Starts accepting. The destructor stops, and closes the listeners but not the accepted connections.
  ConnectionAcceptor(std::vector<Endpoint> endpoints, Options options);

 private:
  struct Connection {
    std::string peer;
    ino_t inode = 0;  // Identifies the socket, whose descriptor may have been closed and reused.
    uint64_t accept_index = 0;
  };

  void RunAcceptLoop(const std::stop_token& stop_token);
  void AcceptConnection(int listener_descriptor, const Handler& handler);
  // Returns whether there was one.
  bool EvictIdleConnection();

  const std::vector<Endpoint> endpoints_;
  const Options options_;
  std::map<int, Connection> connections_;  // By descriptor. Includes connections that their handlers have closed.
  uint64_t accepted_count_ = 0;
  std::jthread thread_;
};

}  // namespace stereobp::server
