// Maps the output flags to request fields, and writes the response's outputs to files. An empty path disables an
// output.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/output/overwrite_guard.h"
#include "stereobp/matcher.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::cli {

// The output files of one frame.
struct OutputFiles {
  std::vector<std::filesystem::path> disparity = {};
  std::filesystem::path visualization = {};
  std::filesystem::path confidence = {};
  std::vector<std::filesystem::path> depth = {};  // PFM in meters, or 16-bit PNG in millimeters.
  std::filesystem::path point_cloud = {};
  std::filesystem::path rectified_left = {};
  std::filesystem::path geometry = {};
  std::filesystem::path poses = {};
  std::filesystem::path normals = {};
  std::filesystem::path drift = {};
  // CorrectedCalibrationFile writes this one, because it needs the input calibration.
  std::filesystem::path corrected_calibration = {};

  [[nodiscard]] bool RequiresMetricScale() const { return !depth.empty() || !point_cloud.empty(); }

  // Returns the paths for OverwriteGuard. Throws InvalidArgument if one has the wrong extension. `visualization_flag`
  // is the only flag that differs between subcommands.
  [[nodiscard]] std::vector<OutputPath> ListPaths(std::string_view visualization_flag = "--picture") const;

  // Enables the outputs in `request` that WriteResponse needs.
  void SelectOutputs(v1::MatchRequest& request) const;

  // `color_range` is used only for the visualization. Throws if the response's status is an error.
  void WriteResponse(const v1::MatchResponse& response, DisparityRange color_range) const;
};

// The output directories of a stream. Each receives one file per frame.
struct OutputDirectories {
  std::filesystem::path disparity;
  std::string disparity_format = "pfm";
  std::filesystem::path visualization;
  std::filesystem::path confidence;
  std::filesystem::path depth;
  std::string depth_format = "pfm";
  std::filesystem::path point_cloud;
  std::filesystem::path rectified_left;
  std::filesystem::path geometry;
  std::filesystem::path poses;
  std::filesystem::path normals;
  std::filesystem::path drift;

  // Creates the directories. Throws InvalidArgument if one contains a file of `sequence_files`, whose sequence the
  // outputs would then become part of.
  void CreateDirectories(const std::vector<std::filesystem::path>& sequence_files) const;

  [[nodiscard]] OutputFiles GetFrameFiles(const std::string& frame_name) const;
};

}  // namespace stereobp::cli
