#include "engine/diagnostics/validity_mask.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace stereobp::diagnostics {
namespace {

TEST(ValidityMask, EqualsAnArrayOfFlags) {
  constexpr int kHeight = 50;
  std::mt19937 random(1);
  for (const int width : {1, 63, 64, 65, 200}) {
    ValidityMask mask({width, kHeight});
    std::vector<int> expected(static_cast<size_t>(width) * kHeight);
    const auto check_mask = [&] {
      std::vector<int> visit_counts(expected.size());
      mask.ForEachInvalidSpan([&](int y, int begin, int end) {
        for (int x = begin; x < end; ++x) ++visit_counts.at(y * width + x);
      });
      EXPECT_EQ(visit_counts, expected);
      for (int i = 0; i < width * kHeight; ++i) ASSERT_EQ(mask.IsValid(i % width, i / width), expected[i] == 0);
    };
    check_mask();

    for (int i = 0; i < 2 * kHeight; ++i) {
      const int y = std::uniform_int_distribution(0, kHeight - 1)(random);
      const int begin = std::uniform_int_distribution(0, width)(random);
      const int end = std::uniform_int_distribution(begin, width)(random);
      mask.Invalidate(y, begin, end);
      for (int x = begin; x < end; ++x) expected[y * width + x] = 1;
    }
    check_mask();

    mask.InvalidateAll();
    std::ranges::fill(expected, 1);
    check_mask();
  }
}

}  // namespace
}  // namespace stereobp::diagnostics
