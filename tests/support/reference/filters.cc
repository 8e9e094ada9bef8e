// The stages that filter the full-resolution views.
#include <algorithm>
#include <cstdlib>

#include "engine/core/arena.h"
#include "engine/preprocess/preprocess.h"
#include "tests/support/reference/reference.h"

namespace stereobp::reference {
namespace {

IntImage BlurAlong(const IntImage& gray, const FilterPlan& filters, int dx, int dy) {
  IntImage result(gray.width, gray.height);
  for (int y = 0; y < gray.height; ++y) {
    for (int x = 0; x < gray.width; ++x) {
      int64_t sum = 0;
      for (int i = -filters.blur_radius; i <= filters.blur_radius; ++i) {
        sum += int64_t{filters.blur_weights[std::abs(i)]} * gray(x + i * dx, y + i * dy);
      }
      result(x, y) = static_cast<int>((sum + (1 << (kBlurBits - 1))) >> kBlurBits);
    }
  }
  return result;
}

}  // namespace

IntImage ApplyBlur(const IntImage& gray, const FilterPlan& filters) {
  return BlurAlong(BlurAlong(gray, filters, 0, 1), filters, 1, 0);
}

IntImage ApplySobel(const IntImage& gray) {
  // (before + 2 * center + after) / 4, as two rounded averages.
  const auto smooth = [](int before, int center, int after) { return ((before + after + 1) / 2 + center + 1) / 2; };
  IntImage result(gray.width, gray.height);
  for (int y = 0; y < gray.height; ++y) {
    for (int x = 0; x < gray.width; ++x) {
      const auto smooth_column = [&](int index) {
        return smooth(gray(index, y - 1), gray(index, y), gray(index, y + 1));
      };
      const auto smooth_row = [&](int index) { return smooth(gray(x - 1, index), gray(x, index), gray(x + 1, index)); };
      result(x, y) = std::min(
          2 * (std::abs(smooth_column(x + 1) - smooth_column(x - 1)) + std::abs(smooth_row(y + 1) - smooth_row(y - 1))),
          0xfffe);
    }
  }
  return result;
}

void ApplyHostFilter(Stage stage, const FilterPlan& filters, std::array<IntImage, 2>& views) {
  const int width = views[0].width;
  const int height = views[0].height;
  ThreadPool thread_pool(1);
  ParallelRegion region(thread_pool, 1);
  Arena arena;
  const HostContext context{region, 1, arena.Reserve(preprocess::ComputeScratchBytes(filters, width, height, 1))};
  const auto make_view = [&](std::vector<uint16_t>& pixels) { return MakeView(pixels.data(), width, height); };
  std::array<std::vector<uint16_t>, 2> buffers;
  for (int view = 0; view < 2; ++view) buffers[view].assign(views[view].values.begin(), views[view].values.end());
  if (stage == Stage::kCompensate)
    preprocess::CompensateCameraDifferences(filters, make_view(buffers[0]), make_view(buffers[1]), context);
  for (int view = 0; view < 2; ++view) {
    std::vector<uint16_t> result = buffers[view];
    if (stage == Stage::kEdges) preprocess::DetectEdges(filters, make_view(buffers[view]), make_view(result), context);
    views[view].values.assign(result.begin(), result.end());
  }
}

}  // namespace stereobp::reference
