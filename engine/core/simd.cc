#include "engine/core/simd.h"

#include <string>
#include <utility>

#include "engine/core/text.h"

namespace stereobp {
namespace {

// Uses the compiler's run-time library, because Highway's spends milliseconds on timer calibration when it is loaded.
SimdTarget DetectFastestTarget() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4")) {
    const bool has_vbmi = __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
                          __builtin_cpu_supports("avx512bitalg") && __builtin_cpu_supports("avx512vpopcntdq") &&
                          __builtin_cpu_supports("avx512vnni");
    return has_vbmi ? SimdTarget::kAvx512Vbmi : SimdTarget::kAvx512;
  }
  if (__builtin_cpu_supports("x86-64-v3")) return SimdTarget::kAvx2;
#endif
  return SimdTarget::kBaseline;
}

}  // namespace

std::string_view GetSimdTargetName(SimdTarget target) {
  switch (target) {
    case SimdTarget::kAvx512Vbmi:
      return "AVX-512 with VBMI";
    case SimdTarget::kAvx512:
      return "AVX-512";
    case SimdTarget::kAvx2:
      return "AVX2";
    case SimdTarget::kBaseline:
      break;
  }
#ifdef __x86_64__
  return "SSSE3";
#else
  return "NEON";
#endif
}

std::vector<SimdTarget> GetSupportedSimdTargets() {
  std::vector<SimdTarget> targets;
  for (int index = std::to_underlying(DetectFastestTarget()); index >= 0; --index) {
    targets.push_back(static_cast<SimdTarget>(index));
  }
  return targets;
}

SimdTarget SelectSimdTarget(int max_vector_bits) {
  for (const SimdTarget target : GetSupportedSimdTargets()) {
    if (GetVectorBits(target) <= max_vector_bits) return target;
  }
  ThrowInvalidValue("max_vector_bits", std::to_string(max_vector_bits), "at least 128");
}

}  // namespace stereobp
