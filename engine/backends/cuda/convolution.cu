// One layer of either network; see networks/network.h. A thread block owns a tile of pixels and one group of outputs,
// whose weights it holds in shared memory. A thread owns a pixel.
#include "engine/backends/cuda/kernel_support.cuh"

namespace stereobp::cuda {
namespace {

using networks::kOutputGroupSize;

constexpr int kConvolutionTileHeight = 8;
constexpr int kConvolutionThreads = kWarpSize * kConvolutionTileHeight;

struct alignas(16) GroupWeights {
  int words[networks::kMaxTermCount][kOutputGroupSize];
};

template <bool kWritesSigns>
__global__ void __launch_bounds__(kConvolutionThreads, 1) Convolve(const Convolution args) {
  const networks::Layer layer = args.layer;
  const int first_output = blockIdx.z * kOutputGroupSize;
  auto& weights = GetSharedMemory<GroupWeights>();
  for (int term = threadIdx.x; term < layer.GetTermCount(); term += kWarpSize) {
    static_assert(kConvolutionTileHeight == kOutputGroupSize);
    weights.words[term][threadIdx.y] = args.words.Read(layer.GetWeightIndex(first_output + threadIdx.y) + term, 0);
  }
  __syncthreads();
  const int x = blockIdx.x * kWarpSize + threadIdx.x;
  const int y = blockIdx.y * kConvolutionTileHeight + threadIdx.y;
  if (x >= args.output.width || y >= args.output.height) return;

  int sums[kOutputGroupSize];
#pragma unroll
  for (int i = 0; i < kOutputGroupSize; ++i) sums[i] = args.words.Read(layer.GetBiasIndex(first_output + i), 0);
  int term = 0;
  // Adds the products of every quad at one position of `source`, which is zero outside its bounds.
  const auto add_products = [&](const DeviceTensor& source, int source_x, int source_y, bool is_padding) {
    const bool is_inside = !is_padding && source_x < source.width && source_y < source.height;
#pragma unroll 2
    for (int quad = 0; quad < source.quad_count; ++quad, ++term) {
      const int inputs = is_inside ? source.quads.Read(source_x, quad * source.height + source_y) : 0;
#pragma unroll
      for (int i = 0; i < kOutputGroupSize; ++i) sums[i] = __dp4a(inputs, weights.words[term][i], sums[i]);
    }
  };
  for (int tap_y = y - args.padding; tap_y < y - args.padding + layer.kernel_size; ++tap_y) {
    for (int tap_x = x - args.padding; tap_x < x - args.padding + layer.kernel_size; ++tap_x) {
      const bool is_padding =
          args.padding > 0 && (tap_x < 0 || tap_y < 0 || tap_x >= args.output.width || tap_y >= args.output.height);
#pragma unroll
      for (const ConvolutionSource& source : args.sources) {
        const int shift = max(source.scale_change, 0);
        const int side = source.scale_change < 0 ? 2 : 1;
        for (int part = 0; part < side * side && source.tensor.quad_count > 0; ++part) {
          add_products(source.tensor, (tap_x >> shift) * side + part % 2, (tap_y >> shift) * side + part / 2,
                       is_padding);
        }
      }
    }
  }

  if constexpr (kWritesSigns) {
    // The rows between the two views mix both.
    const int view_height = args.signs.height / 2;
    const int gap = args.output.height - args.signs.height;
    if (y >= view_height && y < view_height + gap) return;
    int bits = 0;
#pragma unroll
    for (int i = 0; i < kOutputGroupSize; ++i) bits |= (sums[i] > 0 ? 1 : 0) << i;
    args.signs.At(x * static_cast<int>(gridDim.z) + blockIdx.z, y < view_height ? y : y - gap) = bits;
  } else {
#pragma unroll
    for (int first = 0; first < kOutputGroupSize; first += 4) {
      int quad = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int shift = args.words.Read(layer.GetShiftIndex(first_output + first + i), 0);
        quad |= networks::ComputeActivation(sums[first + i], shift) << 8 * i;
      }
      args.output.At((first_output + first) / 4, x, y) = quad;
    }
  }
}

}  // namespace

void LaunchConvolution(const LaunchContext& context, const Convolution& convolution) {
  const dim3 grid(CeilDiv(convolution.output.width, kWarpSize),
                  CeilDiv(convolution.output.height, kConvolutionTileHeight),
                  convolution.layer.output_count / kOutputGroupSize);
  LaunchKernel(context, grid, dim3(kWarpSize, kConvolutionTileHeight),
               convolution.signs.height > 0 ? Convolve<true> : Convolve<false>, convolution);
}

}  // namespace stereobp::cuda
