#include "client/cli/tune/tuner.h"

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <memory>
#include <vector>

#include "client/cli/tune/likelihood.h"
#include "engine/tuning/estimate.h"
#include "stereobp/synthetic.h"

namespace stereobp::cli::tune {
namespace {

using tuning::MapStatistics;

// Returns the 8-bit grayscale views that the matcher derives from the scene's views.
io::ImagePair ComputeGrayscaleViews(const Scene& scene) {
  const ImageSize size = scene.ground_truth.size();
  io::ImagePair grayscale = {.left = Image(size, PixelFormat::kMono8), .right = Image(size, PixelFormat::kMono8)};
  Image unused_disparity(size, PixelFormat::kFixed16);
  MakeCpuMatcher(1)->Match(scene.views.View(), {.num_disparities = 1},
                           {.disparity = unused_disparity.mutable_view(),
                            .greys = std::array{grayscale.left.mutable_view(), grayscale.right.mutable_view()}});
  return grayscale;
}

// Returns a small, noisy scene for detecting whether a parameter has any effect. Its disparity range is large enough to
// require coarse pyramid levels.
Scene MakeProbeScene() {
  constexpr int kDisparityCount = 80;
  const SyntheticScene scene =
      RenderSyntheticScene({.width = 200, .height = 130, .range = {0, kDisparityCount}, .noise_stddev = 8});
  return {.name = "",
          .views = {.left = Image(scene.Pair().left), .right = Image(scene.Pair().right)},
          .ground_truth = MakeFloatImage({scene.width, scene.height}, scene.disparity),
          .kind = {},
          .num_disparities = kDisparityCount};
}

// Updates the running means of the scene's dataset.
void AccumulateScore(const Scene& scene, const SceneDisparities& disparities, DatasetScores& scores) {
  Score& score = scores[scene.dataset_name];
  const double weight = 1.0 / ++score.scene_count;
  score.bad_percent =
      std::lerp(score.bad_percent,
                ComputeBadPercent(disparities.dense, scene.ground_truth, scene.GetStandardThreshold()), weight);
  score.density_percent =
      std::lerp(score.density_percent, ComputeDensityPercent(disparities.sparse, scene.ground_truth), weight);
}

class Tuner {
 public:
  Tuner(const MatchFunction& match, std::span<const Scene> scenes, const Params& initial_params,
        const SearchSpace& space, const TuneOptions& options)
      : match_(match), scenes_(scenes), space_(space), options_(options) {
    best_.params = initial_params;
    for (const Scene& scene : scenes) grayscale_views_.push_back(ComputeGrayscaleViews(scene));
  }

  TuneResult RunAllPhases() {
    constexpr int kSubplexRunCount = 6;
    RunTrial("start", best_.params);
    LearnWeights();
    for (const std::string_view name : space_.ListCategoricalParams()) SearchCategoricalParam(name);
    LearnWeights();
    const std::vector<SearchSpace::Axis> axes = FindEffectiveAxes();
    // The simplex contracts around the first local minimum, so the search restarts with a decreasing initial step.
    for (int run = 0; run < kSubplexRunCount && !axes.empty() && !ShouldStop(); ++run) {
      RunSubplex(axes, 0.7 * std::pow(0.6, run));
    }
    return best_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Trial {
    double loss = 0;
    std::vector<Image> disparities;  // The dense map of each scene.
  };

  [[nodiscard]] bool ShouldStop() const {
    return stop_requested_ || trial_count_ >= options_.max_trial_count ||
           Clock::now() - start_time_ > options_.time_limit;
  }

  // Evaluates `params`, and makes them the best parameters if their loss is the lowest so far.
  Trial RunTrial(std::string_view phase, const Params& params) {
    Trial trial;
    DatasetScores scores;
    for (const Scene& scene : scenes_) {
      SceneDisparities disparities = match_(scene, params);
      AccumulateScore(scene, disparities, scores);
      trial.disparities.push_back(std::move(disparities.dense));
    }
    const bool is_first = trial_count_++ == 0;
    if (is_first) best_.initial_scores = scores;
    trial.loss = ComputeRelativeLoss(scores, best_.initial_scores);
    const bool improved = is_first || trial.loss < best_trial_.loss;
    if (improved) {
      best_.params = params;
      best_.scores = std::move(scores);
      best_trial_ = trial;
    }
    stop_requested_ |= !options_.on_trial(phase, improved, best_);
    return trial;
  }

  // Takes maximum-likelihood steps with a decaying learning rate.
  void LearnWeights() {
    constexpr int kMaxStepCount = 5;
    Params params = best_.params;
    std::vector<Image> disparities = best_trial_.disparities;
    for (int step = 0; step < kMaxStepCount && !ShouldStop() && tuning::CanMeasureResiduals(params); ++step) {
      MapStatistics ground_truth_statistics;
      MapStatistics inferred_statistics;
      for (size_t i = 0; i < scenes_.size(); ++i) {
        // Both statistics must cover the same pixels.
        const std::span<const float> ground_truth = GetFloats(scenes_[i].ground_truth);
        const std::span<float> inferred = GetFloats(disparities[i]);
        for (size_t pixel = 0; pixel < ground_truth.size(); ++pixel) {
          if (std::isnan(ground_truth[pixel])) inferred[pixel] = kUnknownDisparity;
        }
        const StereoPair grayscale = grayscale_views_[i].View();
        AccumulateStatistics(grayscale, scenes_[i].ground_truth.view(), params, ground_truth_statistics);
        AccumulateStatistics(grayscale, disparities[i].view(), params, inferred_statistics);
      }
      const double learning_rate = 0.8 / (1 + step / 2.0);
      const Params updated = space_.RestoreFixedParams(
          ApplyLikelihoodStep(params, ground_truth_statistics, inferred_statistics, learning_rate), params);
      if (updated == params) return;
      params = updated;
      disparities = RunTrial("likelihood", params).disparities;
    }
  }

  void SearchCategoricalParam(std::string_view name) {
    for (Params candidate : SearchSpace::ListAlternatives(best_.params, name)) {
      if (ShouldStop()) return;
      // A different energy term has different units, so its weights are re-estimated from the best maps so far.
      if (SelectsEnergyTerm(name) && tuning::CanMeasureResiduals(candidate)) {
        MapStatistics statistics;
        for (size_t i = 0; i < scenes_.size(); ++i) {
          AccumulateStatistics(grayscale_views_[i].View(), best_trial_.disparities[i].view(), candidate, statistics);
        }
        candidate =
            space_.RestoreFixedParams(EstimateWeights(statistics, candidate, scenes_[0].num_disparities), candidate);
      }
      RunTrial("choices", candidate);
    }
  }

  // Most numeric parameters belong to methods that are not selected. Returns only the axes along which a step changes
  // the probe scene's disparity.
  std::vector<SearchSpace::Axis> FindEffectiveAxes() {
    std::vector<SearchSpace::Axis> axes = space_.ListAxes();
    const Scene scene = MakeProbeScene();
    // The maps are compared as bytes, because they contain NaN.
    const auto compute_disparity_bytes = [&](Params params) {
      params.min_disparity = 0;
      params.num_disparities.reset();
      return match_(scene, params).sparse.ReleaseStorage();
    };
    const std::string baseline = compute_disparity_bytes(best_.params);
    std::erase_if(axes, [&](const SearchSpace::Axis& axis) {
      return ShouldStop() || std::ranges::none_of(std::array{1.5, -1.5}, [&](double step) {
               Params perturbed = best_.params;
               axis.SetPosition(axis.GetPosition(best_.params) + step, perturbed);
               return IsValid(perturbed) && compute_disparity_bytes(perturbed) != baseline;
             });
    });
    return axes;
  }

  // Runs NLopt's Subplex optimizer from the best parameters. RunTrial records any improvement.
  void RunSubplex(const std::vector<SearchSpace::Axis>& axes, double initial_step) {
    constexpr double kInvalidParamsLoss = 1e4;  // Above any relative loss.
    const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> optimizer(nlopt_create(NLOPT_LN_SBPLX, axes.size()),
                                                                      nlopt_destroy);
    std::vector<double> positions;
    for (int i = 0; const SearchSpace::Axis& axis : axes) {
      positions.push_back(axis.GetPosition(best_.params));
      nlopt_set_lower_bound(optimizer.get(), i, axis.min_position);
      nlopt_set_upper_bound(optimizer.get(), i++, axis.max_position);
    }
    std::exception_ptr exception;
    auto compute_loss = [&, params = best_.params](const double* point) mutable {
      for (size_t i = 0; i < axes.size(); ++i) axes[i].SetPosition(point[i], params);
      double loss = kInvalidParamsLoss;
      try {
        if (IsValid(params)) loss = RunTrial("search", params).loss;
      } catch (...) {
        exception = std::current_exception();  // An exception must not unwind through NLopt's C frames.
      }
      if (exception || ShouldStop()) nlopt_force_stop(optimizer.get());
      return loss;
    };
    nlopt_set_min_objective(
        optimizer.get(),
        [](unsigned /*dimension*/, const double* point, double* /*gradient*/, void* context) {
          return (*static_cast<decltype(compute_loss)*>(context))(point);
        },
        &compute_loss);
    nlopt_set_initial_step1(optimizer.get(), initial_step);
    nlopt_set_xtol_abs1(optimizer.get(), initial_step / 8);
    nlopt_set_maxeval(optimizer.get(), 12 * static_cast<int>(axes.size()));
    double min_loss = 0;
    nlopt_optimize(optimizer.get(), positions.data(), &min_loss);
    if (exception) std::rethrow_exception(exception);
  }

  const MatchFunction& match_;
  const std::span<const Scene> scenes_;
  const SearchSpace& space_;
  const TuneOptions& options_;
  const Clock::time_point start_time_ = Clock::now();
  std::vector<io::ImagePair> grayscale_views_;  // One per scene.
  TuneResult best_;
  Trial best_trial_;
  int trial_count_ = 0;
  bool stop_requested_ = false;
};

}  // namespace

DatasetScores EvaluateParams(const MatchFunction& match, std::span<const Scene> scenes, const Params& params) {
  DatasetScores scores;
  for (const Scene& scene : scenes) AccumulateScore(scene, match(scene, params), scores);
  return scores;
}

double ComputeRelativeLoss(const DatasetScores& scores, const DatasetScores& baseline) {
  constexpr double kLossOffset = 0.05;  // Bounds the ratio if the baseline has no errors.
  double sum = 0;
  for (const auto& [name, score] : scores) {
    sum += (score.ComputeLoss() + kLossOffset) / (baseline.at(name).ComputeLoss() + kLossOffset);
  }
  return sum / static_cast<double>(scores.size());
}

TuneResult TuneParams(const MatchFunction& match, std::span<const Scene> scenes, const Params& initial_params,
                      const SearchSpace& space, const TuneOptions& options) {
  return Tuner(match, scenes, initial_params, space, options).RunAllPhases();
}

}  // namespace stereobp::cli::tune
