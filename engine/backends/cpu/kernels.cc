// Highway includes this file once per instruction set. The -inl.h files therefore have no include guards, and are
// included inside the instruction set's namespace.
#include "engine/backends/cpu/kernels.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "engine/backends/cpu/convolution.h"
#include "engine/core/resampling.h"
#include "engine/core/row_io.h"
#include "engine/networks/refinement/candidate_selection.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/kernels.cc"
#include <hwy/foreach_target.h>
// These must follow foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stereobp::cpu::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

using namespace hwy::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

// clang-format off
#define STEREOBP_VECTOR_FUNCTION HWY_INLINE
#include "engine/core/vector_arithmetic-inl.h"
#include "engine/backends/cpu/stages/vectors-inl.h"

// The stages, in execution order.
#include "engine/backends/cpu/stages/grayscale-inl.h"
#include "engine/backends/cpu/stages/rectify-inl.h"
#include "engine/backends/cpu/stages/census-inl.h"
#include "engine/backends/cpu/stages/features-inl.h"
#include "engine/backends/cpu/stages/convolution-inl.h"
#include "engine/backends/cpu/stages/descriptor-inl.h"
#include "engine/backends/cpu/stages/seeds-inl.h"
#include "engine/backends/cpu/stages/bands-inl.h"
#include "engine/backends/cpu/stages/cost-inl.h"
#include "engine/backends/cpu/stages/sweep-inl.h"
#include "engine/backends/cpu/stages/prior-inl.h"
#include "engine/backends/cpu/stages/label_selection-inl.h"
#include "engine/backends/cpu/stages/solve-inl.h"
#include "engine/backends/cpu/stages/left_right_check-inl.h"
#include "engine/backends/cpu/stages/speckles-inl.h"
#include "engine/backends/cpu/stages/fill-inl.h"
#include "engine/backends/cpu/stages/median-inl.h"
#include "engine/backends/cpu/stages/validate-inl.h"
#include "engine/backends/cpu/stages/node_features-inl.h"
#include "engine/backends/cpu/stages/tensors-inl.h"
#include "engine/backends/cpu/stages/plane_filter-inl.h"
#include "engine/backends/cpu/stages/selection-inl.h"
#include "engine/backends/cpu/stages/outline-inl.h"
#include "engine/backends/cpu/stages/output-inl.h"
// clang-format on

constexpr Kernels kKernels = {.convert_to_gray = ConvertToGray,
                              .split_raw_channels = SplitRawChannels,
                              .rectify = Rectify,
                              .downsample = Downsample,
                              .compute_features = ComputeFeatures,
                              .compute_seed_descriptors = ComputeSeedDescriptors,
                              .match_seeds = MatchSeeds,
                              .select_bands = SelectBands,
                              .solve = SolveBlock,
                              .check_left_right = CheckLeftRight,
                              .find_components = FindComponents,
                              .merge_components = MergeWithRowAbove,
                              .mark_speckles = MarkSpeckles,
                              .fill_holes = FillHoles,
                              .apply_median = ApplyMedian,
                              .sum_evidence_blocks = SumEvidenceBlocks,
                              .test_evidence_windows = TestEvidenceWindows,
                              .apply_evidence = ApplyEvidence,
                              .summarize_nodes = SummarizeNodes,
                              .compare_nodes = CompareNodes,
                              .filter_node_rows = FilterNodeRows,
                              .filter_node_columns = FilterNodeColumns,
                              .compute_tensor = ComputeTensorTile,
                              .select_candidates = SelectCandidates,
                              .match_uniform_runs = MatchUniformRuns,
                              .fill_uniform_runs = FillUniformRuns,
                              .write_outputs = WriteOutputs};

}  // namespace
}  // namespace stereobp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stereobp::cpu {

const Kernels& GetKernels(SimdTarget target) { return STEREOBP_SIMD_DISPATCH(kKernels, target); }

}  // namespace stereobp::cpu
#endif
