#include "client/cli/stop_signal.h"

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>

namespace stereobp::cli {
namespace {

// `timeout` and some shells signal both the process and its group. Signals within this interval count as one.
constexpr std::chrono::milliseconds kDuplicateSignalInterval{200};

std::atomic<int> first_signal = 0;
std::atomic<std::chrono::steady_clock::time_point> first_signal_time;

void HandleStopSignal(int signal) {
  const auto now = std::chrono::steady_clock::now();
  if (first_signal == 0) {
    first_signal_time = now;
    first_signal = signal;
  } else if (now - first_signal_time.load() > kDuplicateSignalInterval) {
    std::_Exit(128 + signal);
  }
}

}  // namespace

void InstallStopSignalHandlers() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, SIGHUP remains ignored.
    if (std::signal(signal, HandleStopSignal) == SIG_IGN && signal == SIGHUP) std::signal(signal, SIG_IGN);
  }
}

int GetStopSignal() { return first_signal; }

}  // namespace stereobp::cli
