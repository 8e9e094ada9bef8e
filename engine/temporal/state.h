// Temporal filtering (Params::temporal): reduces flicker by reusing the previous frame's result in static regions.
//
// Each pixel stores a disparity, a confidence and a support count, which rises with every frame that confirms the
// disparity. If neither the pixel nor its corresponding pixel in the right view has changed, the stored value is used
// twice. Before matching, it is a prior on the matching cost. After matching, a new result that agrees with it is
// blended into it. One that disagrees decrements the support count or, if that count is at most 1, replaces the value.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/plan/backend.h"
#include "engine/temporal/change_detector.h"
#include "stereobp/history.h"

namespace stereobp {

// For each frame, call the methods from GetGrayscaleViews to MergeResult in the order declared. If a frame fails
// between InvalidateChangedPixels and MergeResult, the next frame starts without history.
struct StreamHistory::State {
  State(ImageSize frame_size, const Params& frame_params);

  // The memory that a heap-allocated State uses.
  static size_t ComputeBytes(ImageSize frame_size);

  // Enables the prior and hole filling in `plan`. MergeResult restores the holes unless params.fill_holes is set.
  static void ConfigurePlan(FramePlan& plan);

  // The kMono8 buffers to which the caller must write the frame's rectified left and right views.
  std::array<MutableImageView, 2> GetGrayscaleViews();

  // Discards the stored values wherever the views have changed. Returns the fraction of the image that keeps them.
  double InvalidateChangedPixels();

  // The prior for the matching run.
  [[nodiscard]] Prior GetPrior() const { return {disparity_.data(), prior_weight_.data()}; }

  // The outputs for the matching run: `outputs` with the disparity and confidence replaced by internal buffers.
  RunOutputs RedirectOutputs(const RunOutputs& outputs);

  // Merges the run's result into the stored values, and writes them to outputs.disparity and outputs.confidence.
  void MergeResult(const RunOutputs& outputs);

  const ImageSize size;
  const Params params;

 private:
  std::array<temporal::ChangeDetector, 2> change_detectors_;  // Left and right view.
  bool has_previous_frame_ = false;
  // Per-pixel arrays with packed rows. Disparities are kFixed16 values with holes filled; a hole has confidence 0.
  std::vector<int16_t> disparity_;
  std::vector<uint8_t> confidence_;
  std::vector<uint8_t> support_;  // 0: the pixel has no valid stored value.
  std::vector<uint8_t> prior_weight_;
  std::vector<int16_t> new_disparity_;
  std::vector<uint8_t> new_confidence_;
};

}  // namespace stereobp
