// Creates, filters and inspects kMono16 images in the engine's internal grayscale.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "engine/preprocess/preprocess.h"
#include "tests/support/host_context_fixture.h"

namespace stereobp::test {

// get_level(x, y) returns a pixel's intensity in 8-bit gray levels.
inline Image RenderGrayImage(int width, int height, const std::function<double(int, int)>& get_level) {
  Image image({width, height}, PixelFormat::kMono16);
  for (int y = 0; y < height; ++y) {
    auto* const row = image.Row<uint16_t>(y);
    for (int x = 0; x < width; ++x) row[x] = std::lround(get_level(x, y) * 256);
  }
  return image;
}

inline GrayView GetGrayView(Image& image) { return MakeView(image.Row<uint16_t>(0), image.width(), image.height()); }

// Returns the pixels in raster order.
inline std::vector<uint16_t> GetPixels(const Image& image) {
  return {image.Row<uint16_t>(0), image.Row<uint16_t>(image.height())};
}

// Uses the default thresholds of Params.
inline Image ApplyEdgeFilter(Image image, EdgeFilter filter, int thread_count = 1) {
  const FilterPlan plan = PlanFilters({.edge_filter = filter});
  Image edges(image.size(), PixelFormat::kMono16);
  const HostContextFixture fixture(preprocess::ComputeScratchBytes(plan, image.width(), image.height(), thread_count),
                                   thread_count);
  preprocess::DetectEdges(plan, GetGrayView(image), GetGrayView(edges), fixture.context());
  return edges;
}

// Returns the columns of the nonzero pixels in row y.
inline std::vector<int> FindEdgeColumns(const Image& edges, int y) {
  std::vector<int> columns;
  for (int x = 0; x < edges.width(); ++x) {
    if (edges.Row<uint16_t>(y)[x] != 0) columns.push_back(x);
  }
  return columns;
}

}  // namespace stereobp::test
