#include "engine/pipeline/outputs.h"

#include <cmath>
#include <cstring>
#include <string>
#include <utility>

#include "engine/pipeline/image_outputs.h"

namespace stereobp::pipeline {
namespace {

std::string AcquireBuffer(size_t size_bytes, BufferPool* pool) {
  if (pool != nullptr) return pool->Acquire(size_bytes);
  std::string buffer;
  buffer.resize_and_overwrite(size_bytes, [size_bytes](char* /*data*/, size_t /*size*/) { return size_bytes; });
  return buffer;
}

void CropInPlace(const camera::Rect& region, Image& image) {
  const ImageSize size{region.width, region.height};
  if (size == image.size()) return;
  const PixelFormat format = image.format();
  const size_t pixel_bytes = BytesPerPixel(format);
  const size_t row_bytes = region.width * pixel_bytes;
  for (int y = 0; y < region.height; ++y) {
    std::memmove(image.Row(0) + y * row_bytes, image.Row(region.y + y) + region.x * pixel_bytes, row_bytes);
  }
  image = Image(size, format, image.ReleaseStorage());
}

// Back-projects each known pixel of `depth_m`. `colors` is kMono8 or kRgb8, with the same size.
PointCloud BuildPointCloud(const ImageView& depth_m, const ImageView& colors, const Intrinsics& intrinsics,
                           BufferPool* pool) {
  PointCloud cloud{AcquireBuffer(PointCloud::kBytesPerPoint * depth_m.size().pixel_count(), pool)};
  char* point = cloud.data.data();
  const int channel_step = colors.format == PixelFormat::kRgb8 ? 1 : 0;
  const double inverse_fx = 1 / intrinsics.fx_px;
  for (int y = 0; y < depth_m.height; ++y) {
    const auto* const z = GetRow<float>(depth_m, y);
    const auto y_over_z = static_cast<float>((y - intrinsics.cy_px) / intrinsics.fy_px);
    const char* color = GetRow<char>(colors, y);
    for (int x = 0; x < depth_m.width; ++x, color += 1 + 2 * channel_step) {
      if (std::isnan(z[x])) continue;
      const float position[] = {static_cast<float>((x - intrinsics.cx_px) * inverse_fx) * z[x], y_over_z * z[x], z[x]};
      std::memcpy(point, position, sizeof(position));
      for (int channel = 0; channel < 3; ++channel) point[sizeof(position) + channel] = color[channel * channel_step];
      point += PointCloud::kBytesPerPoint;
    }
  }
  cloud.data.resize(point - cloud.data.data());
  return cloud;
}

}  // namespace

size_t EstimateOutputBytes(const FrameSetup& setup) {
  size_t bytes_per_pixel = setup.outputs.point_cloud ? PointCloud::kBytesPerPoint : 0;
  for (const ImageOutput& output : kImageOutputs) {
    if (!output.IsComputed(setup.outputs)) continue;
    bytes_per_pixel += BytesPerPixel(output.get_format(setup.outputs, setup.input.has_color));
  }
  return bytes_per_pixel * setup.geometry.matched_size.pixel_count();
}

PipelineResult AllocateOutputs(const FrameSetup& setup, BufferPool* pool) {
  const ImageSize size = setup.geometry.matched_size;
  PipelineResult result;
  for (const ImageOutput& output : kImageOutputs) {
    if (!output.IsComputed(setup.outputs)) continue;
    const PixelFormat format = output.get_format(setup.outputs, setup.input.has_color);
    result.*output.image = Image(size, format, AcquireBuffer(size.pixel_count() * BytesPerPixel(format), pool));
  }
  return result;
}

void EncodeOutputs(const FrameSetup& setup, BufferPool* pool, PipelineResult& result) {
  for (const ImageOutput& output : kImageOutputs) {
    if (std::optional<Image>& image = result.*output.image) CropInPlace(setup.geometry.region, *image);
  }
  if (setup.outputs.point_cloud) {
    result.point_cloud = BuildPointCloud(result.depth_m->view(), result.rectified_left->view(),
                                         setup.geometry.GetRegionIntrinsics(), pool);
  }
  for (const ImageOutput& output : kImageOutputs) {
    std::optional<Image>& image = result.*output.image;
    if (!image || setup.outputs.*output.selected) continue;
    if (pool != nullptr) pool->Release(image->ReleaseStorage());
    image.reset();
  }
}

}  // namespace stereobp::pipeline
