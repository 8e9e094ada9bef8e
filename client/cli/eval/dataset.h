// Finds and loads the scenes of stereo datasets with ground truth: KITTI, Middlebury, and a generic layout with one
// directory per scene. docs/evaluation.md lists the file names of each layout.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/eval/metrics.h"
#include "engine/io/image_files.h"

namespace stereobp::cli {

struct SceneFiles {
  std::string name;
  std::filesystem::path left;
  std::filesystem::path right;
  std::filesystem::path ground_truth;
  // The remaining paths are empty if the scene has no such file.
  std::filesystem::path ground_truth_with_occluded = {};
  std::filesystem::path right_ground_truth = {};
  std::filesystem::path visibility_mask = {};  // 255 where the pixel is visible in both views.
  std::filesystem::path calibration = {};
  std::filesystem::path object_mask = {};  // A segmentation of the vehicles.
  std::string dataset_name = {};           // Set by the caller, to distinguish several datasets.
};

struct Dataset {
  std::filesystem::path directory;  // Absolute. For a single scene, the directory that contains the scene's.
  std::vector<SceneFiles> scenes;   // Sorted by name; never empty.
  std::vector<std::string> incomplete_scene_names;  // Skipped because a view or the ground truth is missing.
};

// `directory` is a dataset or a single scene. Throws InvalidArgument, listing the layouts, if it contains no scene.
Dataset FindScenes(const std::filesystem::path& directory);

struct SceneOptions {
  std::optional<double> ground_truth_scale = {};  // The `scale` of ReadGroundTruth.
  bool include_occluded = false;                  // Keep the ground truth of pixels occluded in the right view.
};

enum class SceneKind : uint8_t {
  kKitti,  // Any scene whose ground truth is a 16-bit PNG.
  kEth3d,  // Any other scene with grayscale views.
  kMiddlebury,
};

struct Scene {
  std::string name;
  io::ImagePair views;
  Image ground_truth;  // kFloat32, with NaN for pixels that are not evaluated. At least one pixel is known.
  SceneKind kind = SceneKind::kMiddlebury;
  // The calibration's `ndisp`. Without one, it covers the ground truth, and is at least 128 for KITTI. In both cases it
  // is rounded up to a multiple of 16.
  int num_disparities = 0;
  std::string dataset_name = {};

  // Returns the threshold of the dataset's standard metric: D1 for KITTI, otherwise bad-1.
  [[nodiscard]] ErrorThreshold GetStandardThreshold() const {
    return kind == SceneKind::kKitti ? kKittiD1 : ErrorThreshold{1};
  }

  // Throws InvalidArgument unless `image`, which was read from `path`, has the size of the views.
  void CheckImageSize(const std::filesystem::path& path, const Image& image) const;
};

Scene LoadScene(const SceneFiles& files, const SceneOptions& options = {});

}  // namespace stereobp::cli
