// Access to video files, V4L2 devices and a display window.
//
// OpenCV's libraries for these take far longer to load than a frame takes to match. The implementations are therefore
// in two shared modules, which are loaded on first use from the executable's RUNPATH.
//
// All images are kRgb8. Errors are exceptions with a user-facing message.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "stereobp/image.h"

namespace stereobp::cli::video {

// The settings to request from a device. An unset field keeps the driver's current value.
struct CaptureMode {
  int width = 0;
  int height = 0;
  std::optional<double> rate_hz = {};
  std::string format = {};  // A FourCC code, such as MJPG.
};

class Reader {
 public:
  virtual ~Reader() = default;

  // Advances to the next frame, or returns false at the end. Decoding is a separate step, so that two cameras can be
  // sampled at nearly the same time.
  virtual bool GrabFrame() = 0;
  virtual Image DecodeFrame() = 0;

  [[nodiscard]] virtual std::optional<double> GetRateHz() const = 0;
  // Returns the frame count that the file's metadata states or its duration implies; 0 or less if unknown.
  [[nodiscard]] virtual double GetNominalFrameCount() const = 0;
};

// Writes to a temporary file, which Finish or the destructor renames to the output path once it is complete.
class Writer {
 public:
  virtual ~Writer() = default;

  // Every image is scaled to the size of the first.
  virtual void WriteFrame(const ImageView& image) = 0;
  virtual void Finish() = 0;
};

// Must be used from the main thread only.
class Window {
 public:
  virtual ~Window() = default;

  // Returns false once the user has closed the window, or pressed Q or Escape.
  virtual bool ShowImage(const ImageView& image) = 0;
};

std::unique_ptr<Reader> OpenFile(const std::filesystem::path& path);
std::unique_ptr<Reader> OpenDevice(const std::filesystem::path& path, const CaptureMode& mode);
std::unique_ptr<Writer> CreateFile(const std::filesystem::path& path, double rate_hz);
std::unique_ptr<Window> OpenWindow(const std::string& title);

// The entry points of stereobp-video.so, exported as kStereobpVideo.
struct VideoModule {
  decltype(OpenFile)* open_file;
  decltype(OpenDevice)* open_device;
  decltype(CreateFile)* create_file;
};

// The entry point of stereobp-window.so, exported as kStereobpWindow.
struct WindowModule {
  decltype(OpenWindow)* open_window;
};

}  // namespace stereobp::cli::video
