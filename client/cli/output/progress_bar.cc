#include "client/cli/output/progress_bar.h"

#include <unistd.h>

#include <cstdio>
#include <format>
#include <iostream>
#include <string>

namespace stereobp::cli {

ProgressBar::ProgressBar(std::optional<size_t> total_frame_count)
    : total_frame_count_(total_frame_count), is_enabled_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::Update(size_t completed_frame_count, std::chrono::nanoseconds latency) {
  constexpr size_t kBarWidth = 24;
  const Clock::time_point now = Clock::now();
  if (!is_enabled_ || (last_draw_time_ && now - *last_draw_time_ < std::chrono::milliseconds(100))) return;
  last_draw_time_ = now;
  const std::string progress =
      total_frame_count_
          ? std::format("[{:.<{}}] {}/{}", std::string(kBarWidth * completed_frame_count / *total_frame_count_, '#'),
                        kBarWidth, completed_frame_count, *total_frame_count_)
          : std::to_string(completed_frame_count);
  const double elapsed_s = std::chrono::duration<double>(now - start_time_).count();
  // This uses std::cerr because std::print throws on a write error.
  std::cerr << std::format("\r{}  {:.1f} frames/s  latency {:.1f} ms\033[K", progress,
                           static_cast<double>(completed_frame_count) / elapsed_s,
                           std::chrono::duration<double, std::milli>(latency).count());
}

void ProgressBar::Erase() {
  if (last_draw_time_) std::fputs("\r\033[K", stderr);
  last_draw_time_.reset();
}

}  // namespace stereobp::cli
