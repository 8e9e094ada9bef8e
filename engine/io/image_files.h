// Finds and reads image files and stereo pairs on disk. Every error message includes the path.
#pragma once

#include <filesystem>
#include <vector>

#include "stereobp/image.h"
#include "stereobp/matcher.h"

namespace stereobp::io {

// Returns whether the extension of `path`, in any case, is that of a format that ReadImage supports.
bool HasImageExtension(const std::filesystem::path& path);

// Returns whether `path` contains a shell wildcard (*, ? or [...]) or a printf integer conversion (%d or %06d).
bool IsPathPattern(const std::filesystem::path& path);

// Returns the entries of `directory` that have an image extension, in natural order (see file.h).
std::vector<std::filesystem::path> ListImages(const std::filesystem::path& directory);

// `input` is a directory, a single file or a pattern. Returns the images that it denotes, in natural order.
std::vector<std::filesystem::path> FindImages(const std::filesystem::path& input);

// codec.h describes the pixel format of the result.
Image ReadImage(const std::filesystem::path& path);

struct ImagePair {
  Image left;
  Image right;

  [[nodiscard]] StereoPair View() const { return {.left = left.view(), .right = right.view()}; }
};

// Decodes the two files in parallel. Throws InvalidArgument unless they have the same size and bit depth. If only one
// is in color, both are returned in grayscale.
ImagePair ReadImagePair(const std::filesystem::path& left_path, const std::filesystem::path& right_path);

}  // namespace stereobp::io
