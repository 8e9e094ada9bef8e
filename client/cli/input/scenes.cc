#include "client/cli/input/scenes.h"

#include <algorithm>
#include <format>
#include <map>

#include "client/cli/output/console.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

// Returns one element per distinct Dataset::directory.
std::vector<Dataset> CollectDatasets(const std::vector<std::filesystem::path>& directories) {
  std::vector<Dataset> datasets;
  for (const std::filesystem::path& directory : directories) {
    Dataset dataset = FindScenes(directory);
    for (const std::string& name : dataset.incomplete_scene_names) {
      PrintMessage(std::format("skipping scene {}: a view or the ground truth is missing", name));
    }
    const auto existing = std::ranges::find(datasets, dataset.directory, &Dataset::directory);
    if (existing == datasets.end()) {
      datasets.push_back(std::move(dataset));
    } else {
      existing->scenes.append_range(dataset.scenes);
    }
  }
  return datasets;
}

// Concatenates the scenes, and gives them and their datasets unique names.
std::vector<SceneFiles> JoinDatasets(std::vector<Dataset> datasets) {
  const auto make_unique_name = [](const std::string& name, std::map<std::string, int>& name_counts) {
    const int count = ++name_counts[name];
    return count > 1 ? std::format("{}~{}", name, count) : name;
  };
  std::map<std::string, int> scene_name_counts;
  std::map<std::string, int> dataset_name_counts;
  std::vector<SceneFiles> scenes;
  for (Dataset& dataset : datasets) {
    const std::string dataset_name = make_unique_name(dataset.directory.filename(), dataset_name_counts);
    for (SceneFiles& scene : dataset.scenes) {
      scene.name = make_unique_name(scene.name, scene_name_counts);
      scene.dataset_name = dataset_name;
      scenes.push_back(std::move(scene));
    }
  }
  return scenes;
}

}  // namespace

std::vector<SceneFiles> CollectScenes(const DatasetArguments& arguments) {
  return JoinDatasets(CollectDatasets(arguments.directories));
}

SceneSplit CollectSceneSplit(const DatasetArguments& arguments) {
  const bool has_split_file = !arguments.split_path.empty();
  const std::vector<LocationRule> rules =
      has_split_file ? ReadSplitFile(arguments.split_path) : std::vector<LocationRule>();
  std::vector<Dataset> datasets = CollectDatasets(arguments.directories);
  std::vector<SplitPart> parts;
  bool has_matching_rule = false;
  for (const Dataset& dataset : datasets) {
    std::vector<std::string> names;
    for (const SceneFiles& scene : dataset.scenes) {
      names.push_back(scene.name);
      for (const LocationRule& rule : rules) has_matching_rule |= rule.MatchesScene(scene.name);
    }
    const Split split = SplitScenes(names, rules);
    if (split.is_split_by_order) {
      PrintMessage(std::format(
          "the scene names in {} identify no locations, so they are split in half by name; --split sets the locations",
          dataset.directory.string()));
    }
    parts.append_range(split.parts);
  }
  if (has_split_file && !has_matching_rule) {
    throw InvalidArgument(std::format("--split is {}, which matches no scene name", arguments.split_path.string()));
  }
  SceneSplit split;
  for (size_t i = 0; SceneFiles& scene : JoinDatasets(std::move(datasets))) {
    (parts[i++] == SplitPart::kValidation ? split.validation : split.test).push_back(std::move(scene));
  }
  return split;
}

std::vector<std::filesystem::path> ListDatasetPaths(const DatasetArguments& arguments,
                                                    const std::vector<SceneFiles>& scenes) {
  std::vector<std::filesystem::path> paths = {arguments.split_path};
  for (const SceneFiles& scene : scenes) {
    paths.insert(paths.end(), {scene.left, scene.right, scene.ground_truth, scene.ground_truth_with_occluded,
                               scene.right_ground_truth, scene.visibility_mask, scene.calibration, scene.object_mask});
  }
  return paths;
}

v1::Params ApplySceneRange(v1::Params params, const Scene& scene) {
  if (!params.has_num_disparities()) {
    params.set_num_disparities(std::clamp(scene.num_disparities - params.min_disparity(), 1, kMaxDisparities));
  }
  return params;
}

}  // namespace stereobp::cli
