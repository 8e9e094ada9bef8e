#include "engine/matcher/backend_matcher.h"

#include <algorithm>
#include <utility>

#include "engine/core/depth.h"
#include "engine/core/validate.h"
#include "engine/plan/auto_range.h"
#include "engine/planes/normals.h"
#include "engine/planes/plane_stage.h"
#include "engine/temporal/state.h"
#include "engine/tuning/self_tuner.h"
#include "stereobp/errors.h"

namespace stereobp {
namespace {

FramePlan PlanSolve(const StereoPair& pair, const Params& params, DisparityRange range) {
  FramePlan plan = PlanFrame(pair.Size().width, pair.Size().height, params, range);
  if (params.temporal) StreamHistory::State::ConfigurePlan(plan);
  return plan;
}

MemoryUse GetMaxMemory(MemoryUse a, MemoryUse b) {
  return {std::max(a.host_bytes, b.host_bytes), std::max(a.device_bytes, b.device_bytes)};
}

}  // namespace

BackendMatcher::BackendMatcher(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}
BackendMatcher::~BackendMatcher() = default;

template <class Function>
auto BackendMatcher::RunOnHost(std::optional<int> max_threads, const Function& function) {
  ThreadPool& pool = backend_->thread_pool();
  ParallelRegion region(pool, max_threads.value_or(pool.thread_count()));
  return function(
      HostContext{.region = region, .thread_count = pool.thread_count(), .simd_target = backend_->simd_target()});
}

MatchSummary BackendMatcher::Match(const StereoPair& pair, const Params& params, const MatchOutputs& outputs,
                                   const MatchOptions& options) {
  ValidateMatch(pair, params, outputs);
  StreamHistory::State* const temporal = GetTemporalState(pair, params, options.history);
  MatchSummary summary{.range = ResolveRange(pair, params, options)};
  if (params.self_tuning_iterations > 0) summary.tuned = TuneParams(pair, params, summary.range, options);

  const FramePlan plan = PlanSolve(pair, summary.tuned.value_or(params), summary.range);
  const RunOutputs run_outputs{outputs.disparity, outputs.confidence, outputs.greys};
  if (temporal == nullptr) {
    Solve(plan, pair, params, run_outputs, {options.max_threads});
  } else {
    RunProbe(PlanGrayscaleRun(pair.Size().width, pair.Size().height), pair, options, temporal->GetGrayscaleViews());
    summary.history_kept = temporal->InvalidateChangedPixels();
    Solve(plan, pair, params, temporal->RedirectOutputs(run_outputs), {options.max_threads, temporal->GetPrior()});
    temporal->MergeResult(run_outputs);
  }

  if (HasDepthLimits(params)) {
    RunOnHost(options.max_threads, [&](const HostContext& context) { ApplyDepthLimits(params, outputs, context); });
  }
  if (outputs.normals) planes::WriteNormals(plane_stage_->superpixels(), outputs);
  ComputeDepth(outputs, options);
  if (params.report_iterations) summary.iterations = iteration_log_.reports();
  if (pair.objects != nullptr) summary.objects = plane_stage_->GetFoundObjects();
  return summary;
}

void BackendMatcher::ComputeDepth(const MatchOutputs& outputs, const MatchOptions& options) {
  ValidateDepthOutputs(outputs);
  if (!outputs.depth_m && !outputs.depth_mm) return;
  RunOnHost(options.max_threads, [&](const HostContext& context) { WriteDepth(outputs, context); });
}

StreamHistory::State* BackendMatcher::GetTemporalState(const StereoPair& pair, const Params& params,
                                                       StreamHistory* history) {
  if (history == nullptr && params.temporal) {
    throw InvalidArgument(
        "params.temporal is true, but this frame is not part of a stream. Send it on a stream to a single "
        "server, as `stereobp stream` does, or set MatchOptions::history");
  }
  if (history == nullptr) return nullptr;
  std::unique_ptr<StreamHistory::State>& state = history->state_;
  if (state && (state->size != pair.Size() || state->params != params)) state.reset();
  if (!state && params.temporal) state = std::make_unique<StreamHistory::State>(pair.Size(), params);
  return state.get();
}

void BackendMatcher::RunProbe(const FramePlan& plan, const StereoPair& pair, const MatchOptions& options,
                              const std::optional<std::array<MutableImageView, 2>>& grayscale) {
  const LevelPlan& level = plan.levels[plan.output_level];
  probe_disparities_.resize(static_cast<size_t>(level.width) * level.height);
  const RunOutputs outputs{
      .disparity = {probe_disparities_.data(), level.width, level.height, 0, PixelFormat::kFixed16},
      .grayscale = grayscale};
  backend_->Run(plan, pair, outputs, {options.max_threads}, iteration_log_);
}

DisparityRange BackendMatcher::ResolveRange(const StereoPair& pair, const Params& params, const MatchOptions& options) {
  const DisparityRange range = GetRequestedRange(pair, params);
  if (!NeedsRangeProbe(params)) return range;
  RunProbe(PlanRangeProbe(pair.Size().width, pair.Size().height, params.min_disparity), pair, options, {});
  return EstimateRange(range, probe_disparities_);
}

Params BackendMatcher::TuneParams(const StereoPair& pair, const Params& params, DisparityRange range,
                                  const MatchOptions& options) {
  if (!self_tuner_) self_tuner_ = std::make_unique<tuning::SelfTuner>();
  const auto solve = [&](const Params& trial_params, const RunOutputs& outputs) {
    FramePlan plan = PlanFrame(pair.Size().width, pair.Size().height, trial_params, range);
    plan.validation = {};
    backend_->Run(plan, pair, outputs, {options.max_threads}, iteration_log_);
  };
  // A stream's later frames continue from the previous frame's values, and need only one iteration to track a change.
  std::optional<StreamHistory::Tuning> no_history;
  std::optional<StreamHistory::Tuning>& previous = options.history != nullptr ? options.history->tuning_ : no_history;
  const bool is_continuation = previous && previous->requested == params && previous->size == pair.Size();
  const Params tuned = self_tuner_->TuneParams(is_continuation ? previous->tuned : params, pair.Size(), range.count,
                                               is_continuation ? 1 : params.self_tuning_iterations, solve);
  previous = {pair.Size(), params, tuned};
  return tuned;
}

void BackendMatcher::Solve(const FramePlan& plan, const StereoPair& pair, const Params& params, RunOutputs outputs,
                           const RunOptions& options) {
  if (params.plane_iterations == 0) return backend_->Run(plan, pair, outputs, options, iteration_log_);

  if (!plane_stage_) plane_stage_ = std::make_unique<planes::PlaneStage>();
  FramePlan first_plan = plan;
  first_plan.fill_holes = true;
  first_plan.validation = {};
  const RunOutputs plane_inputs = plane_stage_->Prepare(pair.Size(), params);
  backend_->Run(first_plan, pair, plane_inputs, options, iteration_log_);
  if (outputs.grayscale) {
    for (const int view : {0, 1}) CopyPixels((*plane_inputs.grayscale)[view], (*outputs.grayscale)[view]);
    outputs.grayscale.reset();
  }

  const Prior prior = RunOnHost(options.max_threads, [&](const HostContext& context) {
    return plane_stage_->Fit(pair, params, {plan.levels[0].min_disparity, plan.levels[0].label_count}, context);
  });

  FramePlan second_plan = plan;
  planes::PlaneStage::AddPriorToPlan(second_plan);
  backend_->Run(second_plan, pair, outputs,
                {.max_threads = options.max_threads, .prior = prior, .reuse_features = true}, iteration_log_);
}

MemoryUse BackendMatcher::MemoryNeeded(const StereoPair& pair, const Params& params) const {
  ValidateFrameShape(pair, params);
  MemoryUse memory = EstimateSolverMemory(pair, params);
  if (pair.rectification) {
    const MemoryUse rectification = backend_->EstimateRectificationMemory(pair);
    memory.host_bytes += rectification.host_bytes;
    memory.device_bytes += rectification.device_bytes;
  }
  if (params.plane_iterations > 0) memory.host_bytes += planes::PlaneStage::EstimateMemoryBytes(pair, params);
  if (params.self_tuning_iterations > 0) memory.host_bytes += tuning::SelfTuner::EstimateMemoryBytes(pair.Size());
  return memory;
}

// The maximum over all of the frame's runs. An estimated range counts as the widest that the probe can return.
MemoryUse BackendMatcher::EstimateSolverMemory(const StereoPair& pair, const Params& params) const {
  const auto [width, height] = pair.Size();
  DisparityRange range = GetRequestedRange(pair, params);
  // Match rejects a frame whose estimated range exceeds the cost volume's limit.
  if (NeedsRangeProbe(params)) range.count = std::clamp(GetMaxVolumeLabels(width, height), 1, range.count);
  FramePlan plan = PlanSolve(pair, params, range);
  if (params.plane_iterations > 0) planes::PlaneStage::AddPriorToPlan(plan);
  const PixelFormat format = pair.left.format;
  MemoryUse memory = backend_->EstimateMemory(plan, format);
  if (params.temporal) memory = GetMaxMemory(memory, backend_->EstimateMemory(PlanGrayscaleRun(width, height), format));
  if (NeedsRangeProbe(params)) {
    memory =
        GetMaxMemory(memory, backend_->EstimateMemory(PlanRangeProbe(width, height, params.min_disparity), format));
    memory.host_bytes += pair.Size().pixel_count() * sizeof(int16_t);
  }
  return memory;
}

MemoryUse BackendMatcher::MemoryHeld() const {
  MemoryUse memory = backend_->GetAllocatedMemory();
  if (plane_stage_) memory.host_bytes += plane_stage_->allocated_bytes();
  if (self_tuner_) memory.host_bytes += self_tuner_->allocated_bytes();
  return memory;
}

void BackendMatcher::ReleaseMemory() {
  backend_->ReleaseMemory();
  probe_disparities_ = std::vector<int16_t>();
  plane_stage_.reset();
  self_tuner_.reset();
}

}  // namespace stereobp
