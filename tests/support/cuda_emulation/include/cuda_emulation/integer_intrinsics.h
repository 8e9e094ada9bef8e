// CUDA integer intrinsics for host compilation: bit counts, byte permutations, and packed 2x16-bit and 4x8-bit
// arithmetic.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

namespace cuda_emulation::internal {

// Applies `operation` to each field of type Field, as ints, and keeps the low bits of each result.
template <class Field, class Operation>
constexpr unsigned TransformFields(unsigned a, unsigned b, Operation operation) {
  constexpr unsigned kBits = 8 * sizeof(Field);
  unsigned result = 0;
  for (unsigned shift = 0; shift < 32; shift += kBits) {
    const int field = operation(static_cast<Field>(a >> shift), static_cast<Field>(b >> shift));
    result |= (static_cast<unsigned>(field) & ((1U << kBits) - 1)) << shift;
  }
  return result;
}

constexpr uint64_t JoinWords(unsigned low, unsigned high) { return uint64_t{high} << 32 | low; }

}  // namespace cuda_emulation::internal

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
constexpr int min(int a, int b) { return std::min(a, b); }
constexpr int max(int a, int b) { return std::max(a, b); }
constexpr unsigned min(unsigned a, unsigned b) { return std::min(a, b); }
constexpr unsigned max(unsigned a, unsigned b) { return std::max(a, b); }

constexpr int __popc(unsigned x) { return std::popcount(x); }
constexpr int __popcll(unsigned long long x) { return std::popcount(x); }
constexpr int __clz(int x) { return std::countl_zero(static_cast<unsigned>(x)); }
constexpr int __ffs(int x) { return __builtin_ffs(x); }
constexpr unsigned __sad(int a, int b, unsigned sum) { return sum + std::max(a, b) - std::min(a, b); }

// The low three bits of each nibble of `selector` select one of the eight input bytes.
constexpr unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  for (unsigned byte = 0; byte < 4; ++byte) {
    const unsigned source = selector >> 4 * byte & 7;
    result |= (cuda_emulation::internal::JoinWords(low, high) >> 8 * source & 0xff) << 8 * byte;
  }
  return result;
}
constexpr unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return cuda_emulation::internal::JoinWords(low, high) << shift % 32 >> 32;
}
constexpr unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return cuda_emulation::internal::JoinWords(low, high) >> shift % 32;
}

#define CUDA_EMULATION_PACKED(name, Field, result)                                                      \
  constexpr unsigned name(unsigned x, unsigned y) {                                                     \
    return cuda_emulation::internal::TransformFields<Field>(x, y, [](int a, int b) { return result; }); \
  }
CUDA_EMULATION_PACKED(__vadd2, uint16_t, a + b)
CUDA_EMULATION_PACKED(__vsub2, uint16_t, a - b)
CUDA_EMULATION_PACKED(__vaddus2, uint16_t, min(a + b, 0xffff))
CUDA_EMULATION_PACKED(__vsubus2, uint16_t, max(a - b, 0))
CUDA_EMULATION_PACKED(__vminu2, uint16_t, min(a, b))
CUDA_EMULATION_PACKED(__vmaxu2, uint16_t, max(a, b))
CUDA_EMULATION_PACKED(__vmins2, int16_t, min(a, b))
CUDA_EMULATION_PACKED(__vmaxs2, int16_t, max(a, b))
CUDA_EMULATION_PACKED(__vabsdiffu2, uint16_t, max(a - b, b - a))
CUDA_EMULATION_PACKED(__vaddus4, uint8_t, min(a + b, 0xff))
CUDA_EMULATION_PACKED(__vsubus4, uint8_t, max(a - b, 0))
CUDA_EMULATION_PACKED(__vminu4, uint8_t, min(a, b))
CUDA_EMULATION_PACKED(__vmaxu4, uint8_t, max(a, b))
CUDA_EMULATION_PACKED(__vavgu4, uint8_t, (a + b + 1) / 2)
CUDA_EMULATION_PACKED(__vabsdiffu4, uint8_t, max(a - b, b - a))
CUDA_EMULATION_PACKED(__vcmpltu4, uint8_t, a < b ? 0xff : 0)
#undef CUDA_EMULATION_PACKED

// The sum wraps; it does not saturate.
constexpr unsigned __viaddmin_u16x2(unsigned a, unsigned b, unsigned c) { return __vminu2(__vadd2(a, b), c); }
constexpr unsigned __vimin3_u16x2(unsigned a, unsigned b, unsigned c) { return __vminu2(__vminu2(a, b), c); }

constexpr unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  for (unsigned shift = 0; shift < 32; shift += 8) sum += (a >> shift & 0xff) * (b >> shift & 0xff);
  return sum;
}
constexpr int __dp4a(int a, int b, int sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += static_cast<int8_t>(a >> shift) * static_cast<int8_t>(b >> shift);
  return sum;
}
constexpr unsigned __vsadu4(unsigned a, unsigned b) { return __dp4a(__vabsdiffu4(a, b), 0x01010101U, 0U); }
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
