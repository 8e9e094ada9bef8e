// The learned descriptor; see networks/descriptor.h. Both views, each with its border, are stacked into one tensor.
#include "engine/backends/cuda/kernel_support.cuh"
#include "engine/networks/descriptor.h"

namespace stereobp::cuda {
namespace {

// A thread owns a pixel of a view or of its border.
__global__ void __launch_bounds__(kMaxBlockThreads, 1)
    ComputeSoftCensus(DeviceView<uint16_t> gray_views, DeviceTensor inputs) {
  const DeviceView<uint16_t> gray = gray_views.SelectView(blockIdx.z);
  const int view_height = inputs.height / 2;
  ForEachPixel(inputs.width, view_height, [&](int x, int y) {
    const auto read_gray = [&](int dx, int dy) {
      return ReadClamped(gray, x - networks::kConvolutionRadius + dx, y - networks::kConvolutionRadius + dy);
    };
    const int center = read_gray(0, 0);
#pragma unroll
    for (int quad = 0; quad < networks::kInputChannelCount / 4; ++quad) {
      int word = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const std::array<int, 2> offset = networks::GetInputOffset(4 * quad + i);
        word |= networks::ComputeSoftSign(read_gray(offset[0], offset[1]), center) << 8 * i;
      }
      inputs.At(quad, x, blockIdx.z * view_height + y) = word;
    }
  });
}

}  // namespace

void LaunchDescriptors(const LaunchContext& context, DeviceView<int> network_words, DeviceView<uint16_t> gray_views,
                       const std::array<DeviceTensor, 2>& scratch, DeviceView<uint2> descriptors) {
  DeviceTensor input = scratch[0];
  input.quad_count = networks::kInputChannelCount / 4;
  LaunchOverPixels(context, input.width, input.height / 2, 2, ComputeSoftCensus, gray_views, input);
  const std::vector<networks::Layer>& layers = networks::GetDescriptorNetwork().layers;
  for (size_t i = 0; i < layers.size(); ++i) {
    const int border = layers[i].kernel_size - 1;
    const DeviceTensor output{scratch[(i + 1) % 2].quads, input.width - border, input.height - border,
                              layers[i].output_count / 4};
    LaunchConvolution(context,
                      {.words = network_words,
                       .layer = layers[i],
                       .sources = {{input}, {}, {}},
                       .output = output,
                       .signs = i + 1 == layers.size() ? descriptors.ReinterpretAs<uint8_t>() : DeviceView<uint8_t>{}});
    input = output;
  }
}

}  // namespace stereobp::cuda
