// A common interface to the sources of stereo frames: image sequences, video files and V4L2 devices.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/files/pairing.h"
#include "client/cli/video/modules.h"
#include "engine/io/image_files.h"
#include "stereobp/errors.h"

namespace stereobp::cli {

struct SourceFrame {
  std::string name;  // Unique within the source; it is the stem of the frame's output files.
  // May run on any thread, concurrently with other frames' `load`. An exception fails only this frame. If the source
  // has a single input, `left` contains both views and `right` is empty.
  std::function<io::ImagePair()> load;
};

// Returns a frame whose `load` throws InvalidArgument with `message`.
inline SourceFrame MakeFailedFrame(const std::string& name, const std::string& message) {
  return {.name = name, .load = [message]() -> io::ImagePair { throw InvalidArgument(message); }};
}

struct SourceInfo {
  std::optional<size_t> frame_count = {};
  std::optional<double> rate_hz = {};
  bool is_live = false;                           // The source determines the frame timing and has no end.
  std::vector<std::filesystem::path> paths = {};  // The files or devices that it reads.
  // Only an image source has these two. Their elements correspond to its first frames.
  std::optional<FileSequence> left_images = {};
  std::vector<std::string> frame_names = {};
};

class FrameSource {
 public:
  virtual ~FrameSource() = default;

  // Returns std::nullopt after the last frame.
  virtual std::optional<SourceFrame> GetNextFrame() = 0;

  [[nodiscard]] const SourceInfo& info() const { return info_; }

 protected:
  SourceInfo info_;
};

// `inputs` is the left and the right input, or a single input that contains both views. Both must be of the same kind:
// images (a directory, a file, or a pattern with *, ?, [...] or %d), video files, or V4L2 devices.
std::unique_ptr<FrameSource> OpenFrameSource(const std::vector<std::filesystem::path>& inputs,
                                             const PairingOptions& pairing, const video::CaptureMode& mode = {});

}  // namespace stereobp::cli
