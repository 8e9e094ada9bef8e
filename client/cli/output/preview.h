// Presents a stream's false-color disparity in a window (--show), in a video file (--video), or in both.
#pragma once

#include <filesystem>
#include <memory>

#include "client/cli/video/modules.h"
#include "stereobp/image.h"

namespace stereobp::cli {

struct PreviewArguments {
  std::filesystem::path video_path;
  bool show_window = false;
};

// Must be used from the main thread only.
class Preview {
 public:
  // Throws InvalidArgument if the video path has an unsupported extension.
  Preview(const PreviewArguments& arguments, double rate_hz);

  [[nodiscard]] bool is_enabled() const { return video_ || window_; }
  [[nodiscard]] bool has_window() const { return window_ != nullptr; }

  // Returns false once the user has closed the window.
  bool PresentFrame(const ImageView& visualization);

  // Completes the video file.
  void Finish();

 private:
  std::unique_ptr<video::Window> window_;
  std::unique_ptr<video::Writer> video_;
};

}  // namespace stereobp::cli
