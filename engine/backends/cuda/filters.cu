// The separable blur and the Sobel edge image, on stacked views. A thread owns one pixel of one view, and reads its
// neighbors through the read-only cache.
#include "engine/backends/cuda/kernel_support.cuh"

namespace stereobp::cuda {
namespace {

// (dx, dy) is the unit vector of the axis.
__global__ void __launch_bounds__(kMaxBlockThreads)
    BlurAlongAxis(const __grid_constant__ FilterPlan filters, int dx, int dy, DeviceView<uint16_t> gray_views,
                  DeviceView<uint16_t> results) {
  const DeviceView<uint16_t> gray = gray_views.SelectView(blockIdx.z);
  ForEachPixel(gray.width, gray.height, [&](int x, int y) {
    unsigned sum = (1U << (kBlurBits - 1)) + filters.blur_weights[0] * gray.Read(x, y);
    for (int i = 1; i <= filters.blur_radius; ++i) {
      const unsigned tap_pair_sum = gray.Read(max(x - i * dx, 0), max(y - i * dy, 0)) +
                                    gray.Read(min(x + i * dx, gray.width - 1), min(y + i * dy, gray.height - 1));
      sum += filters.blur_weights[i] * tap_pair_sum;
    }
    results.SelectView(blockIdx.z).At(x, y) = sum >> kBlurBits;
  });
}

__global__ void __launch_bounds__(kMaxBlockThreads)
    ApplySobel(DeviceView<uint16_t> gray_views, DeviceView<uint16_t> edges) {
  const DeviceView<uint16_t> gray = gray_views.SelectView(blockIdx.z);
  ForEachPixel(gray.width, gray.height, [&](int x, int y) {
    const auto read_gray = [&](int dx, int dy) -> int {
      return gray.Read(Clamp(x + dx, 0, gray.width - 1), Clamp(y + dy, 0, gray.height - 1));
    };
    const auto smooth_column = [&](int dx) {
      return SmoothSobel(read_gray(dx, -1), read_gray(dx, 0), read_gray(dx, 1));
    };
    const auto smooth_row = [&](int dy) { return SmoothSobel(read_gray(-1, dy), read_gray(0, dy), read_gray(1, dy)); };
    edges.SelectView(blockIdx.z).At(x, y) =
        ComputeSobelMagnitude(smooth_column(-1), smooth_column(1), smooth_row(-1), smooth_row(1), IntBroadcast{});
  });
}

}  // namespace

void LaunchBlur(const LaunchContext& context, const FilterPlan& filters, DeviceView<uint16_t> scratch,
                DeviceView<uint16_t> gray_views) {
  LaunchOverPixels(context, gray_views.width, gray_views.height / 2, 2, BlurAlongAxis, filters, 0, 1, gray_views,
                   scratch);
  LaunchOverPixels(context, gray_views.width, gray_views.height / 2, 2, BlurAlongAxis, filters, 1, 0, scratch,
                   gray_views);
}

void LaunchSobel(const LaunchContext& context, DeviceView<uint16_t> gray_views, DeviceView<uint16_t> edges) {
  LaunchOverPixels(context, gray_views.width, gray_views.height / 2, 2, ApplySobel, gray_views, edges);
}

}  // namespace stereobp::cuda
