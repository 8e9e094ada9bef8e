// Wraps OpenCV's semi-global block matcher (SGBM), the baseline for speed and accuracy comparisons.
#pragma once

#include <cstdint>
#include <memory>

#include "client/cli/eval/dataset.h"
#include "stereobp/matcher.h"

namespace stereobp::cli {

struct SgbmSettings {
  enum class Mode : uint8_t { kThreeWay, kEightPaths };

  Mode mode = Mode::kThreeWay;
  int block_size = 5;
  // OpenCV's P1 and P2, divided by the block's area.
  int small_step_penalty = 8;
  int large_step_penalty = 32;
  // Pads the views on the left by the disparity count. Without padding, SGBM leaves that many columns unmatched.
  bool pad_left = false;
};

// The settings for speed comparisons.
inline constexpr SgbmSettings kFastestSgbm = {};

// Returns the settings for accuracy comparisons: the best of a grid search on each kind of dataset.
SgbmSettings GetTunedSgbmSettings(SceneKind kind);

class Sgbm {
 public:
  // Stores 8-bit grayscale copies of the views. The search starts at disparity 0, and `num_disparities` is rounded up
  // to a multiple of 16.
  Sgbm(const StereoPair& pair, int num_disparities, const SgbmSettings& settings);
  ~Sgbm();

  // Runs only the matcher, so that it can be timed. Later calls reuse the memory that the first call allocates.
  void ComputeDisparity();

  // Returns the result of the last ComputeDisparity call as a kFloat32 image.
  [[nodiscard]] Image GetDisparity() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Makes an SGBM result dense. Each run of unknown pixels in a row gets the smaller of its two adjacent disparities,
// and then a 5x5 median filter is applied.
Image FillHoles(Image disparity);

}  // namespace stereobp::cli
