// Reads frames from image files, and pairs the files of the left and the right camera.
#pragma once

#include "client/cli/input/frame_source.h"

namespace stereobp::cli {

// Reads a left and a right file, or a single file that contains both views into `left`.
io::ImagePair ReadViews(const std::vector<std::filesystem::path>& files);

// The frames are those of the left files, in order, followed by those of the unpaired right files. An unpaired file
// yields a frame whose `load` throws. Two inputs that are single files are always a pair.
std::unique_ptr<FrameSource> OpenImageSource(const std::vector<std::filesystem::path>& inputs,
                                             const PairingOptions& options);

}  // namespace stereobp::cli
