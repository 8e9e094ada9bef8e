// Receives the signals that make the server drain: SIGTERM, SIGINT and SIGHUP.
#pragma once

#include <csignal>

namespace stereobp::server {

// Blocks the signals in this thread and in all threads that start later, so that the main thread can receive them
// synchronously. Must be constructed before any thread starts.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    // nohup ignores SIGHUP, but Linux queues a blocked signal even if it is ignored.
    struct sigaction hangup_action{};
    sigaction(SIGHUP, nullptr, &hangup_action);
    if (hangup_action.sa_handler != SIG_IGN) sigaddset(&signals_, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    std::signal(SIGPIPE, SIG_IGN);
  }

  // These wait for at most 50 ms, which is the period of the main loop, and return whether a signal arrived.
  [[nodiscard]] bool PollForStop() const { return PollForSignal() > 0; }
  // Ignores SIGHUP, which a closing terminal sends twice.
  [[nodiscard]] bool PollForImmediateStop() const {
    const int signal_number = PollForSignal();
    return signal_number > 0 && signal_number != SIGHUP;
  }

 private:
  [[nodiscard]] int PollForSignal() const {
    constexpr timespec kTimeout{.tv_sec = 0, .tv_nsec = 50'000'000};
    return sigtimedwait(&signals_, nullptr, &kTimeout);
  }

  sigset_t signals_{};
};

}  // namespace stereobp::server
