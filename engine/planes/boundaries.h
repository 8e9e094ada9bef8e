// The adjacency graph of the superpixels. Each boundary is summarized by the moments of its pixel positions, so the RMS
// disparity difference of two planes along the boundary takes constant time to compute.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/planes/superpixels.h"

namespace stereobp::planes {

struct Boundary {
  int first = 0;  // The indices of the two superpixels, with first < second.
  int second = 0;
  float length = 0;  // The number of pairs of adjacent pixels.
  // The mean and the covariance of the pairs' midpoints.
  float mean_x = 0;
  float mean_y = 0;
  float covariance_xx = 0;
  float covariance_xy = 0;
  float covariance_yy = 0;
  float contrast = 0;            // The mean absolute color difference across the boundary, per channel.
  float occlusion_fraction = 0;  // The fraction of the pairs at which PixelData::disparity is discontinuous.
};

class BoundaryGraph {
 public:
  // Limits the total boundary count. Non-empty superpixels form a nearly planar graph with about 3 edges per node.
  static constexpr int kMaxBoundariesPerSuperpixel = 5;
  static size_t EstimateMemoryBytes(int superpixel_count);

  // Omits boundaries that are very short or exceed a capacity.
  void Build(const PixelData& pixels, const Superpixels& superpixels);

  [[nodiscard]] std::span<const Boundary> boundaries() const { return boundaries_; }
  [[nodiscard]] std::span<const int> GetNeighbors(int superpixel_index) const {
    const FixedList<int>& list = neighbors_[superpixel_index];
    return {list.items.data(), static_cast<size_t>(list.count)};
  }

 private:
  static constexpr int kMaxNeighborCount = 12;

  template <class T>
  struct FixedList {
    int count = 0;
    std::array<T, kMaxNeighborCount> items = {};
  };

  void AccumulatePixelPair(const PixelData& pixels, const Superpixels& superpixels, int x, int y, int dx, int dy);

  // Indexed by Boundary::first. The statistics are unnormalized sums, with positions relative to the center of that
  // superpixel.
  std::vector<FixedList<Boundary>> sums_;
  std::vector<Boundary> boundaries_;
  std::vector<FixedList<int>> neighbors_;
};

}  // namespace stereobp::planes
