// Run-time selection among the variants of a function or table that Highway compiled, one per instruction set.
//
// This is the project's only SIMD dispatch. A matcher selects a SimdTarget once and passes it to every stage, so
// `max_vector_bits` applies to all of them. See core/depth.cc for the smallest example.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

namespace stereobp {

// In ascending order: a processor that supports a target supports those before it.
enum class SimdTarget : uint8_t {
  kBaseline,  // SSSE3 on x86-64, NEON on Arm.
  kAvx2,
  kAvx512,
  kAvx512Vbmi,  // With VBMI, VBMI2, BITALG, VPOPCNTDQ and VNNI.
};

constexpr int GetVectorBits(SimdTarget target) {
  return target == SimdTarget::kBaseline ? 128 : target == SimdTarget::kAvx2 ? 256 : 512;
}

// Such as "AVX2".
std::string_view GetSimdTargetName(SimdTarget target);

// The targets that this processor supports, fastest first.
std::vector<SimdTarget> GetSupportedSimdTargets();

// The fastest supported target with at most `max_vector_bits`. Throws InvalidArgument if that is below 128.
SimdTarget SelectSimdTarget(int max_vector_bits = 512);

// Returns the variant for `target`, or the next lower one if that was not compiled and is therefore null.
template <class T>
T& SelectSimdVariant(SimdTarget target, T* baseline, std::type_identity_t<T>* avx2, std::type_identity_t<T>* avx512,
                     std::type_identity_t<T>* avx512_vbmi) {
  if (target >= SimdTarget::kAvx512Vbmi && avx512_vbmi != nullptr) return *avx512_vbmi;
  if (target >= SimdTarget::kAvx512 && avx512 != nullptr) return *avx512;
  return target >= SimdTarget::kAvx2 && avx2 != nullptr ? *avx2 : *baseline;
}

}  // namespace stereobp

// The variant of the function or table `name` for a SimdTarget. Use it under HWY_ONCE, in the namespace that encloses
// HWY_NAMESPACE.
#define STEREOBP_SIMD_DISPATCH(name, target)                                                                      \
  ::stereobp::SelectSimdVariant(target, &HWY_STATIC_DISPATCH(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name), \
                                HWY_CHOOSE_AVX3_DL(name))
