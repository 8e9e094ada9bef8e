// Rectification, and the 8-bit copy of the rectified views. All images are stacked views, and a thread owns one pixel.
#include "engine/backends/cuda/kernel_support.cuh"
#include "engine/core/resampling.h"

namespace stereobp::cuda {
namespace {

// Eight adjacent lanes read the same SourceRun, so a warp loads 64 bytes of the map.
__global__ void __launch_bounds__(kMaxBlockThreads)
    RectifyViews(DeviceView<SourceRun> maps, DeviceView<uint16_t> raw_gray_views, DeviceView<uint16_t> gray_views) {
  const DeviceView<uint16_t> raw = raw_gray_views.SelectView(blockIdx.z);
  const DeviceView<uint16_t> gray = gray_views.SelectView(blockIdx.z);
  ForEachPixel(gray.width, gray.height, [&](int x, int y) {
    const SourceRun run = maps.SelectView(blockIdx.z).At(x / kRunPixels, y);
    gray.At(x, y) = SampleBilinear(GetSourcePoint(run, x % kRunPixels, {raw.width, raw.height}),
                                   [&](int column, int row) -> int { return raw.Read(column, row); });
  });
}

__global__ void __launch_bounds__(kMaxBlockThreads)
    ConvertToMono8(DeviceView<uint16_t> gray_views, DeviceView<uint8_t> results) {
  ForEachPixel(gray_views.width, gray_views.height,
               [&](int x, int y) { results.At(x, y) = gray_views.Read(x, y) >> 8; });
}

}  // namespace

void LaunchRectify(const LaunchContext& context, DeviceView<SourceRun> maps, DeviceView<uint16_t> raw_gray_views,
                   DeviceView<uint16_t> gray_views) {
  LaunchOverPixels(context, gray_views.width, gray_views.height / 2, 2, RectifyViews, maps, raw_gray_views, gray_views);
}

void LaunchConvertToMono8(const LaunchContext& context, DeviceView<uint16_t> gray_views, DeviceView<uint8_t> results) {
  LaunchOverPixels(context, gray_views.width, gray_views.height, 1, ConvertToMono8, gray_views, results);
}

}  // namespace stereobp::cuda
