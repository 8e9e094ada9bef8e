#include "engine/preprocess/binomial.h"

#include <algorithm>

namespace stereobp::preprocess {
namespace {

void FillPadding(uint16_t* row, int width) {
  std::fill_n(row - kRowPadding, kRowPadding, row[0]);
  std::fill_n(row + width, kRowPadding, row[width - 1]);
}

// get_tap_row(i) returns the inputs of tap i, from -2 to 2, for the whole row.
template <class GetTapRow>
void BlurRow(const GetTapRow& get_tap_row, int width, uint16_t* __restrict output) {
  const uint16_t* const rows[] = {get_tap_row(-2), get_tap_row(-1), get_tap_row(0), get_tap_row(1), get_tap_row(2)};
  for (int x = 0; x < width; ++x) {
    output[x] = (rows[0][x] + rows[4][x] + 4 * (rows[1][x] + rows[3][x]) + 6 * rows[2][x] + 8) >> 4;
  }
  FillPadding(output, width);
}

}  // namespace

GrayView AllocatePaddedImage(BumpAllocator& allocator, int width, int height) {
  const ptrdiff_t pitch = width + 2 * kRowPadding;
  return MakeView(allocator.Allocate<uint16_t>(pitch * height, kRowPadding), width, height, pitch);
}

void CopyToPaddedImage(GrayView source, GrayView destination, const HostContext& context) {
  context.ForEachRow(source.height, [&](int y, int /*thread*/) {
    std::copy_n(source.Row(y), source.width, destination.Row(y));
    FillPadding(destination.Row(y), source.width);
  });
}

void BlurBinomial(GrayView source, int dilation, GrayView temporary, GrayView destination, const HostContext& context) {
  context.ForEachRow(source.height, [&](int y, int /*thread*/) {
    BlurRow([&](int i) { return source.ClampedRow(y + i * dilation); }, source.width, temporary.Row(y));
  });
  context.ForEachRow(source.height, [&](int y, int /*thread*/) {
    BlurRow([&](int i) { return temporary.Row(y) + i * dilation; }, source.width, destination.Row(y));
  });
}

}  // namespace stereobp::preprocess
