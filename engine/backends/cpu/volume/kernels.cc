// Highway includes this file once per instruction set; see engine/backends/cpu/kernels.cc.
#include "engine/backends/cpu/volume/kernels.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

#include "engine/plan/volume_arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/volume/kernels.cc"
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
#include "engine/plan/volume_arithmetic-inl.h"
#include "engine/backends/cpu/stages/vectors-inl.h"
#include "engine/backends/cpu/volume/label_vectors-inl.h"

// The stages, in dependency order.
#include "engine/backends/cpu/volume/filters-inl.h"
#include "engine/backends/cpu/stages/census-inl.h"
#include "engine/backends/cpu/volume/costs-inl.h"
#include "engine/backends/cpu/volume/messages-inl.h"
#include "engine/backends/cpu/volume/label_selection-inl.h"
#include "engine/backends/cpu/volume/schedules-inl.h"
// clang-format on

constexpr VolumeKernels kVolumeKernels = {.lane_count = kWordLanes,
                                          .apply_blur = ApplyBlur,
                                          .apply_sobel = ApplySobel,
                                          .compute_features = ComputeVolumeFeatures,
                                          .store_costs = StoreCosts,
                                          .sum_costs = SumCosts,
                                          .run_wavefront = RunWavefront,
                                          .send_messages = SendMessages,
                                          .sweep_messages = SweepMessages,
                                          .select_labels = SelectLabels};

}  // namespace
}  // namespace stereobp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stereobp::cpu {

const VolumeKernels& GetVolumeKernels(SimdTarget target) { return STEREOBP_SIMD_DISPATCH(kVolumeKernels, target); }

}  // namespace stereobp::cpu
#endif
