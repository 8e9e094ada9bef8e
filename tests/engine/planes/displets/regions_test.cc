#include "engine/planes/displets/regions.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace stereobp::displets {
namespace {

using ValuesAndWidths = std::vector<std::pair<int, int>>;

// Returns each region's mask value and width, for a mask of vertical stripes that are 10 pixels wide and 20 high.
ValuesAndWidths FindRegions(const std::vector<uint16_t>& stripe_labels, const std::vector<uint32_t>& classes = {},
                            int class_divisor = 256) {
  const int width = 10 * static_cast<int>(stripe_labels.size());
  std::vector<uint16_t> labels(20 * width);
  for (size_t i = 0; i < labels.size(); ++i) labels[i] = stripe_labels[i % width / 10];
  RegionMap region_map;
  region_map.Build({.labels = {labels.data(), width, 20, 0, PixelFormat::kMono16},
                    .camera = {},
                    .class_divisor = class_divisor,
                    .classes = classes});
  ValuesAndWidths result;
  for (const Region& region : region_map.regions()) {
    EXPECT_EQ(std::ranges::count(region_map.region_indices(), result.size()), region.pixel_count);
    result.emplace_back(region.mask_value, region.right - region.left);
  }
  return result;
}

TEST(RegionMap, SplitsClassesButNotInstances) {
  EXPECT_EQ(FindRegions({1, 0, 1, 2}), (ValuesAndWidths{{1, 30}, {2, 10}}));
  EXPECT_EQ(FindRegions({255, 0, 255, 255}), (ValuesAndWidths{{255, 20}, {255, 10}}));
  EXPECT_EQ(FindRegions({26, 7, 26, 27}, {26, 27}), (ValuesAndWidths{{26, 10}, {26, 10}, {27, 10}}));
  EXPECT_EQ(FindRegions({6657, 1792, 6657, 6656, 6145, 6656}), (ValuesAndWidths{{6657, 30}, {6656, 10}, {6656, 10}}));
  EXPECT_EQ(FindRegions({26001, 7, 26001, 24001, 26}, {26}, 1000), (ValuesAndWidths{{26001, 30}, {26, 10}}));
  EXPECT_EQ(FindRegions({0, 0}), ValuesAndWidths{});
}

TEST(RegionMap, KeepsTheLargestRegions) {
  std::vector<uint16_t> stripe_labels;
  for (int value = 1; value <= 2 * kMaxObjects; ++value) stripe_labels.insert(stripe_labels.end(), value, value);
  const ValuesAndWidths result = FindRegions(stripe_labels);
  ASSERT_EQ(result.size(), kMaxObjects);
  EXPECT_EQ(result.front().first, 2 * kMaxObjects);
  EXPECT_EQ(result.back().first, kMaxObjects + 1);
}

}  // namespace
}  // namespace stereobp::displets
