// `stereobp tune`: optimizes the parameters on the validation parts of one or more datasets, and reports the error on
// their test parts.
#include <algorithm>
#include <format>
#include <print>
#include <ranges>
#include <set>

#include "client/cli/commands/commands.h"
#include "client/cli/messages.h"
#include "client/cli/output/console.h"
#include "client/cli/stop_signal.h"
#include "client/cli/tune/tuner.h"
#include "engine/core/text.h"
#include "engine/io/file.h"
#include "proto/convert/diagnostics.h"
#include "proto/convert/params.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

// Loads at most `max_scene_count` scenes, but at least one per dataset, evenly spaced within each dataset.
std::vector<Scene> LoadSceneSample(const std::vector<SceneFiles>& files, size_t max_scene_count,
                                   const SceneOptions& options) {
  auto datasets = files | std::views::chunk_by([](const SceneFiles& a, const SceneFiles& b) {
                    return a.dataset_name == b.dataset_name;
                  });
  const size_t max_count_per_dataset = std::max<size_t>(max_scene_count / std::ranges::distance(datasets), 1);
  std::vector<Scene> scenes;
  for (const std::span<const SceneFiles> dataset : datasets) {
    const size_t count =
        files.size() <= max_scene_count ? dataset.size() : std::min(dataset.size(), max_count_per_dataset);
    for (size_t i = 0; i < count; ++i) scenes.push_back(LoadScene(dataset[i * dataset.size() / count], options));
  }
  return scenes;
}

void PrintScores(std::string_view part_name, const tune::DatasetScores& before, const tune::DatasetScores& after) {
  std::println("{} part: relative loss {:.3f}", part_name, tune::ComputeRelativeLoss(after, before));
  for (const auto& [name, score] : after) {
    std::println("  {}, {} scene{}: bad pixels {:.2f}% before, {:.2f}% after; density {:.1f}% before, {:.1f}% after.",
                 EscapeControlCharacters(name), score.scene_count, score.scene_count == 1 ? "" : "s",
                 before.at(name).bad_percent, score.bad_percent, before.at(name).density_percent,
                 score.density_percent);
  }
}

// Obtains both maps from one match: filled pixels are those with confidence 0. Reports an invalidation, unless the
// scene is already in `invalidated_scene_names`.
tune::SceneDisparities MatchDenseAndSparse(Client& client, const Scene& scene, const Params& params,
                                           std::set<std::string>& invalidated_scene_names) {
  v1::Params message = ApplySceneRange(convert::ToMessage(params), scene);
  message.set_fill_holes(true);
  v1::MatchRequest request = MakeMatchRequest(scene.views, message);
  request.mutable_outputs()->set_confidence(true);
  const v1::MatchResponse response = client.Match(std::move(request));
  const v1::Diagnostic* cause = convert::FindInvalidationCause(response);
  if (cause != nullptr && !scene.name.empty() && invalidated_scene_names.insert(scene.name).second) {
    PrintMessage(
        std::format("{} is invalidated, so all of its pixels count as errors: {}", scene.name, cause->message()));
  }
  Image dense = GetDisparity(response);
  Image sparse = dense;
  for (auto [disparity, confidence] : std::views::zip(GetFloats(sparse), response.confidence().data())) {
    if (confidence == 0) disparity = kUnknownDisparity;
  }
  return {.dense = std::move(dense), .sparse = std::move(sparse)};
}

}  // namespace

int RunTune(Client& client, const v1::Params& params, const TuneArguments& arguments) {
  const Params initial_params = convert::ResolveParams(params);
  if (initial_params.temporal)
    ThrowInvalidValue("temporal", "true", "false, because tune matches scenes independently");
  const tune::SearchSpace space(arguments.fixed_param_names);
  const SceneSplit split = CollectSceneSplit(arguments.dataset);
  if (split.validation.empty() || split.test.empty()) {
    throw InvalidArgument(
        std::format("the split has {} validation and {} test scenes, but each part needs one; pass a dataset with at "
                    "least 2 scenes, and check --split",
                    split.validation.size(), split.test.size()));
  }
  OverwriteGuard guard = arguments.overwrite_guard;
  guard.AddInputs(ListDatasetPaths(arguments.dataset, split.validation));
  guard.AddInputs(ListDatasetPaths(arguments.dataset, split.test));
  guard.CheckOutputs({{.flag = "--output", .path = arguments.output_path}});
  const SceneOptions& scene_options = arguments.dataset.scene_options;
  const std::vector<Scene> validation_scenes =
      LoadSceneSample(split.validation, (arguments.max_scene_count + 1) / 2, scene_options);
  const std::vector<Scene> test_scenes = LoadSceneSample(split.test, arguments.max_scene_count / 2, scene_options);
  std::set<std::string> invalidated_scene_names;
  const tune::MatchFunction match = [&](const Scene& scene, const Params& candidate) {
    return MatchDenseAndSparse(client, scene, candidate, invalidated_scene_names);
  };
  std::println(
      "Tuning for at most {:g} s on {} validation scenes, with {} test scenes held out. Ctrl-C stops and keeps the "
      "best parameters.",
      arguments.time_limit_s, validation_scenes.size(), test_scenes.size());
  std::fflush(stdout);

  InstallStopSignalHandlers();
  const auto start = std::chrono::steady_clock::now();
  double last_print_s = 0;
  int trial_count = 0;
  const auto on_trial = [&](std::string_view phase, bool improved, const tune::TuneResult& best) {
    if (improved) {
      v1::Params message = convert::ToMessage(best.params);
      message.set_preset(params.preset().empty() ? std::string(Presets().front().name) : params.preset());
      io::WriteFile(arguments.output_path, FormatJson(message) + "\n");
    }
    const double elapsed_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (++trial_count == 1 || elapsed_s - last_print_s > (improved ? 1 : 10)) {
      std::println(stderr, "{:5.0f} s  trial {:<5} {:<10}  best relative loss: {:.3f}", elapsed_s, trial_count, phase,
                   tune::ComputeRelativeLoss(best.scores, best.initial_scores));
      last_print_s = elapsed_s;
    }
    return GetStopSignal() == 0;
  };
  const tune::TuneResult result = tune::TuneParams(match, validation_scenes, initial_params, space,
                                                   {.time_limit = std::chrono::duration<double>(arguments.time_limit_s),
                                                    .max_trial_count = arguments.max_trial_count,
                                                    .on_trial = on_trial});

  PrintScores("Validation", result.initial_scores, result.scores);
  const tune::DatasetScores before = tune::EvaluateParams(match, test_scenes, initial_params);
  const tune::DatasetScores after = tune::EvaluateParams(match, test_scenes, result.params);
  PrintScores("Test", before, after);
  std::fflush(stdout);
  for (const auto& [name, score] : after) {
    if (score.ComputeLoss() <= before.at(name).ComputeLoss()) continue;
    PrintMessage(
        std::format("the test loss of {} rose from {:.2f} to {:.2f}; tune on more locations, or on this dataset alone",
                    name, before.at(name).ComputeLoss(), score.ComputeLoss()));
  }
  std::println("Wrote {} after {} trials.", EscapeControlCharacters(arguments.output_path.string()), trial_count);
  return 0;
}

}  // namespace stereobp::cli
