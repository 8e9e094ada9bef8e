#include "client/cli/output/preview.h"

#include "client/cli/files/extension.h"

namespace stereobp::cli {

Preview::Preview(const PreviewArguments& arguments, double rate_hz) {
  if (arguments.show_window) window_ = video::OpenWindow("stereobp");
  if (arguments.video_path.empty()) return;
  CheckExtension("--video", arguments.video_path, {".mp4", ".mkv", ".mov", ".avi"});
  video_ = video::CreateFile(arguments.video_path, rate_hz);
}

bool Preview::PresentFrame(const ImageView& visualization) {
  if (video_) video_->WriteFrame(visualization);
  return !window_ || window_->ShowImage(visualization);
}

void Preview::Finish() {
  if (video_) video_->Finish();
}

}  // namespace stereobp::cli
