#include <gtest/gtest.h>

#include "stereobp/camera.h"
#include "stereobp/synthetic.h"

namespace stereobp {
namespace {

TEST(MapCache, EvictsTheLeastRecentlyUsedMaps) {
  const auto maps = std::make_shared<const RectificationMaps>(SyntheticMaps({64, 8}, {64, 8}, 0));
  MapCache cache(maps->runs().size_bytes() * 5 / 2);
  cache.Insert({1}, maps);
  cache.Insert({2}, maps);
  EXPECT_EQ(cache.Find({1}), maps);
  cache.Insert({3}, maps);
  EXPECT_EQ(cache.Find({2}), nullptr);
  EXPECT_EQ(cache.Find({1}), maps);

  // Maps that are larger than the whole cache evict nothing.
  cache.Insert({4}, std::make_shared<const RectificationMaps>(SyntheticMaps({64, 80}, {64, 80}, 0)));
  EXPECT_EQ(cache.Find({4}), nullptr);
  EXPECT_EQ(cache.Find({3}), maps);
}

}  // namespace
}  // namespace stereobp
