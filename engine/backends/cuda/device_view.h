// The image type for device memory. Kernels access global memory only through it, so that the CUDA emulator can check
// every access.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

namespace stereobp::cuda {

// A non-owning view of rows in device memory. A "stacked" view holds the rows of the left view of a stereo pair,
// followed by those of the right view.
template <class T>
struct DeviceView {
  T* data = nullptr;
  int width = 0;
  int height = 0;
  unsigned pitch = 0;  // The distance between rows in elements. pitch * height is below 2^32.

  __device__ __forceinline__ T& At(int x, int y) const {
#ifdef STEREOBP_CUDA_EMULATION
    const size_t row_bytes = y >= 0 && y < height ? width * sizeof(T) : 0;
    cuda_emulation::CheckAccess(data + y * pitch, row_bytes, x * sizeof(T), sizeof(T), sizeof(T));
#endif
    return data[y * pitch + x];
  }

  // Loads through the read-only cache, so the running kernel must not write the element.
  __device__ __forceinline__ T Read(int x, int y) const { return __ldg(&At(x, y)); }

  // The left (0) or right (1) view of a stacked view.
  [[nodiscard]] constexpr DeviceView SelectView(int view) const {
    return {data + view * (height / 2) * pitch, width, height / 2, pitch};
  }

  // The same bytes as elements of another type.
  template <class Other>
  [[nodiscard]] DeviceView<Other> ReinterpretAs() const {
    return {reinterpret_cast<Other*>(data), static_cast<int>(width * sizeof(T) / sizeof(Other)), height,
            static_cast<unsigned>(pitch * sizeof(T) / sizeof(Other))};
  }

  // Including the padding of each row.
  [[nodiscard]] constexpr size_t size_bytes() const { return sizeof(T) * pitch * height; }
};

}  // namespace stereobp::cuda
