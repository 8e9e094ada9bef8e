#include "client/cli/output/output_files.h"

#include <algorithm>
#include <format>
#include <set>

#include "client/cli/files/disparity_files.h"
#include "client/cli/files/extension.h"
#include "client/cli/files/visualization.h"
#include "client/cli/messages.h"
#include "engine/io/codec.h"
#include "engine/io/file.h"
#include "stereobp/client.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

namespace fs = std::filesystem;

std::string FormatPlyHeader(const v1::PointCloud& cloud) {
  return std::format(
      "ply\nformat binary_little_endian 1.0\ncomment metres; x right, y down, z forward\nelement vertex {}\n"
      "property float x\nproperty float y\nproperty float z\n"
      "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
      cloud.count());
}

std::string FormatPosesJson(const v1::MatchResponse& response) {
  std::string elements;
  for (const v1::FoundObject& object : response.objects()) {
    elements += (elements.empty() ? "" : ", ") + FormatJson(object);
  }
  return "[" + elements + "]\n";
}

std::string FormatDriftJson(const v1::MatchResponse& response) {
  return response.has_drift() ? FormatJson(response.drift(), DefaultValues::kInclude) + "\n" : "null\n";
}

}  // namespace

std::vector<OutputPath> OutputFiles::ListPaths(std::string_view visualization_flag) const {
  std::vector<OutputPath> paths;
  const auto add_path = [&](std::string_view flag, const fs::path& path,
                            std::initializer_list<std::string_view> extensions) {
    if (path.empty()) return;
    CheckExtension(flag, path, extensions);
    paths.push_back({.flag = flag, .path = path});
  };
  for (const fs::path& path : disparity) add_path("--output", path, {".pfm", ".png"});
  for (const fs::path& path : depth) add_path("--depth", path, {".pfm", ".png"});
  add_path(visualization_flag, visualization, {".png"});
  add_path("--confidence", confidence, {".png"});
  add_path("--rectified-left", rectified_left, {".png"});
  add_path("--cloud", point_cloud, {".ply"});
  add_path("--geometry", geometry, {".json"});
  add_path("--poses", poses, {".json"});
  add_path("--normals", normals, {".pfm"});
  add_path("--drift", drift, {".json"});
  add_path("--corrected-calibration", corrected_calibration, {".json"});
  return paths;
}

void OutputFiles::SelectOutputs(v1::MatchRequest& request) const {
  v1::Outputs& outputs = *request.mutable_outputs();
  outputs.set_confidence(!confidence.empty());
  outputs.set_depth_m(std::ranges::contains(depth, ".pfm", io::GetLowercaseExtension));
  outputs.set_depth_mm(std::ranges::contains(depth, ".png", io::GetLowercaseExtension));
  outputs.set_point_cloud(!point_cloud.empty());
  outputs.set_normals(!normals.empty());
  outputs.set_rectified_left(!rectified_left.empty());
}

void OutputFiles::WriteResponse(const v1::MatchResponse& response, DisparityRange color_range) const {
  CheckStatus(response);
  if (!confidence.empty()) io::WriteFile(confidence, io::EncodePng(View(response.confidence())));
  if (!visualization.empty()) {
    io::WriteFile(visualization, io::EncodePng(VisualizeDisparity(GetDisparity(response), color_range).view()));
  }
  for (const fs::path& path : disparity) WriteDisparity(path, View(response.disparity()));
  for (const fs::path& path : depth) {
    io::WriteFile(path, io::GetLowercaseExtension(path) == ".pfm" ? io::EncodePfm(View(response.depth_m()))
                                                                  : io::EncodePng(View(response.depth_mm())));
  }
  if (!point_cloud.empty()) {
    io::WriteFile(point_cloud, FormatPlyHeader(response.point_cloud()), response.point_cloud().data());
  }
  if (!rectified_left.empty()) io::WriteFile(rectified_left, io::EncodePng(View(response.rectified_left())));
  if (!geometry.empty()) io::WriteFile(geometry, FormatJson(response.geometry()) + "\n");
  if (!normals.empty()) io::WriteFile(normals, io::EncodePfm(View(response.normals())));
  if (!poses.empty()) io::WriteFile(poses, FormatPosesJson(response));
  if (!drift.empty()) io::WriteFile(drift, FormatDriftJson(response));
}

void OutputDirectories::CreateDirectories(const std::vector<fs::path>& sequence_files) const {
  std::set<fs::path> sequence_directories;
  for (const fs::path& file : sequence_files) sequence_directories.insert(file.parent_path() / ".");
  OverwriteGuard guard;
  guard.AddInputs({std::from_range, sequence_directories});
  for (const fs::path& directory :
       {disparity, visualization, confidence, depth, point_cloud, rectified_left, geometry, poses, normals, drift}) {
    if (directory.empty()) continue;
    if (guard.IsInput(directory)) {
      throw InvalidArgument(
          std::format("the output directory {} contains input files; use a different directory", directory.string()));
    }
    fs::create_directories(directory);
  }
}

OutputFiles OutputDirectories::GetFrameFiles(const std::string& frame_name) const {
  OutputFiles files;
  if (!disparity.empty()) files.disparity = {disparity / (frame_name + "." + disparity_format)};
  if (!visualization.empty()) files.visualization = visualization / (frame_name + ".png");
  if (!confidence.empty()) files.confidence = confidence / (frame_name + ".png");
  if (!depth.empty()) files.depth = {depth / (frame_name + "." + depth_format)};
  if (!point_cloud.empty()) files.point_cloud = point_cloud / (frame_name + ".ply");
  if (!rectified_left.empty()) files.rectified_left = rectified_left / (frame_name + ".png");
  if (!geometry.empty()) files.geometry = geometry / (frame_name + ".json");
  if (!poses.empty()) files.poses = poses / (frame_name + ".json");
  if (!normals.empty()) files.normals = normals / (frame_name + ".pfm");
  if (!drift.empty()) files.drift = drift / (frame_name + ".json");
  return files;
}

}  // namespace stereobp::cli
