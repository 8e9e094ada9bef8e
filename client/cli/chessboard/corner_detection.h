// Detects the inner corners of a chessboard calibration target in both views of a stereo pair.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "stereobp/image.h"

namespace stereobp::cli::chessboard {

struct Board {
  // The number of inner corners in each direction, which is one less than the number of squares.
  int column_count = 0;
  int row_count = 0;
  double square_side_m = 0;
};

// The image coordinates (x, y) of the inner corners in pixels, in row-major order.
using Corners = std::vector<std::array<float, 2>>;

// The corners in the left and the right view. Equal indices refer to the same physical corner.
using StereoCorners = std::array<Corners, 2>;

// Returns std::nullopt unless the whole board is visible in both views, which are kMono8 or kMono16. If `is_bayer` is
// set, the views are blurred to suppress the mosaic pattern.
std::optional<StereoCorners> DetectCorners(const ImageView& left, const ImageView& right, const Board& board,
                                           bool is_bayer);

}  // namespace stereobp::cli::chessboard
