// Reads frames from video files or V4L2 devices.
#pragma once

#include "client/cli/input/frame_source.h"

namespace stereobp::cli {

// Frames are named by their six-digit index. `mode` applies only if `is_device` is set. A truncated file, or a file
// that ends before the other, yields a final frame whose `load` throws.
std::unique_ptr<FrameSource> OpenVideoSource(const std::vector<std::filesystem::path>& inputs, bool is_device,
                                             const video::CaptureMode& mode);

}  // namespace stereobp::cli
