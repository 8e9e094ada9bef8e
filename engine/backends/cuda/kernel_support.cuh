// Utilities for all kernels: launching, shared memory, and the operations with which the engine's shared vector
// arithmetic is instantiated, for ints and for packed 16-bit pairs.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "engine/backends/cuda/kernels.h"
#include "engine/backends/cuda/runtime.h"
#include "engine/core/pixel_arithmetic.h"

namespace stereobp::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kFullWarpMask = ~0U;

template <class... Parameters, class... Arguments>
void LaunchKernel(const LaunchContext& context, dim3 grid, dim3 block, void (*kernel)(Parameters...),
                  const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = block;
  config.stream = context.stream;
  ThrowIfError(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

// Returns the block's single instance of T in shared memory. Kernels use it instead of `__shared__`, so that the
// emulator can detect uninitialized reads.
template <class T>
__device__ __forceinline__ T& GetSharedMemory() {
#ifdef STEREOBP_CUDA_EMULATION
  return cuda_emulation::GetStaticSharedMemory<T>();
#else
  __shared__ T memory;
  return memory;
#endif
}

// Launches a kernel that calls ForEachPixel(width, height, ...). blockIdx.z is the index of the stereo view.
template <class Kernel, class... Arguments>
void LaunchOverPixels(const LaunchContext& context, int width, int height, int view_count, Kernel kernel,
                      const Arguments&... arguments) {
  constexpr int kBlockWidth = 2 * kWarpSize;
  const int block_height = context.config.pixel_threads / kBlockWidth;
  const dim3 grid(CeilDiv(width, kBlockWidth), CeilDiv(height, block_height * context.config.rows_per_thread),
                  view_count);
  LaunchKernel(context, grid, dim3(kBlockWidth, block_height), kernel, arguments...);
}

// Calls visit(x, y) for each pixel of this thread. The lanes of a warp have consecutive x in the same row.
template <class Visitor>
__device__ __forceinline__ void ForEachPixel(int width, int height, const Visitor& visit) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x >= width) return;
#pragma unroll 1
  for (int y = blockIdx.y * blockDim.y + threadIdx.y; y < height; y += gridDim.y * blockDim.y) visit(x, y);
}

// Replicates the border of `view`.
template <class T>
__device__ __forceinline__ int ReadClamped(DeviceView<T> view, int x, int y) {
  return view.Read(Clamp(x, 0, view.width - 1), Clamp(y, 0, view.height - 1));
}

// Returns the maximum over the warp in every lane.
__device__ __forceinline__ int ReduceWarpMax(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kFullWarpMask, value);
#else
  for (int xor_mask = 1; xor_mask < kWarpSize; xor_mask *= 2) {
    value = max(value, __shfl_xor_sync(kFullWarpMask, value, xor_mask));
  }
  return value;
#endif
}

__device__ __forceinline__ int Min(int a, int b) { return min(a, b); }
__device__ __forceinline__ int Max(int a, int b) { return max(a, b); }
__device__ __forceinline__ int Add(int a, int b) { return a + b; }
__device__ __forceinline__ int Sub(int a, int b) { return a - b; }
__device__ __forceinline__ int AverageRound(int a, int b) { return (a + b + 1) >> 1; }
__device__ __forceinline__ int MulHigh(int a, int b) { return static_cast<unsigned>(a) * b >> 16; }
__device__ __forceinline__ int ShiftLeftSame(int value, int bits) { return value << bits; }

struct IntBroadcast {
  __device__ int operator()(int value) const { return value; }
};

// Two 16-bit values in one register. Arithmetic keeps each at most kMaxPackedValue, so a 32-bit addition never carries
// from the low half into the high half.
struct PackedPair {
  uint32_t bits;
};

inline constexpr int kMaxPackedValue = 0x7bff;  // The bit pattern of the largest finite half-precision float.
inline constexpr uint32_t kPackedOnes = 0x00010001;

__device__ __forceinline__ PackedPair BroadcastPair(uint32_t value) { return {value * kPackedOnes}; }
__device__ __forceinline__ PackedPair PackPair(uint32_t low, uint32_t high) { return {low + (high << 16)}; }
__device__ __forceinline__ int GetLow(PackedPair pair) { return pair.bits & 0xffff; }
__device__ __forceinline__ int GetHigh(PackedPair pair) { return pair.bits >> 16; }

// The emulator does not execute the sm_8x instructions below, so it checks their precondition here.
__device__ __forceinline__ uint32_t GetCheckedBits(PackedPair pair) {
#ifdef STEREOBP_CUDA_EMULATION
  if (GetLow(pair) > kMaxPackedValue || GetHigh(pair) > kMaxPackedValue) __trap();
#endif
  return pair.bits;
}

// A packed integer minimum is one instruction from sm_90 on, but five on sm_8x. There, the packed half-precision
// minimum is one instruction, and bit patterns up to kMaxPackedValue have the same order as floats and as integers,
// subnormals included.
__device__ __forceinline__ PackedPair Min(PackedPair a, PackedPair b) {
#if __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ < 900
  asm("min.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
  return a;
#else
  return {__vminu2(GetCheckedBits(a), GetCheckedBits(b))};
#endif
}

__device__ __forceinline__ PackedPair Max(PackedPair a, PackedPair b) {
#if __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ < 900
  asm("max.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
  return a;
#else
  return {__vmaxu2(GetCheckedBits(a), GetCheckedBits(b))};
#endif
}

__device__ __forceinline__ PackedPair Add(PackedPair a, PackedPair b) { return {a.bits + b.bits}; }
__device__ __forceinline__ PackedPair Sub(PackedPair a, PackedPair b) { return {a.bits - b.bits}; }
__device__ __forceinline__ PackedPair SaturatedAdd(PackedPair a, PackedPair b) { return Add(a, b); }
__device__ __forceinline__ PackedPair AverageRound(PackedPair a, PackedPair b) {
  return {(a.bits + b.bits + kPackedOnes) >> 1 & 0x7fff7fff};
}

#define STEREOBP_VECTOR_FUNCTION __device__ __forceinline__
#include "engine/core/vector_arithmetic-inl.h"
#include "engine/plan/volume_arithmetic-inl.h"
#undef STEREOBP_VECTOR_FUNCTION

// A view of 32-bit words that includes each row's padding, so that a partial last word can be loaded.
template <class T>
DeviceView<uint32_t> GetPaddedWordView(DeviceView<T> view) {
  view.width = view.pitch;
  return view.template ReinterpretAs<uint32_t>();
}

// Pixel (x, y) of an image at half resolution. `pairs` is the image with two pixels per word, and `width` is its width
// in pixels. Rows below the image replicate the last one.
__device__ __forceinline__ int ReadDownsampledPixel(DeviceView<uint32_t> pairs, int width, int x, int y) {
  const PackedPair top{pairs.Read(x, min(2 * y, pairs.height - 1))};
  const PackedPair bottom{pairs.Read(x, min(2 * y + 1, pairs.height - 1))};
  const auto get_right_pixel = [&](PackedPair pair) { return 2 * x + 1 < width ? GetHigh(pair) : GetLow(pair); };
  return Average2x2(GetLow(top), get_right_pixel(top), GetLow(bottom), get_right_pixel(bottom));
}

}  // namespace stereobp::cuda
