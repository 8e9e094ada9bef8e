// The device-side CUDA API for host compilation: thread indices, barriers, warp collectives, atomics and shared memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

// NOLINTBEGIN(readability-identifier-naming, google-explicit-constructor)
#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ [[gnu::always_inline]] inline
#define __launch_bounds__(...)

struct alignas(8) int2 {
  int x, y;
};
struct alignas(8) uint2 {
  unsigned x, y;
};
struct uint3 {
  unsigned x, y, z;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
struct dim3 {
  constexpr dim3(unsigned size_x = 1, unsigned size_y = 1, unsigned size_z = 1) : x(size_x), y(size_y), z(size_z) {}
  unsigned x, y, z;
};

inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
inline constexpr int warpSize = 32;
// NOLINTEND(readability-identifier-naming, google-explicit-constructor)

namespace cuda_emulation {

// Returns 10 * major + minor version. Replaces __CUDA_ARCH__.
int GetComputeCapability();

// Returns the block's dynamic shared memory.
void* GetDynamicSharedMemory();

// Aborts the kernel unless the `bytes` bytes at `offset` are within `extent` bytes of `base`, aligned to `alignment`
// and accessible to this device. Also records the access in the traffic counters. DeviceView calls it for each access.
void CheckAccess(const void* base, size_t extent, ptrdiff_t offset, size_t bytes, size_t alignment);

namespace internal {

enum class Collective : uint8_t { kSync, kShuffle, kBallot, kMin, kMax, kAdd, kOr };

// Waits for all lanes in `mask`, and returns this lane's result of `operation`.
uint64_t RunCollective(Collective operation, unsigned mask, uint64_t value, int source_lane = 0);
void WaitAtBarrier(const char* file, int line);
// Schedules the other ready lanes of the warp before this one.
void YieldToOtherLanes();
void* GetStaticSharedMemory(const void* key, size_t bytes);
// Returns the first lane of the segment of `width` lanes that contains this lane.
int GetSegmentStart(int width);

inline int GetLaneIndex() {
  return static_cast<int>((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32);
}

// Returns `value` of `lane` if low <= lane < high, and otherwise that of the calling lane.
template <class T>
auto ShuffleValue(unsigned mask, T value, int lane, int low, int high) {
  auto promoted = +value;  // The toolkit has no overloads for types narrower than int.
  uint64_t bits = 0;
  std::memcpy(&bits, &promoted, sizeof promoted);
  bits = RunCollective(Collective::kShuffle, mask, bits, lane >= low && lane < high ? lane : GetLaneIndex());
  std::memcpy(&promoted, &bits, sizeof promoted);
  return promoted;
}

template <class T>
concept Word = std::is_same_v<T, int> || std::is_same_v<T, unsigned>;

template <Word T>
T ReduceWarp(Collective operation, unsigned mask, T value) {
  return static_cast<T>(RunCollective(operation, mask, static_cast<int64_t>(value)));
}

// Yields before the update, so that a value that the thread read before the atomic can be stale, as on a GPU.
template <class T, class Update>
T UpdateAtomically(T* address, const Update& update) {
  static_assert(sizeof(T) >= 4, "CUDA atomics require sizeof(T) >= 4");
  YieldToOtherLanes();
  const T old = *address;
  *address = update(old);
  return old;
}

}  // namespace internal

// Returns the block's single T in shared memory. Replaces `__shared__ T`, which could not be poisoned per block.
template <class T>
T& GetStaticSharedMemory() {
  static_assert(std::is_trivial_v<T> && sizeof(T) <= 48 * 1024);
  static char key;
  return *static_cast<T*>(internal::GetStaticSharedMemory(&key, sizeof(T)));
}

}  // namespace cuda_emulation

// NOLINTBEGIN(readability-identifier-naming)
void __trap();

inline void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  cuda_emulation::internal::WaitAtBarrier(file, line);
}
inline void __syncwarp(unsigned mask = ~0U) {
  cuda_emulation::internal::RunCollective(cuda_emulation::internal::Collective::kSync, mask, 0);
}

template <class T>
auto __shfl_sync(unsigned mask, T value, int lane, int width = warpSize) {
  const int start = cuda_emulation::internal::GetSegmentStart(width);
  return cuda_emulation::internal::ShuffleValue(mask, value, start + (lane & (width - 1)), start, start + width);
}
template <class T>
auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  namespace internal = cuda_emulation::internal;
  const int start = internal::GetSegmentStart(width);
  return internal::ShuffleValue(mask, value, internal::GetLaneIndex() - static_cast<int>(delta % 32), start,
                                start + width);
}
template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  namespace internal = cuda_emulation::internal;
  const int start = internal::GetSegmentStart(width);
  return internal::ShuffleValue(mask, value, internal::GetLaneIndex() + static_cast<int>(delta % 32), start,
                                start + width);
}
// A lane may read from an earlier segment, but not from a later one.
template <class T>
auto __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = warpSize) {
  namespace internal = cuda_emulation::internal;
  return internal::ShuffleValue(mask, value, internal::GetLaneIndex() ^ (lane_mask & 31), 0,
                                internal::GetSegmentStart(width) + width);
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return cuda_emulation::internal::RunCollective(cuda_emulation::internal::Collective::kBallot, mask, predicate != 0);
}
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) == mask; }

template <class T>
T __reduce_min_sync(unsigned mask, T value) {
  return cuda_emulation::internal::ReduceWarp(cuda_emulation::internal::Collective::kMin, mask, value);
}
template <class T>
T __reduce_max_sync(unsigned mask, T value) {
  return cuda_emulation::internal::ReduceWarp(cuda_emulation::internal::Collective::kMax, mask, value);
}
template <class T>
T __reduce_add_sync(unsigned mask, T value) {
  return cuda_emulation::internal::ReduceWarp(cuda_emulation::internal::Collective::kAdd, mask, value);
}
inline unsigned __reduce_or_sync(unsigned mask, unsigned value) {
  return cuda_emulation::internal::ReduceWarp(cuda_emulation::internal::Collective::kOr, mask, value);
}

template <class T>
T atomicExch(T* address, std::type_identity_t<T> value) {
  return cuda_emulation::internal::UpdateAtomically(address, [=](T /*old*/) { return value; });
}
template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return cuda_emulation::internal::UpdateAtomically(address, [=](T old) { return old + value; });
}
template <class T>
T atomicOr(T* address, std::type_identity_t<T> value) {
  return cuda_emulation::internal::UpdateAtomically(address, [=](T old) { return old | value; });
}
template <class T>
T atomicMin(T* address, std::type_identity_t<T> value) {
  return cuda_emulation::internal::UpdateAtomically(address, [=](T old) { return value < old ? value : old; });
}
template <class T>
T atomicMax(T* address, std::type_identity_t<T> value) {
  return cuda_emulation::internal::UpdateAtomically(address, [=](T old) { return value > old ? value : old; });
}
template <class T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return cuda_emulation::internal::UpdateAtomically(address, [=](T old) { return old == expected ? value : old; });
}

template <class T>
T __ldg(const T* address) {
  return *address;
}
// NOLINTEND(readability-identifier-naming)
