// Detects truncated video files from their container structure.
//
// OpenCV reports the end of a truncated file like that of a complete one, and the frame count does not distinguish
// them: a complete file also has fewer frames than its metadata implies if its frame rate is variable, its audio track
// is longer than its video track, or it was trimmed without re-encoding.
#pragma once

#include <filesystem>

namespace stereobp::cli::video {

// Returns whether an AVI, MP4, QuickTime, Matroska or WebM file is shorter than its container declares. Returns false
// for any other format.
bool IsTruncated(const std::filesystem::path& path);

}  // namespace stereobp::cli::video
