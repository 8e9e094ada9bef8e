// Grayscale conversion, the image pyramid and the features, on stacked views. A thread owns one pixel of one view, and
// reads its neighbors through the read-only cache.
#include "engine/backends/cuda/kernel_support.cuh"

namespace stereobp::cuda {
namespace {

__global__ void __launch_bounds__(kMaxBlockThreads)
    ConvertMono16ToGray(DeviceView<uint16_t> images, DeviceView<GrayMapping> gray_mapping,
                        DeviceView<uint16_t> gray_views) {
  const GrayMapping mapping = gray_mapping.At(0, 0);
  ForEachPixel(gray_views.width, gray_views.height,
               [&](int x, int y) { gray_views.At(x, y) = mapping.Apply(images.Read(x, y)); });
}

__global__ void __launch_bounds__(kMaxBlockThreads)
    ConvertMono8ToGray(DeviceView<uint8_t> images, DeviceView<uint16_t> gray_views) {
  ForEachPixel(gray_views.width, gray_views.height,
               [&](int x, int y) { gray_views.At(x, y) = images.Read(x, y) << 8; });
}

// A warp's 32 pixels occupy 24 words. Each is loaded once, and each lane extracts its three bytes from two of them.
__global__ void __launch_bounds__(kMaxBlockThreads)
    ConvertColorToGray(DeviceView<uint32_t> images, bool is_rgb, DeviceView<uint16_t> gray_views) {
  const int lane = threadIdx.x % kWarpSize;
  ForEachPixel(CeilDiv(gray_views.width, kWarpSize) * kWarpSize, gray_views.height, [&](int x, int y) {
    const uint32_t word = images.Read((x - lane) / 4 * 3 + min(lane, 23), y);
    const uint32_t low = __shfl_sync(kFullWarpMask, word, 3 * lane / 4);
    const uint32_t high = __shfl_sync(kFullWarpMask, word, 3 * lane / 4 + 1);
    const uint32_t bytes = __funnelshift_r(low, high, 24 * lane);
    const int first = bytes & 0xff;
    const int green = bytes >> 8 & 0xff;
    const int last = bytes >> 16 & 0xff;
    if (x < gray_views.width) gray_views.At(x, y) = (is_rgb ? Luma(first, green, last) : Luma(last, green, first)) << 8;
  });
}

// `fine_pairs` is the finer level with two pixels per word, and `width` is that level's width in pixels.
__global__ void __launch_bounds__(kMaxBlockThreads)
    Downsample(DeviceView<uint32_t> fine_pairs, int width, DeviceView<uint16_t> coarse_gray_views) {
  const DeviceView<uint32_t> fine = fine_pairs.SelectView(blockIdx.z);
  const DeviceView<uint16_t> coarse = coarse_gray_views.SelectView(blockIdx.z);
  ForEachPixel(coarse.width, coarse.height,
               [&](int x, int y) { coarse.At(x, y) = ReadDownsampledPixel(fine, width, x, y); });
}

template <bool kUsesFineGradient>
__global__ void __launch_bounds__(kMaxBlockThreads)
    ComputeFeatures(DeviceView<uint16_t> gray_views, int gradient_shift, DeviceView<uint32_t> features) {
  const DeviceView<uint16_t> gray = gray_views.SelectView(blockIdx.z);
  ForEachPixel(gray.width, gray.height, [&](int x, int y) {
    int window[2 * kCensusRadius + 1][2 * kCensusRadius + 1];
    const auto get_window_value = [&](int dx, int dy) -> int& {
      return window[dy + kCensusRadius][dx + kCensusRadius];
    };
    const int center = gray.Read(x, y);
    uint32_t feature = 0;
#pragma unroll
    for (int dy = -kCensusRadius; dy <= kCensusRadius; ++dy) {
#pragma unroll
      for (int dx = -kCensusRadius; dx <= kCensusRadius; ++dx) {
        if (!IsCensusOffset(dx, dy)) continue;
        get_window_value(dx, dy) = ReadClamped(gray, x + dx, y + dy);
        feature = __funnelshift_l(center - get_window_value(dx, dy), feature, 1);  // Appends the sign bit.
      }
    }
    const auto smooth_column = [&](int dx) {
      return SmoothSobel(get_window_value(dx, -1), get_window_value(dx, 0), get_window_value(dx, 1));
    };
    const int shift = 6 + gradient_shift;
    const uint32_t gradient = kUsesFineGradient
                                  ? ComputeFineGradient(smooth_column(-1), smooth_column(1), IntBroadcast{})
                                  : Clamp((smooth_column(1) >> shift) - (smooth_column(-1) >> shift) + 128, 0, 255);
    feature |= gradient << kGradientBit;
    if (!kUsesFineGradient && blockIdx.z == 0) {
      feature |= GetEdgeClass(center >> 8, get_window_value(1, 0) >> 8) << kRightEdgeBit;
      feature |= static_cast<uint32_t>(GetEdgeClass(center >> 8, get_window_value(0, 1) >> 8)) << kLowerEdgeBit;
    }
    features.SelectView(blockIdx.z).At(x, y) = feature;
  });
}

}  // namespace

void LaunchGrayscale(const LaunchContext& context, DeviceView<uint8_t> images, PixelFormat format,
                     DeviceView<GrayMapping> gray_mapping, DeviceView<uint16_t> gray_views) {
  const auto launch = [&](auto kernel, const auto&... arguments) {
    LaunchOverPixels(context, gray_views.width, gray_views.height, 1, kernel, arguments...);
  };
  if (format == PixelFormat::kMono8) {
    launch(ConvertMono8ToGray, images, gray_views);
  } else if (format == PixelFormat::kMono16) {
    launch(ConvertMono16ToGray, images.ReinterpretAs<uint16_t>(), gray_mapping, gray_views);
  } else {
    launch(ConvertColorToGray, GetPaddedWordView(images), format == PixelFormat::kRgb8, gray_views);
  }
}

void LaunchDownsample(const LaunchContext& context, DeviceView<uint16_t> gray_views,
                      DeviceView<uint16_t> coarse_gray_views) {
  LaunchOverPixels(context, coarse_gray_views.width, coarse_gray_views.height / 2, 2, Downsample,
                   GetPaddedWordView(gray_views), gray_views.width, coarse_gray_views);
}

void LaunchFeatures(const LaunchContext& context, const LevelPlan& level, DeviceView<uint16_t> gray_views,
                    DeviceView<uint32_t> features) {
  LaunchOverPixels(context, level.width, level.height, 2, ComputeFeatures<false>, gray_views, level.gradient_shift,
                   features);
}

void LaunchFineFeatures(const LaunchContext& context, DeviceView<uint16_t> gray_views, DeviceView<uint32_t> features) {
  LaunchOverPixels(context, gray_views.width, gray_views.height / 2, 2, ComputeFeatures<true>, gray_views, 0, features);
}

}  // namespace stereobp::cuda
