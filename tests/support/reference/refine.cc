// The stages that refine a solver's disparity map.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "engine/core/pixel_arithmetic.h"
#include "tests/support/reference/reference.h"

namespace stereobp::reference {

void CheckLeftRight(IntImage& map, const IntImage& best, const LevelPlan& level) {
  for (int y = 0; y < map.height; ++y) {
    // For each right pixel, the minimum {belief, cell value} of the left pixels that correspond to it, including
    // unreliable ones.
    std::vector<std::pair<int, int>> best_matches(map.width, {256, 0});
    for (int x = 0; x < map.width; ++x) {
      const int right_x = GetCorrespondingColumn(x, map(x, y), level.min_disparity);
      if (map.Contains(right_x, y))
        best_matches[right_x] = std::min(best_matches[right_x], {best(x, y), map(x, y) & kValueMask});
    }
    for (int x = 0; x < map.width; ++x) {
      const int right_x = GetCorrespondingColumn(x, map(x, y), level.min_disparity);
      if (!map.Contains(right_x, y) ||
          std::abs(best_matches[right_x].second - (map(x, y) & kValueMask)) > level.left_right_tolerance) {
        map(x, y) |= kUnreliable;
      }
    }
  }
}

void MarkSpeckles(IntImage& map, int min_area) {
  IntImage visited(map.width, map.height);
  std::vector<std::pair<int, int>> component;
  // Adds (x, y) to the component if it is connected to a neighbor with `neighbor_value`.
  const auto visit = [&](int x, int y, int neighbor_value) {
    if (!map.Contains(x, y) || visited(x, y) != 0 || !IsReliable(map(x, y))) return;
    if (std::abs(map(x, y) - neighbor_value) > kComponentTolerance) return;
    visited(x, y) = 1;
    component.emplace_back(x, y);
  };
  for (int i = 0; i < map.width * map.height; ++i) {
    component.clear();
    visit(i % map.width, i / map.width, map.values[i]);
    for (size_t next = 0; next < component.size();) {
      const auto [x, y] = component[next++];
      for (const auto& [dx, dy] : {std::pair{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) visit(x + dx, y + dy, map(x, y));
    }
    if (static_cast<int>(component.size()) >= min_area) continue;
    for (const auto& [x, y] : component) map(x, y) |= kUnreliable;
  }
}

void FillHoles(IntImage& map) {
  for (int y = 0; y < map.height; ++y) {
    for (int start = 0, end = 0; start < map.width; start = end + 1) {
      for (end = start; end < map.width && !IsReliable(map(end, y));) ++end;
      if (start == 0 && end == map.width) break;  // A row without reliable cells is unchanged.
      const int left = map(start > 0 ? start - 1 : end, y);
      const int right = end < map.width ? map(end, y) : left;
      for (int x = start; x < end; ++x) {
        map(x, y) = kUnreliable | (x - start < CountOccludedPixels(left, right) ? left : std::max(left, right));
      }
    }
  }
}

IntImage ApplyMedian(const IntImage& map, const IntImage& guide, int stride, int max_contrast) {
  IntImage result(map.width, map.height);
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) {
      std::array<int, 9> taps{};
      for (int i = 0; i < 9; ++i) {
        const int tap_x = x + (i % 3 - 1) * stride;
        const int tap_y = y + (i / 3 - 1) * stride;
        const bool is_similar = stride == 1 || std::abs(guide(tap_x, tap_y) - guide(x, y)) <= max_contrast;
        taps[i] = (is_similar ? map(tap_x, tap_y) : map(x, y)) & kValueMask;
      }
      std::ranges::sort(taps);
      result(x, y) = taps[4] | (map(x, y) & kUnreliable);
    }
  }
  return result;
}

}  // namespace stereobp::reference
