// Searches for the parameters that minimize the disparity error on scenes with ground truth.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "client/cli/eval/dataset.h"
#include "client/cli/tune/search_space.h"

namespace stereobp::cli::tune {

// Two kFloat32 disparity maps from one match.
struct SceneDisparities {
  Image dense;   // With fill_holes.
  Image sparse;  // The same, with the filled pixels unknown.
};

// Must use the scene's disparity range unless `params` sets num_disparities.
using MatchFunction = std::function<SceneDisparities(const Scene& scene, const Params& params)>;

// Metrics averaged over the scenes of one dataset.
struct Score {
  int scene_count = 0;
  double bad_percent = 0;      // Of the dense map, with each scene's standard threshold.
  double density_percent = 0;  // Of the sparse map.

  // Rejecting more pixels can lower the error of the filled map, so each unknown pixel adds 1/20 of a bad pixel.
  [[nodiscard]] double ComputeLoss() const { return bad_percent + (100 - density_percent) / 20; }
};

using DatasetScores = std::map<std::string, Score>;  // By Scene::dataset_name.

DatasetScores EvaluateParams(const MatchFunction& match, std::span<const Scene> scenes, const Params& params);

// Returns the mean over the datasets of the loss divided by its `baseline` loss, so that every dataset has the same
// weight regardless of its scene count and difficulty. Both arguments must have the same datasets.
double ComputeRelativeLoss(const DatasetScores& scores, const DatasetScores& baseline);

struct TuneResult {
  Params params;
  DatasetScores initial_scores;
  DatasetScores scores;  // Those of `params`.
};

// A trial evaluates one parameter set on all scenes.
struct TuneOptions {
  std::chrono::duration<double> time_limit{240};
  int max_trial_count = 100000;
  // Called after each trial; the first trial evaluates the initial parameters. Tuning stops if it returns false.
  std::function<bool(std::string_view phase, bool improved, const TuneResult& best)> on_trial;
};

// Learns the weights by maximum likelihood, tries the alternatives of each categorical parameter, and then optimizes
// the numeric parameters with the derivative-free Subplex method. Returns the trial with the lowest loss relative to
// `initial_params`, which is the first trial if no other improved on it.
TuneResult TuneParams(const MatchFunction& match, std::span<const Scene> scenes, const Params& initial_params,
                      const SearchSpace& space, const TuneOptions& options);

}  // namespace stereobp::cli::tune
