// A one-line progress indicator on standard error, shown only if that is a terminal.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

namespace stereobp::cli {

class ProgressBar {
 public:
  // Without `total_frame_count`, only the completed count is shown.
  explicit ProgressBar(std::optional<size_t> total_frame_count);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Erase(); }

  // Redraws the line, at most ten times per second.
  void Update(size_t completed_frame_count, std::chrono::nanoseconds latency);

  // Clears the line so that a message can be printed. The next Update call redraws it.
  void Erase();

 private:
  using Clock = std::chrono::steady_clock;

  const std::optional<size_t> total_frame_count_;
  const bool is_enabled_;
  const Clock::time_point start_time_ = Clock::now();
  std::optional<Clock::time_point> last_draw_time_;  // Unset while the line is not displayed.
};

}  // namespace stereobp::cli
