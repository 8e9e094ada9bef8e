// Runs the server executable as a child process on ephemeral loopback ports, for end-to-end tests.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/support/wait_until.h"

namespace stereobp::test {

class ServerProcess {
 public:
  // Returns when the server is serving or has exited. `flags` may override --listen and --metrics-listen. Each entry
  // of `environment` is NAME=VALUE. An empty `program` selects build/bin/stereobp-server.
  explicit ServerProcess(const std::vector<std::string>& flags = {}, const std::vector<std::string>& environment = {},
                         const std::string& program = "");
  // Kills the server if it is still running.
  ~ServerProcess();
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;

  // The bound addresses. Each is empty if the server has no such listener.
  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] const std::string& metrics_address() const { return metrics_address_; }
  [[nodiscard]] std::string health_address() const;

  // Returns the server's standard output and standard error so far.
  [[nodiscard]] std::string ReadLog() const;
  // Returns the body of GET /metrics.
  [[nodiscard]] std::string ScrapeMetrics() const;
  // Returns the value of one series, such as stereobp_frames_total{outcome="ok"}. Throws if there is no such series.
  [[nodiscard]] double GetMetric(const std::string& series) const;
  // Returns the peak resident set size.
  [[nodiscard]] size_t GetPeakMemoryBytes() const;

  void SendSignal(int signal) const;
  // Returns the exit status, or 128 plus the number of the terminating signal. Throws on timeout.
  int WaitForExit();

 private:
  bool HasExited();

  int log_fd_ = -1;
  pid_t pid_ = -1;
  std::optional<int> exit_status_;
  std::string address_;
  std::string metrics_address_;
};

}  // namespace stereobp::test
