// Reads and writes disparity maps in the formats of the stereo benchmarks: PFM, and integer images with a scale factor.
// In memory, a disparity map is a kFloat32 image in pixels, with NaN where the disparity is unknown.
#pragma once

#include <filesystem>
#include <optional>

#include "client/cli/files/float_image.h"
#include "stereobp/image.h"

namespace stereobp::cli {

// Copies a kFloat32 or kFixed16 disparity map into a kFloat32 image.
Image ConvertDisparityToFloat(const ImageView& disparity);

// Writes a kFloat32 or kFixed16 disparity map as PFM or as KITTI's 16-bit PNG, depending on the extension of `path`.
// Throws InvalidArgument if a disparity is outside the PNG format's range.
void WriteDisparity(const std::filesystem::path& path, const ImageView& disparity);

// Reads ground truth, in which only positive finite values are known. Integer samples are divided by `scale`, which
// defaults to 256 for a 16-bit file and is required for an 8-bit file.
Image ReadGroundTruth(const std::filesystem::path& path, std::optional<double> scale = {});

}  // namespace stereobp::cli
