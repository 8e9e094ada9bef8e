#include "engine/planes/displets/regions.h"

#include <algorithm>
#include <utility>

namespace stereobp::displets {
namespace {

constexpr int kMaskValueCount = 1 << 16;
constexpr int kMinPixelCount = 150;

// Union-find with path halving.
int FindRoot(std::span<int32_t> parents, int pixel_index) {
  while (parents[pixel_index] >= 0) {
    if (parents[parents[pixel_index]] >= 0) parents[pixel_index] = parents[parents[pixel_index]];
    pixel_index = parents[pixel_index];
  }
  return pixel_index;
}

// The earlier root becomes the root of the union.
void MergeSets(std::span<int32_t> parents, int a, int b) {
  const auto [first, second] = std::minmax({FindRoot(parents, a), FindRoot(parents, b)});
  if (first != second) parents[first] += std::exchange(parents[second], first);
}

}  // namespace

size_t RegionMap::EstimateMemoryBytes(size_t pixel_count) {
  return (kMaskValueCount + pixel_count) * (sizeof(int32_t) + 1) + kMaxObjects * sizeof(Region);
}

void RegionMap::ClassifyLabels(const ObjectMask& mask) {
  first_pixels_.assign(kMaskValueCount, -1);
  for (int y = mask.labels.height - 1; y >= 0; --y) {
    for (int x = mask.labels.width - 1; x >= 0; --x) first_pixels_[mask.ValueAt(x, y)] = y * mask.labels.width + x;
  }
  label_types_.assign(kMaskValueCount, LabelType::kNotVehicle);
  for (int value = 0; value < kMaskValueCount; ++value) {
    if (first_pixels_[value] < 0 || !mask.IsVehicle(value)) continue;
    const bool is_class = value < mask.class_divisor ? !mask.classes.empty() : value % mask.class_divisor == 0;
    label_types_[value] = is_class ? LabelType::kClass : LabelType::kInstance;
  }
  // A mask with a single vehicle label is binary, and does not distinguish instances.
  if (std::ranges::count(label_types_, LabelType::kNotVehicle) == kMaskValueCount - 1) {
    std::ranges::replace(label_types_, LabelType::kInstance, LabelType::kClass);
  }
}

void RegionMap::MergeComponents(const ObjectMask& mask) {
  const ImageView& labels = mask.labels;
  parents_.assign(static_cast<size_t>(labels.width) * labels.height, -1);
  region_indices_.assign(parents_.size(), kBackground);
  for (int y = 0, pixel_index = 0; y < labels.height; ++y) {
    for (int x = 0; x < labels.width; ++x, ++pixel_index) {
      const int value = mask.ValueAt(x, y);
      if (label_types_[value] == LabelType::kNotVehicle) continue;
      region_indices_[pixel_index] = kIgnoredVehicle;
      if (label_types_[value] == LabelType::kInstance) {
        MergeSets(parents_, pixel_index, first_pixels_[value]);
        continue;
      }
      if (x > 0 && mask.ValueAt(x - 1, y) == value) MergeSets(parents_, pixel_index, pixel_index - 1);
      if (y > 0 && mask.ValueAt(x, y - 1) == value) MergeSets(parents_, pixel_index, pixel_index - labels.width);
    }
  }
}

void RegionMap::SelectLargestRegions(const ObjectMask& mask) {
  const ImageView& labels = mask.labels;
  // An insertion sort by decreasing size, truncated to kMaxObjects.
  std::array<int32_t, kMaxObjects + 1> roots = {};
  int root_count = 0;
  for (int pixel_index = 0; pixel_index < std::ssize(parents_); ++pixel_index) {
    if (parents_[pixel_index] > -kMinPixelCount) continue;
    int rank = root_count;
    for (; rank > 0 && parents_[roots[rank - 1]] > parents_[pixel_index]; --rank) roots[rank] = roots[rank - 1];
    roots[rank] = pixel_index;
    root_count = std::min(root_count + 1, kMaxObjects);
  }
  regions_.clear();
  regions_.reserve(kMaxObjects);
  for (const int root : std::span(roots).first(root_count)) {
    const int x = root % labels.width;
    const int y = root / labels.width;
    region_indices_[root] = regions_.size();
    regions_.push_back({mask.ValueAt(x, y), -parents_[root], x, y, x + 1, y + 1});
  }
  // A parent precedes its children, so one pass propagates the region indices from the roots.
  for (int y = 0, pixel_index = 0; y < labels.height; ++y) {
    for (int x = 0; x < labels.width; ++x, ++pixel_index) {
      if (parents_[pixel_index] >= 0) region_indices_[pixel_index] = region_indices_[parents_[pixel_index]];
      if (region_indices_[pixel_index] >= kIgnoredVehicle) continue;
      Region& region = regions_[region_indices_[pixel_index]];
      region.left = std::min(region.left, x);
      region.right = std::max(region.right, x + 1);
      region.bottom = y + 1;
    }
  }
}

void RegionMap::Build(const ObjectMask& mask) {
  ClassifyLabels(mask);
  MergeComponents(mask);
  SelectLargestRegions(mask);
}

}  // namespace stereobp::displets
