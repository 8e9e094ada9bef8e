// Estimates the intrinsics and extrinsics of a stereo camera from chessboard detections, with outlier rejection and
// checks for degenerate input.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/cli/chessboard/corner_detection.h"

namespace stereobp::cli::chessboard {

// The board as detected in one frame.
struct Detection {
  std::string frame_name;
  StereoCorners corners;
};

enum class DistortionModel : uint8_t { kPinhole, kRational, kFisheye };

struct CalibrationResult {
  std::string file_contents;  // In OpenCV's FileStorage format, including the length unit and the distortion model.
  size_t used_frame_count = 0;
  std::vector<std::string> outlier_frame_names;
  double rms_error_px = 0;  // The root-mean-square reprojection error.
  double focal_px = 0;
  double baseline_m = 0;  // Negative if the second camera is on the left.
};

// `extension` selects the syntax of the file: YAML or XML. Detections that repeat a board pose are ignored. Throws
// InvalidArgument if the remaining ones are too few, too similar in orientation, or inconsistent.
CalibrationResult CalibrateStereoCamera(std::vector<Detection> detections, const Board& board, ImageSize image_size,
                                        DistortionModel model, const std::string& extension);

}  // namespace stereobp::cli::chessboard
