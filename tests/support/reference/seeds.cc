// The seed search, and the seeds' effect on the bands; see engine/core/seeds.h.
#include "engine/core/seeds.h"

#include <algorithm>
#include <bitset>
#include <cstdlib>

#include "tests/support/reference/reference.h"

namespace stereobp::reference {
namespace {

// The 64 comparisons of the patch whose top left pixel is (left, top).
std::bitset<64> DescribePatch(const IntImage& gray, int left, int top) {
  std::bitset<64> bits;
  int index = 0;
  for (int y = top; y < top + 2 * kSeedStripHeight; ++y) {
    for (const int x : {left, left + kSeedColumnStep}) {
      bits[index++] = gray(x, y - 1) > gray(x, y + 1);
      bits[index++] = gray(x, y) > gray(x + 1, y);
    }
  }
  return bits;
}

// `distances` is indexed by label, and has the value 255 for a label outside the right view.
int SelectSeed(const std::vector<int>& distances) {
  int best = 0;
  for (int label = 0; label < std::ssize(distances); ++label) {
    if (distances[label] <= distances[best]) best = label;
  }
  if (distances[best] > kMaxSeedDistance) return kNoSeed;
  for (int label = 0; label < std::ssize(distances); ++label) {
    if (std::abs(label - best) > kSeedPeakRadius && distances[label] < distances[best] + kMinSeedMargin) return kNoSeed;
  }
  return best;
}

// Returns the highest label among the confirmed seeds around a tile that the coarser level missed, or -1.
int FindNearestMissedLabel(const IntImage& seeds, const IntImage& coarser_map, const LevelPlan& level, int tile_x,
                           int tile_y) {
  const auto get_seed = [&](int column, int row) { return seeds.Contains(column, row) ? seeds(column, row) : kNoSeed; };
  const SeedWindow window = GetSeedWindow(tile_x, tile_y);
  int nearest = -1;
  for (int row = window.top; row < window.top + SeedWindow::kHeight; ++row) {
    for (int column = window.left; column < window.left + SeedWindow::kWidth; ++column) {
      const int label = get_seed(column, row);
      if (label == kNoSeed || !IsSeedConfirmed(column, row, label, get_seed)) continue;
      const int coarse_label = UpsampleLabel(coarser_map(GetSeedCoarseX(column), GetSeedCoarseY(row)), level);
      if (label > coarse_label + kMinSeedExcess) nearest = std::max(nearest, label);
    }
  }
  return nearest;
}

}  // namespace

IntImage FindSeeds(const std::array<IntImage, 2>& views, const LevelPlan& level) {
  IntImage seeds(CeilDiv(level.width, kSeedWidth), CeilDiv(level.height, kSeedStripHeight));
  std::vector<std::bitset<64>> right_patches(level.width);
  std::vector<int> distances(level.label_count);
  for (int row = 0; row < seeds.height; ++row) {
    for (int x = 0; x < level.width; ++x) right_patches[x] = DescribePatch(views[1], x, row * kSeedStripHeight);
    for (int column = 0; column < seeds.width; ++column) {
      const std::bitset<64> patch = DescribePatch(views[0], column * kSeedWidth, row * kSeedStripHeight);
      for (int label = 0; label < level.label_count; ++label) {
        const int right_x = column * kSeedWidth - level.min_disparity - label;
        distances[label] = views[1].Contains(right_x, 0) ? (patch ^ right_patches[right_x]).count() : 255;
      }
      seeds(column, row) = SelectSeed(distances);
    }
  }
  return seeds;
}

void AddSeedsToBands(const IntImage& seeds, const IntImage& coarser_map, const LevelPlan& level, Bands& bands) {
  for (int tile = 0; tile < std::ssize(bands); ++tile) {
    const int nearest = FindNearestMissedLabel(seeds, coarser_map, level, tile % level.tile_column_count(),
                                               tile / level.tile_column_count());
    for (int label = 0; label < level.label_count && nearest >= 0; ++label) {
      if (std::abs(label - nearest) <= GetSeedLabelRadius(level.slot_count)) {
        bands[tile][label % level.slot_count] = label;
      }
    }
  }
}

}  // namespace stereobp::reference
