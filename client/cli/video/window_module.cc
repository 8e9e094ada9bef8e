// The module stereobp-window.so: a display window, implemented with OpenCV's highgui.
#include <cstdlib>
#include <opencv2/highgui.hpp>
#include <stdexcept>
#include <utility>

#include "client/cli/video/bgr.h"
#include "client/cli/video/modules.h"

namespace stereobp::cli::video {
namespace {

class HighGuiWindow final : public Window {
 public:
  explicit HighGuiWindow(std::string title) : title_(std::move(title)) {
    // Without a display, the GUI toolkit aborts the process.
    if (std::getenv("DISPLAY") == nullptr && std::getenv("WAYLAND_DISPLAY") == nullptr) {
      throw std::runtime_error(
          "--show requires a display, but DISPLAY and WAYLAND_DISPLAY are unset; use --video instead");
    }
    cv::namedWindow(title_, cv::WINDOW_NORMAL | cv::WINDOW_KEEPRATIO | cv::WINDOW_GUI_NORMAL);
  }
  HighGuiWindow(const HighGuiWindow&) = delete;
  HighGuiWindow& operator=(const HighGuiWindow&) = delete;
  ~HighGuiWindow() override { cv::destroyAllWindows(); }

  bool ShowImage(const ImageView& image) override {
    constexpr int kEscapeKey = 27;
    if (is_closed_) return false;
    cv::imshow(title_, ConvertToBgr(image));
    if (!std::exchange(has_initial_size_, true)) {
      const double zoom = std::min({1.0, 1600.0 / image.width, 900.0 / image.height});
      cv::resizeWindow(title_, cvRound(zoom * image.width), cvRound(zoom * image.height));
    }
    const int key = cv::waitKey(1);
    is_closed_ =
        key == 'q' || key == 'Q' || key == kEscapeKey || cv::getWindowProperty(title_, cv::WND_PROP_VISIBLE) == 0;
    return !is_closed_;
  }

 private:
  const std::string title_;
  bool has_initial_size_ = false;
  bool is_closed_ = false;
};

}  // namespace

extern "C" const WindowModule kStereobpWindow = {
    .open_window = [](const std::string& title) -> std::unique_ptr<Window> {
      return std::make_unique<HighGuiWindow>(title);
    }};

}  // namespace stereobp::cli::video
