// `stereobp info` and `stereobp health`: each prints the response to one RPC.
#include <print>

#include "client/cli/commands/commands.h"

namespace stereobp::cli {

int RunInfo(RemoteClient& client, std::chrono::milliseconds timeout) {
  std::print("{}", client.GetServerInfo(timeout).DebugString());
  return 0;
}

int RunHealth(RemoteClient& client, std::chrono::milliseconds timeout) {
  const bool is_serving = client.IsServing(timeout);
  std::println("{}", is_serving ? "SERVING" : "NOT_SERVING");
  return is_serving ? 0 : 1;
}

}  // namespace stereobp::cli
