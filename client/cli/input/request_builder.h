// Combines the input and calibration flags of `match` and `stream` with each frame's pixels into a request.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "client/cli/files/pairing.h"
#include "client/cli/input/calibration_arguments.h"
#include "client/cli/input/object_masks.h"
#include "engine/io/image_files.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::cli {

struct InputArguments {
  std::vector<std::filesystem::path> views;  // LEFT and RIGHT, or a single input that contains both views.
  PairingOptions pairing;
  v1::Layout layout = v1::LAYOUT_SEPARATE;
  std::string bayer_pattern;  // RGGB, BGGR, GBRG, GRBG, or empty.
  uint32_t bit_depth = 0;
  std::vector<uint32_t> region;  // x, y, width and height, or empty.
  std::filesystem::path ignore_mask;
  std::filesystem::path object_mask;
  bool detect_objects = false;  // Excludes object_mask.
  LabelEncoding label_encoding;
  uint32_t downscale = 0;
  v1::Checks checks = v1::CHECKS_UNSPECIFIED;
  bool correct_drift = true;
  bool auto_rectify = false;
  CalibrationArguments calibration;

  [[nodiscard]] bool HasObjects() const { return detect_objects || !object_mask.empty(); }

  // Returns all input paths, which no output may overwrite.
  [[nodiscard]] std::vector<std::filesystem::path> ListPaths() const;

  // Returns the size of one view, given the size of an image of views[0].
  [[nodiscard]] ImageSize GetViewSize(ImageSize image_size) const;
};

// Its exceptions report flags that do not fit the input, so they would recur for every frame.
class RequestBuilder {
 public:
  // Keeps references to `params` and `arguments`. `requires_metric_scale` is set if an output is in meters.
  RequestBuilder(const v1::Params& params, const InputArguments& arguments, bool requires_metric_scale);

  // The first call loads the calibration, which may depend on the image size, and prints its summary.
  v1::MatchRequest BuildRequest(io::ImagePair pair);

  // Empty until BuildRequest has loaded it.
  [[nodiscard]] const v1::Calibration& calibration() const { return common_fields_.calibration(); }

 private:
  void LoadCalibration(const Image& left_image);

  const v1::Params& params_;
  const InputArguments& arguments_;
  const bool requires_metric_scale_;
  v1::MatchRequest common_fields_;  // Merged into every request.
};

}  // namespace stereobp::cli
