// The Backend that calls the reference stages in the order of ForEachStep.
#include "tests/support/reference/reference.h"
#include "tests/support/reference/refinement_network.h"
#include "tests/support/reference/volume.h"

namespace stereobp::reference {
namespace {

class ReferenceBackend final : public Backend {
 public:
  void Run(const FramePlan& plan, const StereoPair& pair, const RunOutputs& outputs, const RunOptions& options,
           IterationLog& iteration_log) override {
    if (plan.UsesVolume()) iteration_log.Start(plan.volume);
    ForEachStep(plan, [&](Step step) {
      RunStep(plan, step, pair, outputs, options.prior, iteration_log);
      if (options.trace != nullptr) options.trace->push_back(TakeSnapshot(step));
    });
  }

  [[nodiscard]] MemoryUse EstimateMemory(const FramePlan& /*plan*/, PixelFormat /*input_format*/) const override {
    return {};
  }
  [[nodiscard]] MemoryUse EstimateRectificationMemory(const StereoPair& /*pair*/) const override { return {}; }
  [[nodiscard]] MemoryUse GetAllocatedMemory() const override { return {}; }
  void ReleaseMemory() override {}
  [[nodiscard]] std::string GetDescription() const override { return "reference"; }
  [[nodiscard]] ThreadPool& thread_pool() override { return thread_pool_; }
  [[nodiscard]] SimdTarget simd_target() const override { return SimdTarget::kBaseline; }

 private:
  void RunStep(const FramePlan& plan, Step step, const StereoPair& pair, const RunOutputs& outputs, Prior prior,
               IterationLog& iteration_log) {
    const LevelPlan& level = plan.levels[plan.UsesVolume() ? 0 : step.level];
    std::array<IntImage, 2>& views = pyramid_[plan.UsesVolume() ? 0 : step.level];
    IntImage& map = solution_.map;
    switch (step.stage) {
      case Stage::kGrayscale:
        views = ConvertToGrayscale(pair);
        for (int view = 0; view < 2 && outputs.grayscale; ++view) {
          WriteGrayscale(views[view], (*outputs.grayscale)[view]);
        }
        break;
      case Stage::kCompensate:
        ApplyHostFilter(step.stage, plan.filters, views);
        break;
      case Stage::kBlur:
        views = {ApplyBlur(views[0], plan.filters), ApplyBlur(views[1], plan.filters)};
        break;
      case Stage::kEdges:
        // Returns early, because an edge image does not replace the guide.
        if (plan.filters.HasHostEdgeFilter()) return ApplyHostFilter(step.stage, plan.filters, views);
        views = {ApplySobel(views[0]), ApplySobel(views[1])};
        return;
      case Stage::kCosts:
        costs_ = {ComputeDataCosts(plan, views, prior)};
        messages_.clear();
        break;
      case Stage::kSumCosts:
        costs_.push_back(SumCosts(costs_.back()));
        break;
      case Stage::kInfer:
        RunInference(plan, step.level, iteration_log);
        break;
      case Stage::kDownsample:
        views = {Downsample(pyramid_[step.level - 1][0]), Downsample(pyramid_[step.level - 1][1])};
        break;
      case Stage::kFeatures:
        features_ = {ComputeFeatures(views[0], level), ComputeFeatures(views[1], level)};
        break;
      case Stage::kSeeds:
        seeds_ = FindSeeds(views, level);
        break;
      case Stage::kBands:
        bands_ = SelectBands(map, level);
        if (level.uses_seeds) AddSeedsToBands(seeds_, map, level, bands_);
        break;
      case Stage::kSolve:
        solution_ =
            SolveBanded({level, views[0], features_[0], features_[1], bands_, map, prior, plan.levels[0].width});
        break;
      case Stage::kLeftRightCheck:
        CheckLeftRight(map, solution_.best, level);
        break;
      case Stage::kSpeckles:
        MarkSpeckles(map, level.speckle_area);
        break;
      case Stage::kFill:
        FillHoles(map);
        break;
      case Stage::kMedian:
        map = ApplyMedian(map, unfiltered_views_[0], step.stride, level.median_contrast);
        break;
      case Stage::kValidate:
        ValidateSolution(unfiltered_views_, plan, solution_);
        break;
      case Stage::kNodeFeatures:
      case Stage::kUNet:
      case Stage::kPlaneFilter:
      case Stage::kScoring:
      case Stage::kSelection:
        refinement_network_.RunStage(step.stage, plan, unfiltered_views_[0], solution_);
        break;
      case Stage::kOutline:
        FillUniformSurfaces(unfiltered_views_, level, solution_);
        break;
      case Stage::kOutput:
        WriteOutputs(solution_, level, plan.fill_holes, outputs);
        break;
    }
    if (WritesGrayscale(step.stage) && step.level == 0) unfiltered_views_ = views;
  }

  void RunInference(const FramePlan& plan, int level, IterationLog& iteration_log) {
    const GridProblem problem{plan.volume.penalty, costs_[level], level == 0 ? &unfiltered_views_.front() : nullptr};
    const auto compute_energy = [&] {
      return IterationLog::Energy{static_cast<double>(ComputeEnergy(problem, SelectLabels(problem, messages_)))};
    };
    messages_ = InitializeMessages(messages_, problem.costs);
    for (int iteration = 0; iteration < plan.volume.iteration_count; ++iteration) {
      RunIteration(problem, plan.volume.schedule, iteration, messages_);
      if (level == 0 && iteration_log.FinishIteration(compute_energy)) break;
    }
    if (level == 0) solution_ = ComputeSolution(problem, messages_, plan);
  }

  [[nodiscard]] Snapshot TakeSnapshot(Step step) const {
    if (WritesNodes(step.stage)) return refinement_network_.TakeSnapshot(step.stage);
    Snapshot snapshot{step, {}};
    const auto append_values = [&](const std::vector<int>& values) {
      snapshot.values.insert(snapshot.values.end(), values.begin(), values.end());
    };
    if (step.stage == Stage::kCosts || step.stage == Stage::kSumCosts) {
      for (const LabelArray& costs : costs_.back().pixels) append_values(costs);
    } else if (step.stage == Stage::kInfer && step.level > 0) {
      for (const LabelArray& message : messages_) append_values(message);
    } else if (WritesGrayscale(step.stage)) {
      for (const IntImage& gray : pyramid_[step.level]) append_values(gray.values);
    } else if (step.stage == Stage::kSeeds) {
      append_values(seeds_.values);
    } else if (step.stage == Stage::kBands) {
      for (const std::vector<int>& band : bands_) append_values(band);
    } else if (step.stage != Stage::kFeatures && step.stage != Stage::kOutput) {
      append_values(solution_.map.values);
    }
    if (step.stage == Stage::kSolve || step == Step{Stage::kInfer, 0}) {
      append_values(solution_.best.values);
      append_values(solution_.margin.values);
    }
    if (UpdatesMargins(step.stage)) append_values(solution_.margin.values);
    return snapshot;
  }

  ThreadPool thread_pool_{1};
  std::array<std::array<IntImage, 2>, kMaxLevels> pyramid_;  // [level][view]
  std::array<Features, 2> features_;
  std::array<IntImage, 2> unfiltered_views_;  // Before any edge filter. The left one is the guide.
  std::vector<CostVolume> costs_;             // Indexed by level.
  Messages messages_;                         // Of the most recently solved level.
  IntImage seeds_;
  Bands bands_;
  Solution solution_;
  RefinementNetwork refinement_network_;
};

}  // namespace

std::unique_ptr<Backend> MakeBackend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace stereobp::reference
