// Host code that partitions a block of device memory into DeviceViews, and copies them.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/backends/cuda/device_view.h"
#include "engine/backends/cuda/runtime.h"
#include "engine/core/arena.h"
#include "engine/core/scalar_arithmetic.h"
#include "stereobp/image.h"

namespace stereobp::cuda {

// An allocator with the alignment of cudaMalloc. With a null `block` it only sums the sizes.
inline BumpAllocator MakeViewAllocator(std::byte* block) { return BumpAllocator(block, /*alignment=*/256); }

// The pitch is a multiple of `pitch_multiple` pixels. With the default, a row of any type starts on a 32-byte memory
// sector and is padded to a multiple of the warp size.
template <class T>
DeviceView<T> AllocateView(BumpAllocator& allocator, int width, int height, int elements_per_pixel = 1,
                           int pitch_multiple = 32) {
  const unsigned pitch = CeilDiv(width, pitch_multiple) * pitch_multiple * elements_per_pixel;
  return {allocator.Allocate<T>(size_t{pitch} * height), width * elements_per_pixel, height, pitch};
}

// Synchronizes `stream`, and returns the rows of `view` including their padding.
template <class T>
std::vector<T> DownloadView(cudaStream_t stream, DeviceView<T> view) {
  std::vector<T> values(view.size_bytes() / sizeof(T));
  ThrowIfError(cudaMemcpyAsync(values.data(), view.data, view.size_bytes(), cudaMemcpyDeviceToHost, stream),
               "download a buffer");
  ThrowIfError(cudaStreamSynchronize(stream), "run a step");
  return values;
}

// As CopyPixels, for two images in device memory.
inline void EnqueueDeviceCopy(cudaStream_t stream, const ImageView& source, const MutableImageView& destination) {
  ThrowIfError(cudaMemcpy2DAsync(destination.data, destination.Stride(), source.data, source.Stride(),
                                 source.RowBytes(), source.height, cudaMemcpyDeviceToDevice, stream),
               "copy an image");
}

}  // namespace stereobp::cuda
