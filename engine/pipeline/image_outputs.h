// The table of a frame's output images. Validation, the size estimate, allocation, cropping and the conversion to and
// from messages all iterate over it.
//
// To add an output image:
//   1. In stereo.proto, add a bool to Outputs and an Image to MatchResponse, with the same name.
//   2. In stereobp/pipeline.h, add a member of that name to OutputSelection and to PipelineResult.
//   3. Add a row to kImageOutputs.
//   4. In pipeline.cc, write the image's pixels in the stage that computes them.
//   5. Add a test.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "stereobp/pipeline.h"

namespace stereobp::pipeline {

enum class CalibrationRequirement : uint8_t {
  kNone,
  kAnyUnit,
  kMetric,  // Calibration::length_unit_unknown must be false.
};

struct ImageOutput {
  std::string_view name;  // Of the fields in v1::Outputs and v1::MatchResponse.
  bool OutputSelection::* selected;
  std::optional<Image> PipelineResult::* image;
  PixelFormat (*get_format)(const OutputSelection& selection, bool input_has_color);
  CalibrationRequirement calibration = CalibrationRequirement::kNone;
  // Returns whether a stage needs the image even if it is not selected. Null: never.
  bool (*is_intermediate)(const OutputSelection& selection) = nullptr;

  [[nodiscard]] bool IsComputed(const OutputSelection& selection) const {
    return selection.*selected || (is_intermediate != nullptr && is_intermediate(selection));
  }
};

template <PixelFormat kFormat>
constexpr PixelFormat GetConstantFormat(const OutputSelection& /*selection*/, bool /*input_has_color*/) {
  return kFormat;
}

constexpr bool SelectsPointCloud(const OutputSelection& selection) { return selection.point_cloud; }

inline constexpr std::array kImageOutputs = {
    ImageOutput{.name = "disparity",
                .selected = &OutputSelection::disparity,
                .image = &PipelineResult::disparity,
                .get_format = [](const OutputSelection& selection, bool) { return selection.disparity_format; },
                .is_intermediate = [](const OutputSelection&) { return true; }},
    ImageOutput{.name = "confidence",
                .selected = &OutputSelection::confidence,
                .image = &PipelineResult::confidence,
                .get_format = GetConstantFormat<PixelFormat::kMono8>},
    ImageOutput{.name = "depth_m",
                .selected = &OutputSelection::depth_m,
                .image = &PipelineResult::depth_m,
                .get_format = GetConstantFormat<PixelFormat::kFloat32>,
                .calibration = CalibrationRequirement::kMetric,
                .is_intermediate = SelectsPointCloud},
    ImageOutput{.name = "depth_mm",
                .selected = &OutputSelection::depth_mm,
                .image = &PipelineResult::depth_mm,
                .get_format = GetConstantFormat<PixelFormat::kMono16>,
                .calibration = CalibrationRequirement::kMetric},
    ImageOutput{.name = "rectified_left",
                .selected = &OutputSelection::rectified_left,
                .image = &PipelineResult::rectified_left,
                .get_format = [](const OutputSelection&,
                                 bool has_color) { return has_color ? PixelFormat::kRgb8 : PixelFormat::kMono8; },
                .is_intermediate = SelectsPointCloud},
    ImageOutput{.name = "normals",
                .selected = &OutputSelection::normals,
                .image = &PipelineResult::normals,
                .get_format = GetConstantFormat<PixelFormat::kFloat32x3>,
                .calibration = CalibrationRequirement::kAnyUnit},
};

}  // namespace stereobp::pipeline
