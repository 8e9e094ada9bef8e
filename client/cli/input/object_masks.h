// Reads the vehicle segmentation masks of --objects and converts them to request messages.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "stereobp/image.h"
#include "stereobp/objects.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::cli {

// The value of --objects that selects ObjectMask::detect.
inline constexpr char kDetectObjectsKeyword[] = "auto";

// How a mask's pixel values encode classes and instances. v1::ObjectMask documents the fields.
struct LabelEncoding {
  std::vector<uint32_t> classes;
  uint32_t class_divisor = 0;
};

// Returns a single-channel label image. In a color or palette file, black is 0 and each other color gets its own label.
Image ReadObjectMask(const std::filesystem::path& path);

v1::ObjectMask MakeObjectMaskMessage(const Image& mask, const LabelEncoding& encoding);

// The result refers to both arguments.
ObjectMask ViewObjectMask(const Image& mask, const LabelEncoding& encoding);

// Returns whether `mask` has nonzero labels but no vehicle label, which often means that `encoding` is wrong.
bool HasOnlyNonVehicleLabels(const Image& mask, const LabelEncoding& encoding);

inline constexpr char kNoVehicleWarning[] =
    "the mask contains no vehicle label, so it has no effect; check --object-classes and --class-divisor";

// Throws InvalidArgument, naming `flag`, if `params` disables plane fitting, which vehicle fitting is part of.
void CheckPlaneFittingEnabled(const v1::Params& params, std::string_view flag);

}  // namespace stereobp::cli
