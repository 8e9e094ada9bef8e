#include "engine/networks/refinement/snapshot.h"

namespace stereobp::refinement {

Snapshot TakeSnapshot(Stage stage, BasicImageView<int32_t> tensor, BasicImageView<int32_t> means,
                      BasicImageView<int32_t> planes) {
  Snapshot snapshot{{stage, 0}, {}};
  const auto append_fields = [&](BasicImageView<int32_t> words, int field_bits) {
    for (int top = 0; top < words.height; top += means.height) {
      for (int shift = 0; shift < 32; shift += field_bits) {
        for (int y = top; y < top + means.height; ++y) {
          for (int x = 0; x < words.width; ++x)
            snapshot.values.push_back(words.Row(y)[x] >> shift & ((1 << field_bits) - 1));
        }
      }
    }
  };
  append_fields(tensor, 8);
  if (stage == Stage::kNodeFeatures) append_fields(means, 16);
  if (stage == Stage::kPlaneFilter) append_fields(planes, 16);
  return snapshot;
}

}  // namespace stereobp::refinement
