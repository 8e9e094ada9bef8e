#include "engine/temporal/state.h"

#include <algorithm>
#include <utility>

#include "engine/core/depth.h"
#include "engine/core/row_io.h"

namespace stereobp {
namespace {

using temporal::ChangeDetector;
using temporal::kCellSize;

constexpr int kPriorTruncation = 2 * kDisparityScale;
constexpr int kMaxSupport = 3;   // A fully supported value survives two consecutive frames that contradict it.
constexpr int kBlendWeight = 5;  // The weight of the new disparity in a blend, in units of 1/16.

// Masks replace branches so that the compiler vectorizes the loop. A true mask is -1.
int16_t MakeMask(bool condition) { return condition ? -1 : 0; }
int16_t SelectByMask(int16_t mask, int16_t if_true, int16_t if_false) { return (mask & if_true) | (~mask & if_false); }

// Merges one row of a new result into the stored values. Two disparities agree if they differ by at most `tolerance`,
// which must be 0 for integer disparities so that blending keeps them integers.
void MergeRow(size_t width, int16_t tolerance, const int16_t* __restrict new_disparities,
              const uint8_t* __restrict new_confidences, int16_t* __restrict disparities,
              uint8_t* __restrict confidences, uint8_t* __restrict supports) {
  for (size_t x = 0; x < width; ++x) {
    const int16_t old_disparity = disparities[x];
    const int16_t new_disparity = new_disparities[x];
    const int16_t difference = new_disparity - old_disparity;
    const int16_t old_confidence = confidences[x];
    const int16_t new_confidence = new_confidences[x];
    const int16_t support = supports[x];
    const int16_t agrees = MakeMask(support > 0) & MakeMask(difference <= tolerance) &
                           MakeMask(static_cast<int16_t>(-difference) <= tolerance);
    // Confirmation also requires that both values are reliable or that both are holes.
    const int16_t is_confirmed = agrees & ~(MakeMask(old_confidence == 0) ^ MakeMask(new_confidence == 0));
    const int16_t keeps_old = ~is_confirmed & MakeMask(support > 1);
    const int16_t blend = old_disparity + (static_cast<int16_t>(difference * kBlendWeight + 8) >> 4);
    disparities[x] = SelectByMask(keeps_old, old_disparity, SelectByMask(agrees, blend, new_disparity));
    confidences[x] = SelectByMask(keeps_old, old_confidence, new_confidence);
    // Adds 1 if is_confirmed, and subtracts 1 if keeps_old.
    supports[x] = std::min<int16_t>(support - is_confirmed + keeps_old, kMaxSupport);
  }
}

// Writes row y of outputs.disparity and outputs.confidence. Unless `fill_holes` is set, holes are written as unknown.
void WriteOutputRow(const int16_t* disparities, const uint8_t* confidences, bool fill_holes, int y,
                    const RunOutputs& outputs) {
  const int width = outputs.disparity.width;
  const uint8_t min_confidence = fill_holes ? 0 : 1;
  const auto get_fixed = [=](int x) {
    const int16_t disparity = disparities[x];
    return confidences[x] >= min_confidence ? disparity : kUnknownFixed16;
  };
  if (outputs.disparity.format == PixelFormat::kFixed16) {
    WriteRow(outputs.disparity.Row(y), width, get_fixed);
  } else {
    WriteRow(outputs.disparity.Row(y), width, [=](int x) { return ConvertFixedDisparity(get_fixed(x)); });
  }
  if (outputs.confidence) std::copy_n(confidences, width, GetRow(*outputs.confidence, y));
}

}  // namespace

StreamHistory::State::State(ImageSize frame_size, const Params& frame_params)
    : size(frame_size),
      params(frame_params),
      change_detectors_{ChangeDetector(size), ChangeDetector(size)},
      disparity_(size.pixel_count()),
      confidence_(size.pixel_count()),
      support_(size.pixel_count()),
      prior_weight_(size.pixel_count()),
      new_disparity_(size.pixel_count()),
      new_confidence_(size.pixel_count()) {}

size_t StreamHistory::State::ComputeBytes(ImageSize frame_size) {
  return sizeof(State) + 2 * ChangeDetector::ComputeBytes(frame_size) +
         frame_size.pixel_count() * (2 * sizeof(int16_t) + 4 * sizeof(uint8_t));
}

void StreamHistory::State::ConfigurePlan(FramePlan& plan) {
  EnablePrior(plan, kPriorTruncation, kPriorTruncation);
  plan.fill_holes = true;
}

std::array<MutableImageView, 2> StreamHistory::State::GetGrayscaleViews() {
  return {change_detectors_[0].GetInputView(), change_detectors_[1].GetInputView()};
}

double StreamHistory::State::InvalidateChangedPixels() {
  const bool has_previous_frame = std::exchange(has_previous_frame_, false);
  for (ChangeDetector& detector : change_detectors_) {
    if (has_previous_frame) {
      detector.DetectChanges(params.temporal_noise);
    } else {
      detector.ResetReference();
    }
  }

  const auto [width, height] = size;
  const int cell_column_count = CeilDiv(width, kCellSize);
  const auto temporal_weight = static_cast<uint8_t>(params.temporal_pull);
  int static_cell_count = 0;
  for (int top = 0; top < height; top += kCellSize) {
    const uint16_t* const left_changed = change_detectors_[0].GetChangedRow(top / kCellSize);
    const uint16_t* const right_changed = change_detectors_[1].GetChangedRow(top / kCellSize);
    const int16_t* const disparities = &disparity_[static_cast<size_t>(top) * width];
    uint8_t static_mask[kMaxImageSide];  // Per column: 255 if the cell is static in both views, otherwise 0.
    for (int column = 0; column < cell_column_count; ++column) {
      const int x = column * kCellSize;
      const int right_x = Clamp(x + kCellSize / 2 - disparities[x] / kDisparityScale, 0, width - 1);
      const int is_static = 1 - (left_changed[column] | right_changed[right_x / kCellSize]);
      std::fill_n(static_mask + x, kCellSize, 255 * is_static);
      static_cell_count += is_static;
    }
    for (int y = top; y < Min(top + kCellSize, height); ++y) {
      const size_t offset = static_cast<size_t>(y) * width;
      const uint8_t* const confidences = &confidence_[offset];
      uint8_t* __restrict const supports = &support_[offset];
      uint8_t* __restrict const weights = &prior_weight_[offset];
      for (int x = 0; x < width; ++x) {
        supports[x] = std::max<uint8_t>(supports[x], 1) & static_mask[x];
        weights[x] = (confidences[x] > 0 ? temporal_weight : 0) & static_mask[x];
      }
    }
  }
  return static_cast<double>(static_cell_count) / (cell_column_count * CeilDiv(height, kCellSize));
}

RunOutputs StreamHistory::State::RedirectOutputs(const RunOutputs& outputs) {
  return {.disparity = {new_disparity_.data(), size.width, size.height, 0, PixelFormat::kFixed16},
          .confidence = MutableImageView{new_confidence_.data(), size.width, size.height},
          .grayscale = outputs.grayscale};
}

void StreamHistory::State::MergeResult(const RunOutputs& outputs) {
  for (int y = 0; y < size.height; ++y) {
    const size_t offset = static_cast<size_t>(y) * size.width;
    MergeRow(size.width, params.subpixel ? kDisparityScale : 0, &new_disparity_[offset], &new_confidence_[offset],
             &disparity_[offset], &confidence_[offset], &support_[offset]);
    WriteOutputRow(&disparity_[offset], &confidence_[offset], params.fill_holes, y, outputs);
  }
  has_previous_frame_ = true;
}

}  // namespace stereobp
