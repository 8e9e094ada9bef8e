// Dataset handling that `eval` and `tune` have in common.
#pragma once

#include <filesystem>
#include <vector>

#include "client/cli/eval/dataset.h"
#include "client/cli/eval/split.h"
#include "stereobp/v1/params.pb.h"

namespace stereobp::cli {

struct DatasetArguments {
  std::vector<std::filesystem::path> directories;
  SceneOptions scene_options;
  std::filesystem::path split_path;  // Optional; see ReadSplitFile.
};

// Returns the scenes of all directories, grouped by dataset, and prints a warning for each incomplete one. Scenes in
// the same parent directory form one dataset. A duplicate scene or dataset name gets the suffix ~2, ~3 and so on, which
// keeps table rows and output files distinct.
std::vector<SceneFiles> CollectScenes(const DatasetArguments& arguments);

struct SceneSplit {
  std::vector<SceneFiles> validation;
  std::vector<SceneFiles> test;
};

// Returns the scenes of CollectScenes, with each dataset split by location. Throws InvalidArgument if the split file
// matches no scene.
SceneSplit CollectSceneSplit(const DatasetArguments& arguments);

// Returns the files of `scenes` and the split file, for OverwriteGuard. The path of an absent file is empty.
std::vector<std::filesystem::path> ListDatasetPaths(const DatasetArguments& arguments,
                                                    const std::vector<SceneFiles>& scenes);

// Sets num_disparities from `scene`, unless `params` already has a value.
v1::Params ApplySceneRange(v1::Params params, const Scene& scene);

}  // namespace stereobp::cli
