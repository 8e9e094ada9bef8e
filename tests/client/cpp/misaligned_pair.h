// A synthetic pair with a known row offset, for the tests of drift correction through the clients and the command.
#pragma once

#include "engine/io/image_files.h"
#include "stereobp/synthetic.h"

namespace stereobp::test {

// Returns 480x300 views in which the scene is `row_offset_px` lower in the right view. Requires 0 <= row_offset_px
// <= 20.
inline io::ImagePair MakeMisalignedPair(int row_offset_px) {
  constexpr int kHeight = 300;
  const SyntheticScene scene =
      RenderSyntheticScene({.width = 480, .height = kHeight + 20, .range = {0, 48}, .noise_stddev = 1});
  StereoPair pair = scene.Pair();
  pair.left.data = GetRow<uint8_t>(pair.left, row_offset_px);
  pair.left.height = pair.right.height = kHeight;
  return {.left = Image(pair.left), .right = Image(pair.right)};
}

}  // namespace stereobp::test
