// Highway compiles this file once for AVX2 and once for the baseline target. The solvers are limited by memory
// bandwidth or by a pixel's label count, so wider vectors would only add compile time.
#include "engine/inference/solver.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <optional>

#include "engine/core/arena.h"
#include "engine/core/simd.h"
#include "engine/inference/subpixel.h"
#include "engine/plan/volume_arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/inference/solver.cc"
#include <hwy/foreach_target.h>
// highway.h must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stereobp::inference::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

using namespace hwy::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

// For a loop over every pixel, or every second pixel, of a row. With 1,024 labels and a wide penalty, one pixel takes
// half a millisecond.
HWY_INLINE void ReportPixelProgress(int x) {
  if (x % 32 < 2) ReportProgress();
}

#define STEREOBP_VECTOR_FUNCTION HWY_INLINE
// Each file depends on the ones before it.
// clang-format off
#include "engine/inference/trws-inl.h"
#include "engine/inference/grid_trws-inl.h"
#include "engine/inference/distribution-inl.h"
#include "engine/inference/sum_product-inl.h"
#include "engine/inference/bilateral_grid-inl.h"
#include "engine/inference/mean_field-inl.h"
// clang-format on

size_t ComputeTargetScratchBytes(const VolumePlan& plan, int thread_count) {
  if (plan.inference == Inference::kTrws) return GridGraph(plan, thread_count, nullptr).scratch_bytes();
  if (plan.inference == Inference::kSumProduct) return SumProductSolver(plan, nullptr).scratch_bytes();
  return MeanFieldSolver(plan, nullptr).scratch_bytes();
}

void SolveOnTarget(const Problem& problem, const Solution& solution, IterationLog& iteration_log,
                   const HostContext& context) {
  if (problem.plan.inference == Inference::kTrws) {
    SolveTrws(problem, solution, iteration_log, context);
  } else if (problem.plan.inference == Inference::kSumProduct) {
    SumProductSolver(problem.plan, context.scratch).Solve(problem, solution, iteration_log, context);
  } else {
    MeanFieldSolver(problem.plan, context.scratch).Solve(problem, solution, iteration_log, context);
  }
}

}  // namespace
}  // namespace stereobp::inference::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stereobp::inference {

size_t ComputeScratchBytes(const VolumePlan& plan, int /*label_pitch*/, int thread_count) {
  // The layout depends on the vector width. Only a target that this processor supports may be called.
  static const SimdTarget widest_target = SelectSimdTarget();
  return std::max(STEREOBP_SIMD_DISPATCH(ComputeTargetScratchBytes, SimdTarget::kBaseline)(plan, thread_count),
                  STEREOBP_SIMD_DISPATCH(ComputeTargetScratchBytes, widest_target)(plan, thread_count));
}

void Solve(const Problem& problem, const Solution& solution, IterationLog& iteration_log, const HostContext& context) {
  STEREOBP_SIMD_DISPATCH(SolveOnTarget, context.simd_target)(problem, solution, iteration_log, context);
}

}  // namespace stereobp::inference
#endif
