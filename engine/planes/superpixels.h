// StereoSLIC segmentation: k-means clustering of the left view into superpixels, whose pixels have similar colors and
// positions and lie near one disparity plane.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/planes/pixel_data.h"
#include "engine/planes/plane.h"
#include "engine/planes/samples.h"

namespace stereobp::planes {

struct Superpixel {
  float center_x = 0;
  float center_y = 0;
  float color[3] = {};  // The mean color.
  int32_t segment = 0;  // Its label in PixelData::segments.
  Plane plane;
  Samples samples;  // May be empty.
};

// A grid of square cells. Superpixel i starts as cell i in raster order, and stays within the 3x3 cells around it.
struct SuperpixelGrid {
  // Bounds the time and memory of the plane stage's graph: a large image gets cells larger than `min_cell_size`.
  static constexpr int kMaxCellCount = 8000;

  SuperpixelGrid() = default;
  SuperpixelGrid(int width, int height, int min_cell_size);

  [[nodiscard]] int GetCellCount() const { return column_count * row_count; }

  int cell_size = 0;  // The side length in pixels.
  int column_count = 0;
  int row_count = 0;
};

struct Superpixels {
  SuperpixelGrid grid;
  std::vector<Superpixel> items;  // One per grid cell.
  std::vector<uint16_t> labels;   // For each pixel, the index of its superpixel.
};

// Overwrites `superpixels`, reusing its memory. Each superpixel's plane is a robust fit to pixels.disparity.
void ComputeSuperpixels(const PixelData& pixels, int min_cell_size, const HostContext& context,
                        Superpixels& superpixels);

}  // namespace stereobp::planes
