// Splits an object mask into regions, one per vehicle, by the rules in the description of ObjectMask.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stereobp/objects.h"

namespace stereobp::displets {

struct Region {
  int mask_value = 0;
  int pixel_count = 0;
  // The bounding box. `right` and `bottom` are exclusive.
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
};

class RegionMap {
 public:
  // The values of region_indices() for pixels without a region.
  static constexpr uint8_t kBackground = 255;
  static constexpr uint8_t kIgnoredVehicle = 254;  // Too small, or not among the kMaxObjects largest.

  static size_t EstimateMemoryBytes(size_t pixel_count);

  // `mask` must be valid.
  void Build(const ObjectMask& mask);

  // At most kMaxObjects, in order of decreasing pixel count.
  [[nodiscard]] std::span<const Region> regions() const { return regions_; }
  // For each pixel, an index into regions(), kBackground or kIgnoredVehicle.
  [[nodiscard]] std::span<const uint8_t> region_indices() const { return region_indices_; }

 private:
  enum class LabelType : uint8_t { kNotVehicle, kInstance, kClass };

  void ClassifyLabels(const ObjectMask& mask);
  void MergeComponents(const ObjectMask& mask);
  void SelectLargestRegions(const ObjectMask& mask);

  // Indexed by mask value.
  std::vector<LabelType> label_types_;
  std::vector<int32_t> first_pixels_;  // The index of the first pixel with the value, or -1.
  // A union-find forest over the pixels. An entry is the index of an earlier pixel of the same region, or for the
  // root, which is the region's first pixel, the negated pixel count.
  std::vector<int32_t> parents_;
  std::vector<uint8_t> region_indices_;
  std::vector<Region> regions_;
};

}  // namespace stereobp::displets
