#include "engine/planes/pixel_data.h"

#include <algorithm>

#include "engine/planes/kernels.h"

namespace stereobp::planes {

RunOutputs PixelData::Allocate(ImageSize size) {
  width = size.width;
  height = size.height;
  for (auto& channel : color) channel.resize(pixel_count());
  for (auto& view : grayscale) view.resize(pixel_count());
  for (auto& view : census) {
    ReportProgress();  // Touching the pages of a new 4K frame takes 100 ms.
    view.resize(pixel_count() + 1);
  }
  ReportProgress();
  disparity.resize(pixel_count());
  confidence.resize(pixel_count());
  const auto make_view = [&](std::vector<uint8_t>& array) { return MutableImageView{array.data(), width, height}; };
  return {.disparity = {disparity.data(), width, height, 0, PixelFormat::kFloat32},
          .confidence = make_view(confidence),
          .grayscale = std::array{make_view(grayscale[0]), make_view(grayscale[1])}};
}

void PixelData::ComputeFeatures(const StereoPair& pair, const HostContext& context) {
  const Kernels& kernels = GetKernels(context.simd_target);
  const bool has_color = BytesPerPixel(pair.left.format) == 3 && !pair.rectification;
  context.region.Run(height, [&](int y, int /*thread*/) {
    const size_t offset = GetIndex(0, y);
    for (int view = 0; view < 2; ++view) {
      kernels.compute_census_row(grayscale[view].data(), width, height, y, &census[view][offset]);
    }
    for (int c = 0; c < 3; ++c) {
      if (has_color) {
        const int input_channel = pair.left.format == PixelFormat::kRgb8 ? c : 2 - c;
        kernels.extract_channel(GetRow(pair.left, y) + input_channel, width, &color[c][offset]);
      } else {
        std::copy_n(&grayscale[0][offset], width, &color[c][offset]);
      }
    }
  });
}

}  // namespace stereobp::planes
