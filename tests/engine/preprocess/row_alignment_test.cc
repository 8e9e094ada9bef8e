// Tests row alignment on an analytic texture, which can be rendered exactly at any subpixel offset.
#include "engine/preprocess/row_alignment.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <functional>
#include <random>

#include "tests/engine/preprocess/gray_images.h"

namespace stereobp::test {
namespace {

constexpr int kTextureWidth = 256;
constexpr int kTextureHeight = 128;
constexpr int kTextureDisparity = 21;

using OffsetFunction = std::function<double(int, int)>;

double GetZeroOffset(int /*x*/, int /*y*/) { return 0; }

// Renders a sum of random sinusoids, shifted `disparity` columns to the left and get_offset(x, y) rows down.
Image RenderTexture(int disparity, const OffsetFunction& get_offset = GetZeroOffset, int seed = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> frequency(-1.1, 1.1);
  std::array<std::array<double, 3>, 24> sinusoids{};
  for (auto& sinusoid : sinusoids) sinusoid = {frequency(random), frequency(random), 3 * frequency(random)};
  return RenderGrayImage(kTextureWidth, kTextureHeight, [&](int x, int y) {
    double level = 128;
    for (const auto [frequency_x, frequency_y, phase] : sinusoids) {
      level += 5 * std::sin(frequency_x * (x + disparity) + frequency_y * (y - get_offset(x, y)) + phase);
    }
    return level;
  });
}

// Returns `right` after aligning it with the unshifted texture.
Image AlignRightView(Image right, int thread_count = 1) {
  Image left = RenderTexture(0);
  const HostContextFixture fixture(preprocess::ComputeRowAlignmentBytes(left.width(), left.height(), thread_count),
                                   thread_count);
  preprocess::AlignRows(GetGrayView(left), GetGrayView(right), 40, fixture.context());
  return right;
}

// In 8-bit gray levels. Excludes the top and bottom rows, where resampling reads beyond the image.
double ComputeMeanAbsoluteDifference(const Image& a, const Image& b) {
  constexpr int kMarginRowCount = 6;
  const int pixel_count = a.width() * (a.height() - 2 * kMarginRowCount);
  const auto* const a_pixels = a.Row<uint16_t>(kMarginRowCount);
  const auto* const b_pixels = b.Row<uint16_t>(kMarginRowCount);
  double sum = 0;
  for (int i = 0; i < pixel_count; ++i) sum += std::abs(a_pixels[i] - b_pixels[i]);
  return sum / 256 / pixel_count;
}

TEST(RowAlignment, CorrectsTranslationRotationAndFocalLengthError) {
  const Image expected = RenderTexture(kTextureDisparity);
  const OffsetFunction offset_functions[] = {
      [](int, int) { return 0.4; }, [](int, int) { return -1.8; }, [](int x, int) { return 0.008 * (x - 128); },
      [](int x, int y) { return 0.3 + (y - 64) * (0.012 + 0.00005 * (x - 128)); }};
  for (const OffsetFunction& get_offset : offset_functions) {
    SCOPED_TRACE(get_offset(0, 0));
    const Image right = RenderTexture(kTextureDisparity, get_offset);
    const Image aligned = AlignRightView(right);
    EXPECT_LT(ComputeMeanAbsoluteDifference(aligned, expected), ComputeMeanAbsoluteDifference(right, expected) / 5);
    EXPECT_EQ(GetPixels(AlignRightView(right, /*thread_count=*/3)), GetPixels(aligned));
  }
}

TEST(RowAlignment, DoesNotModifyAlignedUnrelatedOrBlankView) {
  for (const Image& right : {RenderTexture(kTextureDisparity), RenderTexture(kTextureDisparity, GetZeroOffset, 2),
                             RenderGrayImage(kTextureWidth, kTextureHeight, [](int, int) { return 0; })}) {
    EXPECT_EQ(GetPixels(AlignRightView(right)), GetPixels(right));
  }
}

}  // namespace
}  // namespace stereobp::test
